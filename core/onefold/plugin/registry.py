"""Finds the installed plugins and what each of them offers."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any, NamedTuple

import pluggy

from onefold.errors import PluginError, SpecError, one_line
from onefold.plugin.hooks import API_VERSION, Command, Hooks, JobKind, Method

STAGE_KINDS = ("blocker", "featurizer", "selector", "matcher", "clusterer")

_VALUES: dict[str, type] = {"method": Method, "command": Command, "job": JobKind}


class Offer(NamedTuple):
    """One thing that a plugin registered."""

    kind: str
    name: str
    value: Any
    plugin: str

    def __str__(self) -> str:
        return f"the {self.kind.replace('_', ' ')} {self.name!r} of plugin {self.plugin}"

    def load(self) -> Any:
        """Import what the offer names. A class from another package is put under guard."""
        try:
            loaded = resolve_name(self.value.target if self.kind == "job" else self.value)
        except Exception as error:
            raise PluginError(f"{self} failed to load: {one_line(error)}") from error
        if self.kind in (*STAGE_KINDS, "field_type") and not registry().is_bundled(self.plugin):
            from onefold.plugin.guard import guard

            guard(loaded, self.kind, str(self))
        return loaded

    def clashes_with(self, other: Offer) -> bool:
        shared_job = self.kind != "method" or set(self.value.jobs) & set(other.value.jobs)
        return self.name == other.name and bool(shared_job)


class Registry:
    """The plugins of the `onefold` entry-point group. A broken one does not stop the others.

    `failures` says, by plugin, why all or some of it is not in use.
    """

    def __init__(self) -> None:
        self.manager = pluggy.PluginManager("onefold")
        self.manager.add_hookspecs(Hooks)
        self.failures: dict[str, str] = {}
        self._packages: dict[str, str] = {}
        self._points: dict[str, EntryPoint] = {}
        for point in sorted(entry_points(group="onefold"), key=lambda point: point.value):
            name = point.name if point.name not in self._points else point.value
            self._points[name] = point
            try:
                self._register(point.load(), name)
            except Exception as error:
                self.failures[name] = one_line(error)

    def package(self, plugin: str) -> str:
        """The distribution that a plugin came in, with its version."""
        if plugin not in self._packages:
            source = self._points[plugin].dist if plugin in self._points else None
            self._packages[plugin] = f"{source.name} {source.version}" if source else plugin
        return self._packages[plugin]

    def is_bundled(self, plugin: str) -> bool:
        return self.package(plugin).startswith("onefold ")

    def offers(self, kind: str) -> Iterator[Offer]:
        """What is in use. No plugin can take a bundled name, so the defaults always work."""
        offers = list(self._all_offers(kind))
        for offer in offers:
            rivals = (other for other in offers if other is not offer and offer.clashes_with(other))
            if any(self.is_bundled(rival.plugin) for rival in rivals) and not self.is_bundled(
                offer.plugin
            ):
                self.failures[offer.plugin] = f"Onefold has its own {kind} named {offer.name!r}"
            else:
                yield offer

    def find(self, kind: str, name: str) -> Offer:
        return self._only(kind, name, list(self.offers(kind)))

    def find_as_asked(self, kind: str, name: str) -> Offer:
        """For a name that the user chose: it may have meant the offer that was set aside."""
        return self._only(kind, name, list(self._all_offers(kind)))

    def method(self, name: str, job: str) -> Method:
        offers = self.offers("method") if name == "auto" else self._all_offers("method")
        fitting = [offer for offer in offers if job in offer.value.jobs]
        if name == "auto" and not fitting:
            # A plugin's job need not have stages.
            return Method((job,))
        method: Method = self._only(f"{job} method", name, fitting).value
        return method

    def excuses(self) -> str:
        """To end a message about a missing name: the plugins that might have offered it."""
        return "".join(f"; plugin {name} failed: {why}" for name, why in self.failures.items())

    def _register(self, plugin: object, name: str) -> None:
        if (wanted := getattr(plugin, "ONEFOLD_API", API_VERSION)) != API_VERSION:
            raise PluginError(f"it needs plugin API {wanted}, and this Onefold has {API_VERSION}")
        try:
            self.manager.register(plugin, name)
            self.manager.check_pending()
        except pluggy.PluginValidationError:
            self.manager.unregister(plugin)
            raise

    def _all_offers(self, kind: str) -> Iterator[Offer]:
        wanted = _VALUES.get(kind, str)
        for hook in getattr(self.manager.hook, f"onefold_{kind}").get_hookimpls():
            try:
                offered = hook.function() or {}
                if not (
                    isinstance(offered, Mapping)
                    and all(isinstance(v, wanted) for v in offered.values())
                ):
                    raise PluginError(f"onefold_{kind} must map names to {wanted.__name__} values")
            except Exception as error:
                self.failures[hook.plugin_name] = one_line(error)
            else:
                yield from (Offer(kind, *item, hook.plugin_name) for item in offered.items())

    def _only(self, what: str, name: str, offers: list[Offer]) -> Offer:
        named = [offer for offer in offers if offer.name == name]
        what = what.replace("_", " ")
        if len(named) > 1:
            plugins = " and ".join(f"{o.plugin} ({self.package(o.plugin)})" for o in named)
            raise PluginError(f"the {what} {name!r} is offered by both {plugins}; uninstall one")
        if not named:
            known = ", ".join(sorted(offer.name for offer in offers)) or "none"
            raise SpecError(f"no {what} is named {name!r} (installed: {known}){self.excuses()}")
        return named[0]


@cache
def registry() -> Registry:
    """This process's plugins."""
    return Registry()
