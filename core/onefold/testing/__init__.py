"""The contract that every stage must keep, as checks for a plugin's own tests."""

from onefold.testing.contract import Check, checks
from onefold.testing.samples import Sample

__all__ = ["Check", "Sample", "checks"]
