"""Writes a result whole or not at all."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from onefold.errors import OutputError


def check_output(path: str, inputs: Iterable[str]) -> None:
    """Refuse, before any work, an output that could not or must not be written."""
    target = Path(path).resolve()
    if any(target == Path(source).resolve() for source in inputs):
        raise OutputError(f"{path} is also an input; choose another output")
    if not target.parent.is_dir():
        raise OutputError(f"cannot write {path}: its folder does not exist")


@contextmanager
def replacing(path: str) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once the block ends well."""
    scratch = Path(path).with_name(f".{Path(path).name}.{os.getpid()}.part")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_table(frame: pl.DataFrame, path: str) -> None:
    """The extension picks the format; "-" is CSV on standard output."""
    if path == "-":
        frame.write_csv(sys.stdout.buffer)
        return
    with replacing(path) as scratch:
        (frame.write_parquet if path.endswith(".parquet") else frame.write_csv)(scratch)
