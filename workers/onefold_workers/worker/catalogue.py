"""Lists what this installation can run, for the worker to advertise."""

import hashlib
import logging
import platform
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, entry_points, version
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from onefold.kinds import INDEX_JOBS, KINDS
from onefold.plugin.registry import STAGE_KINDS, Offer, registry
from onefold_workers.logs import describe, log
from onefold_workers.queue.fleet import Plugin, Profile


def installed() -> Profile:
    """Imports every stage, and leaves out one that fails to load."""
    plugins = sorted(_plugins(), key=lambda p: (p.kind, p.name, p.jobs))
    return Profile(plugins=plugins, environment=dict(sorted(_environment())))


def _environment() -> Iterator[tuple[str, str]]:
    yield "python", ".".join(platform.python_version_tuple()[:2])
    # numpy and BLAS round differently with different vector instructions.
    vectors = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    yield "processor", " ".join([platform.machine(), *vectors])
    points = entry_points(group="onefold")
    for source in filter(None, {point.dist for point in points}):
        for name in (re.split(r"[^\w.-]", needed)[0] for needed in source.requires or ()):
            with suppress(PackageNotFoundError):
                yield name, version(name)
    for package in {"onefold", *(point.module.partition(".")[0] for point in points)}:
        yield f"code of {package}", _digest(package)


def _digest(package: str) -> str:
    """Two checkouts may have one version number."""
    found, digest = find_spec(package), hashlib.sha256()
    if found and found.origin:
        origin = Path(found.origin)
        files = origin.parent.rglob("*.py") if found.submodule_search_locations else [origin]
        for file in sorted(filter(Path.is_file, files)):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def _plugins() -> Iterator[Plugin]:
    loaded = [*_loaded(("job", "method", *STAGE_KINDS, "field_type"))]
    jobs = {*KINDS, *(plugin.name for plugin in loaded if plugin.kind == "job")}
    defaults = {job for plugin in loaded if plugin.name == "auto" for job in plugin.jobs}
    for plugin in loaded:
        plugin.jobs = [job for job in plugin.jobs if job in jobs]
        yield plugin
        if plugin.kind == "job" and plugin.name not in defaults:
            # A job that has no stages still has a default method, by which it is routed.
            yield Plugin(kind="method", name="auto", package=plugin.package, jobs=[plugin.name])
    yield Plugin(
        kind="method", name="auto", package=registry().package("workers"), jobs=[*INDEX_JOBS]
    )


def _loaded(kinds: Iterable[str]) -> Iterator[Plugin]:
    for kind in kinds:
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
    about = offer.value.summary if offer.kind == "job" else loaded.__doc__ or ""
    plugin.summary = about.strip().partition("\n")[0]
    if offer.kind != "field_type":
        plugin.options = loaded.Options.model_json_schema()
    return plugin
