"""Onefold finds the records that are the same thing.

Names are imported on first use, so that the command line and plugin registration start quickly.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from onefold.errors import InputError, OnefoldError, OutputError, PluginError, SpecError
from onefold.plugin.hooks import Command, JobKind, Method, hookimpl

if TYPE_CHECKING:
    from collections.abc import Callable

    from onefold.evaluation import evaluate
    from onefold.index.entities import Index
    from onefold.jobs.functions import dedupe, link
    from onefold.lookup.finder import Finder
    from onefold.pipeline.local import run
    from onefold.pipeline.result import Result
    from onefold.spec import JobSpec

    # The jobs of the bundled plugins.
    align: Callable[..., Result]
    authors: Callable[..., Result]
    sources: Callable[..., Result]

__all__ = [
    "Command",
    "Finder",
    "Index",
    "InputError",
    "JobKind",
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
    "Index": "onefold.index.entities",
    "JobSpec": "onefold.spec",
    "Result": "onefold.pipeline.result",
    "dedupe": "onefold.jobs.functions",
    "evaluate": "onefold.evaluation",
    "link": "onefold.jobs.functions",
    "run": "onefold.pipeline.local",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    # `from onefold import toolkit` asks here first, perhaps while the plugins are being loaded.
    if name.isidentifier() and not name.startswith("_") and not find_spec(f"onefold.{name}"):
        kinds = import_module("onefold.kinds")
        if name in kinds.job_kinds():
            return import_module("onefold.pipeline.local").function_for(name)
    raise AttributeError(f"module 'onefold' has no attribute {name!r}")
