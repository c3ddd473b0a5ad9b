"""Onefold finds the records that are the same thing.

Names are imported on first use, so that the command line and plugin registration start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from onefold.errors import InputError, OnefoldError, OutputError, PluginError, SpecError
from onefold.plugin.hooks import Command, Method, hookimpl

if TYPE_CHECKING:
    from onefold.evaluation import evaluate
    from onefold.jobs.align import align
    from onefold.jobs.authors import authors
    from onefold.jobs.dedupe import dedupe
    from onefold.jobs.link import link
    from onefold.jobs.sources import sources
    from onefold.lookup.finder import Finder
    from onefold.pipeline.local import run
    from onefold.pipeline.result import Result
    from onefold.spec import JobSpec

__all__ = [
    "Command",
    "Finder",
    "InputError",
    "JobSpec",
    "Method",
    "OnefoldError",
    "OutputError",
    "PluginError",
    "Result",
    "SpecError",
    "align",
    "authors",
    "dedupe",
    "evaluate",
    "hookimpl",
    "link",
    "run",
    "sources",
]

_HOMES = {
    "Finder": "onefold.lookup.finder",
    "JobSpec": "onefold.spec",
    "Result": "onefold.pipeline.result",
    "align": "onefold.jobs.align",
    "authors": "onefold.jobs.authors",
    "dedupe": "onefold.jobs.dedupe",
    "evaluate": "onefold.evaluation",
    "link": "onefold.jobs.link",
    "run": "onefold.pipeline.local",
    "sources": "onefold.jobs.sources",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'onefold' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
