"""Writes a result whole or not at all, and never over an input."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import polars as pl

from onefold.errors import OutputError
from onefold.files.content import s3
from onefold.files.failures import reported
from onefold.files.formats import flat, write_file, write_stream
from onefold.files.location import WORKBOOKS, Location, shown, suffix_of
from onefold.files.sql import DEFAULT_TABLE, database_for


def check_output(path: str, inputs: Iterable[str]) -> None:
    """Refuse, before any work, an output that could not or must not be written."""
    target, name = Location.parse(path), shown(path)
    with reported(OutputError, f"cannot write {name}"):
        if any(_overwrites(target, Location.parse(source)) for source in inputs):
            raise OutputError(f"{name} is also an input; choose another output")
        _check_place(target, name)
        if target.is_database:
            database_for(target).check(target, name)
        elif target.kind == "s3":
            s3().call_s3("head_bucket", Bucket=target.path.split("/")[2])


@contextmanager
def replacing(path: str) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once the block ends well."""
    target = Location.parse(path)
    with reported(OutputError, f"cannot write {shown(path)}"):
        if target.kind not in ("file", "s3", "stream"):
            raise OutputError(f"cannot write {shown(path)}: it is not a file or an s3:// URL")
        file = Path(target.path)
        regular = target.kind == "file" and (file.is_file() or not file.exists())
        with _renamed_to(file.resolve()) if regular else _copied_to(target) as scratch:
            yield scratch


def write_table(frame: pl.DataFrame, path: str) -> None:
    """The extension picks the format; "-" is CSV on standard output."""
    target, name = Location.parse(path), shown(path)
    with reported(OutputError, f"cannot write {'standard output' if path == '-' else name}"):
        _check_place(target, name)
        if target.kind == "stream":
            write_stream(frame, sys.stdout.buffer)
        elif target.is_database:
            database_for(target).write(flat(frame, target.kind == "sqlite"), target, name)
        else:
            with replacing(path) as scratch, scratch.open("wb") as file:
                write_file(frame, target.path, file)


def _check_place(target: Location, name: str) -> None:
    suffix, outer = suffix_of(target.path), Path(target.path).suffix.lower()
    if target.kind == "unknown":
        raise OutputError(f"cannot write {name}: it is not a file, an s3:// URL or a database")
    if suffix in (*WORKBOOKS, ".pdf", ".xml", ".html") and outer != ".xlsx":
        raise OutputError(f"cannot write {name}: choose .csv, .tsv, .xlsx, .parquet or .json")
    if target.part and not target.is_database:
        raise OutputError(f"cannot write {name}: a workbook is written whole, so name no sheet")
    if target.is_local:
        file = Path(target.path).resolve()
        if not file.parent.is_dir():
            raise OutputError(f"cannot write {name}: its folder does not exist")
        if file.is_dir():
            raise OutputError(f"cannot write {name}: it is a folder")
        changed = (
            [file, file.parent] if file.is_file() else [file if file.exists() else file.parent]
        )
        if not all(os.access(place, os.W_OK) for place in changed):
            raise OutputError(f"cannot write {name}: it is read-only")


def _overwrites(target: Location, source: Location) -> bool:
    if target.is_database and source.kind == target.kind:
        # A database has many addresses, so the table's name alone is compared.
        written = (target.part or DEFAULT_TABLE).rpartition(".")[2].lower()
        if (source.part or DEFAULT_TABLE).rpartition(".")[2].lower() != written:
            return False
        if target.kind == "postgresql":
            return (
                len({place.path.partition("?")[0].split("/")[-1] for place in (target, source)})
                == 1
            )
    if (
        target.is_local
        and source.is_local
        and Path(target.path).resolve() == Path(source.path).resolve()
    ):
        return True
    if target.kind == "s3":
        return target.path == source.path
    with suppress(OSError, ValueError):
        written_file, read_file = _file_status(target, sys.stdout), _file_status(source, sys.stdin)
        return stat.S_ISREG(read_file.st_mode) and os.path.samestat(written_file, read_file)
    return False


def _file_status(location: Location, stream: IO[str]) -> os.stat_result:
    return os.fstat(stream.fileno()) if location.kind == "stream" else Path(location.path).stat()


@contextmanager
def _renamed_to(file: Path) -> Iterator[Path]:
    scratch = file.with_name(f".{file.name[:50]}.{os.urandom(6).hex()}.part")
    try:
        # The result is never more widely readable than the file that it replaces.
        mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else None
        scratch.touch(0o666 if mode is None else 0o600, exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if mode is not None:
            scratch.chmod(mode)
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _copied_to(target: Location) -> Iterator[Path]:
    """An S3 object appears only once it is whole. A pipe or device must not be renamed over."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        yield (scratch := Path(folder, "result"))
        if target.kind == "s3":
            s3().put_file(str(scratch), target.path)
        elif target.kind == "stream":
            sys.stdout.buffer.write(scratch.read_bytes())
        else:
            Path(target.path).write_bytes(scratch.read_bytes())
