"""Lists what this installation can run, for the worker to advertise."""

import logging
from collections.abc import Iterator

from onefold.plugin.registry import STAGE_KINDS, Offer, registry
from onefold_workers.logs import describe, log
from onefold_workers.queue.fleet import Plugin, Profile


def installed() -> Profile:
    """Imports every stage, and leaves out one that fails to load."""
    return Profile(plugins=sorted(_plugins(), key=lambda p: (p.kind, p.name, p.jobs)))


def _plugins() -> Iterator[Plugin]:
    for kind in ("method", *STAGE_KINDS, "field_type"):
        for offer in registry().offers(kind):
            try:
                yield _described(offer)
            except Exception as error:
                log("plugin left out", logging.WARNING, name=offer.name, **describe(error))


def _described(offer: Offer) -> Plugin:
    plugin = Plugin(kind=offer.kind, name=offer.name, package=registry().package(offer.plugin))
    if offer.kind == "method":
        stages = {kind: getattr(offer.value, kind) for kind in STAGE_KINDS}
        plugin.jobs, plugin.with_labels = list(offer.value.jobs), dict(offer.value.with_labels)
        plugin.stages = {kind: name for kind, name in stages.items() if name}
        return plugin
    loaded = offer.load()
    plugin.summary = (loaded.__doc__ or "").strip().partition("\n")[0]
    if offer.kind in STAGE_KINDS:
        plugin.options = loaded.Options.model_json_schema()
    return plugin
