"""Keeps a job to its store, and to the URLs that the operator allows."""

import re
from collections.abc import Collection

from onefold.errors import SpecError
from onefold.files.location import Location, shown
from onefold.files.targets import check_format
from onefold.spec import READS, WRITES, JobSpec
from onefold_workers.store import check_key

# A table job's own index lies under this name, beside the folders of its outputs.
JOB_INDEX = "index"


def is_remote(source: str) -> bool:
    return Location.parse(source).kind in ("s3", "postgresql")


def with_path(location: Location, path: str) -> str:
    """The same sheet or table of a file that has moved."""
    scheme = "sqlite:///" if location.kind == "sqlite" else ""
    return f"{scheme}{path}#{location.part}" if location.part else f"{scheme}{path}"


def stored_keys(spec: JobSpec) -> list[str]:
    """What the job reads from the store."""
    return [Location.parse(source).path for source in spec.paths(READS) if not is_remote(source)]


def written(spec: JobSpec) -> dict[str, str]:
    """The name of each file that the job writes, by setting."""
    fields = JobSpec.model_fields
    return {setting: name for setting, name in spec if name and WRITES in fields[setting].metadata}


def index_key(name: str) -> str:
    """Where the store keeps the index of that name."""
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}", name):
        raise SpecError("on the queue, an index has a plain name; the service picks its folder")
    return f"indexes/{name}"


def check_paths(spec: JobSpec) -> None:
    """The checks that need no worker."""
    for source in spec.paths(READS):
        location = Location.parse(source)
        if location.secrets:
            raise SpecError("a queued job's URL may hold no password; give it to the workers")
        if location.kind in ("stream", "unknown"):
            raise SpecError(f"{shown(source)!r} is not a file in the store")
    for key in stored_keys(spec):
        check_key(key)
    if spec.index is not None:
        index_key(spec.index)
    for setting, name in written(spec).items():
        if "/" in check_key(name) or name == "-":
            raise SpecError(f"{setting} must be a plain file name; the service picks its folder")
        if setting != "save_model":
            check_format(Location.parse(name), name)


def check_urls(spec: JobSpec, allowed: Collection[str]) -> None:
    for source in filter(is_remote, spec.paths(READS)):
        if not any(_covers(entry, source) for entry in allowed):
            raise SpecError(
                f"{source} is outside the store; the operator allows a URL with --allow-url"
            )


def _covers(entry: str, source: str) -> bool:
    """An entry covers itself, a database's tables, and what lies below an S3 prefix."""
    location = Location.parse(source)
    if entry in (source, location.path):
        return True
    prefix = f"{entry.rstrip('/')}/"
    below = location.kind == "s3" and location.path.startswith(prefix)
    return below and not re.search(r"(^|/)\.\.(/|$)", location.path)
