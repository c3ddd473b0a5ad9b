"""Writes a result whole or not at all, and never over an input."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from onefold.errors import OutputError
from onefold.files import targets
from onefold.files.failures import reported
from onefold.files.formats import flat, write_file, write_stream
from onefold.files.location import Location, shown
from onefold.files.metadata import NO_METADATA, Metadata
from onefold.files.sql import database_for
from onefold.files.transaction import transaction


def check_output(path: str, inputs: Iterable[str], model: bool = False) -> None:
    """Refuse, before any work, a table or a `model` that could not or must not be written."""
    check_apart(path, inputs)
    target, name = Location.parse(path), _name_of(path)
    with reported(OutputError, f"cannot write {name}"):
        _check_target(target, name, model)
        if target.is_database:
            database_for(target).check(target, name)
        elif target.kind == "s3":
            targets.check_upload(target)


def check_apart(path: str, inputs: Iterable[str], outputs: Iterable[str] = ()) -> None:
    """Refuse an output that is one of the inputs, or of the other outputs."""
    target, name = Location.parse(path), _name_of(path)
    with reported(OutputError, f"cannot write {name}"):
        if any(targets.is_same_place(target, Location.parse(other)) for other in inputs):
            raise OutputError(f"{name} is also an input; choose another output")
        if any(targets.is_same_place(target, Location.parse(other), True) for other in outputs):
            raise OutputError(f"{name} is named for two outputs; give each its own")


def is_yet_to_be_written(path: str, output: str) -> bool:
    """Whether a place is that of an output, and nothing is there."""
    place, target = Location.parse(path), Location.parse(output)
    with reported(OutputError, f"cannot write {_name_of(output)}"):
        if target.kind == "stream" or not targets.is_same_place(target, place, written=True):
            return False
        if place.is_local and not Path(place.path).exists():
            return True
        if place.is_database:
            return not database_for(place).exists(place, _name_of(path))
        return place.kind == "s3" and not targets.is_stored(place)


@contextmanager
def replacing(path: str) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once the block, or its transaction, ends."""
    target, name = Location.parse(path), _name_of(path)
    with reported(OutputError, f"cannot write {name}"), transaction() as staged:
        _check_file(target, name)
        with staged.scratch(target, name) as scratch:
            yield scratch


def write_table(frame: pl.DataFrame, path: str, metadata: Metadata = NO_METADATA) -> None:
    """The extension picks the format; "-" is CSV on standard output."""
    target, name = Location.parse(path), _name_of(path)
    with reported(OutputError, f"cannot write {name}"), transaction() as staged:
        _check_target(target, name)
        if target.kind == "stream":
            staged.send(name, lambda: write_stream(frame, sys.stdout.buffer))
        elif target.is_database:
            database = database_for(target)
            connection = staged.connection(target, name, lambda: database.begin(target))
            rows = flat(frame, keep_bytes=target.kind == "sqlite")
            database.write(connection, rows, metadata.key, target, name)
        else:
            with staged.scratch(target, name) as scratch, scratch.open("wb") as file:
                write_file(frame, target.path, file, metadata)


def _check_target(target: Location, name: str, model: bool = False) -> None:
    targets.check_place(target, name)
    if model:
        _check_file(target, name)
    else:
        targets.check_format(target, name)
    targets.check_replaceable(target, name, model)


def _check_file(target: Location, name: str) -> None:
    if target.kind not in ("file", "s3", "stream"):
        raise OutputError(f"cannot write {name}: it is not a file or an s3:// URL")


def _name_of(path: str) -> str:
    return "standard output" if path == "-" else shown(path)
