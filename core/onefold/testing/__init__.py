"""The contract that every stage must keep, as checks for a plugin's own tests."""

from onefold.testing.contract import Check, checks

__all__ = ["Check", "checks"]
