"""Keeps a fetched file from replacing its job's input, or other data."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from onefold.errors import OnefoldError, OutputError
from onefold.files.failures import reported
from onefold.files.location import Location, shown
from onefold.files.targets import check_replaceable
from onefold.files.write import check_apart
from onefold.spec import READS, JobSpec
from onefold_workers.confinement import is_remote, stored_keys
from onefold_workers.store import Store

_BLOCK = 2**20


def check_destination(path: str, spec: JobSpec, store: Store, setting: str, fetched: str) -> None:
    """`fetched` is the key of the file that is to go to `path`."""
    target, name = Location.parse(path), shown(path)
    with reported(OutputError, f"cannot write {name}"):
        check_replaceable(target, name, model=setting == "save_model")
        # A result may replace the previous one, which it continues.
        spec = spec.model_copy(update={"previous": None}) if setting == "output" else spec
        check_apart(path, filter(is_remote, spec.paths(READS)))
        # The job knows only the uploaded copy of a file, so the original is told by its bytes.
        keys = stored_keys(spec) if target.is_local and Path(target.path).is_file() else []
        is_copy = partial(_is_copy, store, file=Path(target.path))
        # A list with no duplicates is its own clean list, and writing that again loses nothing.
        if any(map(is_copy, keys)) and not is_copy(fetched):
            raise OutputError(f"{name} is also an input; choose another output")


def _is_copy(store: Store, key: str, file: Path) -> bool:
    # The key may name a folder, or an upload that has expired.
    with suppress(OnefoldError), store.open(key) as stored, file.open("rb") as local:
        while (block := local.read(_BLOCK)) == stored.read(_BLOCK):
            if not block:
                return True
    return False
