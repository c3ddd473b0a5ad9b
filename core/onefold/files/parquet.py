"""Reads Parquet with pyarrow, which reports a damaged file where polars would panic."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.content import Content, read_content
from onefold.files.frames import from_arrow, with_pandas_index

_BATCH, _BATCHES_JOINED = 1000, 50
_SUFFIXES = (".parquet", ".parq", ".pq")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(content: Content) -> pl.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(content.data), page_checksum_verification=True)
    name, size, footer = content.name, len(content.data), file.metadata
    groups = [footer.row_group(i) for i in range(footer.num_row_groups)]
    limits.check_rows(footer.num_rows, name)
    limits.check_cells(footer.num_rows, footer.num_columns, size, name)
    limits.check_expansion(sum(group.total_byte_size for group in groups), size, name)
    batches, frames = _batches(file, content), list[pl.DataFrame]()
    while (some := list(islice(batches, _BATCHES_JOINED))) or not frames:
        table = pa.Table.from_batches(some, file.schema_arrow).combine_chunks()
        table.validate(full=True)
        frames.append(from_arrow(table))
    return with_pandas_index(pl.concat(frames), file.schema_arrow)


def read_parquet_folder(folder: Path, name: str, notes: list[str]) -> pl.DataFrame:
    """The files at any depth as one table. A folder named key=value gives its rows that column."""
    files = list(_files_under(folder))
    paths = [path for path in files if path.suffix.lower() in _SUFFIXES]
    if not paths or 2 * len(paths) < len(files):
        raise InputError(f"{name} is a folder, but not one of Parquet files")
    if len(paths) < len(files):
        notes.append(f"{name}: only its {len(paths):,} Parquet files were read, of {len(files):,}")
    limits.check_size(sum(path.stat().st_size for path in paths), name)
    frames, rows = [], 0
    for path in paths:
        frame = read_parquet(read_content(path))
        limits.check_rows(rows := rows + len(frame), name)
        frames.append(_with_partition(frame, path.relative_to(folder).parts[:-1]))
    return pl.concat(frames, how="diagonal_relaxed")


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in folder.walk():
        # Spark and its kin keep their own notes under names that start so.
        folders[:] = sorted(name for name in folders if name[0] not in "._")
        yield from (parent / name for name in sorted(files) if name[0] not in "._")


def _with_partition(frame: pl.DataFrame, folders: tuple[str, ...]) -> pl.DataFrame:
    values = dict(unquote(folder).split("=", 1) for folder in folders if "=" in folder)
    return frame.with_columns(
        pl.lit(None if value == _NO_VALUE else value, pl.String).alias(key)
        for key, value in values.items()
        if key not in frame
    )


def _batches(file: Any, content: Content) -> Iterator[Any]:
    """A value that is stored once can fill every row, so what is decoded is counted as it comes."""
    decoded = 0
    for batch in file.iter_batches(_BATCH, use_threads=False):
        decoded += batch.get_total_buffer_size()
        limits.check_expansion(decoded, len(content.data), content.name)
        yield batch
