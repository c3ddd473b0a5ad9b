"""Finds the installed plugins and what each of them offers."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, NamedTuple

import pluggy

from onefold.errors import PluginError, SpecError
from onefold.plugin.hooks import Hooks, Method

STAGE_KINDS = ("blocker", "featurizer", "selector", "matcher", "clusterer")


class Offer(NamedTuple):
    """One thing that a plugin registered."""

    kind: str
    name: str
    value: Any
    plugin: str

    def load(self) -> Any:
        """Import the object that the offer names."""
        try:
            return resolve_name(self.value)
        except (ImportError, AttributeError) as error:
            raise PluginError(
                f"the {self.kind} {self.name!r} of plugin {self.plugin} failed to load: {error}"
            ) from error


class Registry:
    """The plugins of the `onefold` entry-point group. A broken one does not stop the others."""

    def __init__(self) -> None:
        self.manager = pluggy.PluginManager("onefold")
        self.manager.add_hookspecs(Hooks)
        self.failures: dict[str, str] = {}
        self._points = {point.name: point for point in entry_points(group="onefold")}
        for name, point in sorted(self._points.items()):
            try:
                self.manager.register(point.load(), name)
            except Exception as error:
                self.failures[name] = f"{type(error).__name__}: {error}"

    def package(self, plugin: str) -> str:
        """The distribution that a plugin came in, with its version."""
        point = self._points.get(plugin)
        return f"{point.dist.name} {point.dist.version}" if point and point.dist else plugin

    def offers(self, kind: str) -> Iterator[Offer]:
        for hook in getattr(self.manager.hook, f"onefold_{kind}").get_hookimpls():
            for name, value in (hook.function() or {}).items():
                yield Offer(kind, name, value, hook.plugin_name)

    def find(self, kind: str, name: str) -> Offer:
        return self._only(kind, name, list(self.offers(kind)))

    def method(self, name: str, job: str) -> Method:
        fitting = [offer for offer in self.offers("method") if job in offer.value.jobs]
        method: Method = self._only(f"{job} method", name, fitting).value
        return method

    def _only(self, what: str, name: str, offers: list[Offer]) -> Offer:
        named = [offer for offer in offers if offer.name == name]
        what = what.replace("_", " ")
        if len(named) > 1:
            plugins = " and ".join(offer.plugin for offer in named)
            raise PluginError(f"the {what} {name!r} is offered by both {plugins}")
        if not named:
            known = ", ".join(sorted(offer.name for offer in offers)) or "none"
            broken = "".join(f"; plugin {p} failed ({why})" for p, why in self.failures.items())
            raise SpecError(f"no {what} is named {name!r} (installed: {known}){broken}")
        return named[0]


@cache
def registry() -> Registry:
    """This process's plugins."""
    return Registry()
