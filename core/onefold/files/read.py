"""Reads a table from a file, a database or a data frame."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.content import Content, name_of, read_content
from onefold.files.delimited import read_delimited
from onefold.files.duckdb import is_duckdb, read_duckdb
from onefold.files.excel import is_workbook, read_sheet
from onefold.files.failures import reported
from onefold.files.frames import from_memory
from onefold.files.grid import renamed
from onefold.files.location import Location
from onefold.files.metadata import NO_METADATA, Metadata
from onefold.files.objects import frame_of, records_in
from onefold.files.parquet import read_parquet, read_parquet_folder
from onefold.files.references import csl
from onefold.files.references.fields import details_among, is_export
from onefold.files.references.read import from_records, read_references, reference_format
from onefold.files.sql import database_for
from onefold.files.totals import ends_in_totals

_NOT_TABLES = {
    rb"%PDF-": "a PDF file",
    rb"SQLite format 3\0": "a SQLite database, which must be a local file named *.sqlite",
    rb"(?s).{8}DUCK[\0-\xff]\0": "a DuckDB database, which must be a local file",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "XML or HTML; save it as CSV or .xlsx",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
}


def read_table(
    source: Any, name: str, rows_needed: bool = True, notes: list[str] | None = None
) -> pl.DataFrame:
    """The table as given: a text file's cells stay text.

    `source` is a path, a URL, a `Content` or a table in memory, and `name` is what errors call
    it. `notes` receives a line for each thing that the user should know about how it was read.
    """
    return read_with_metadata(source, name, rows_needed, [] if notes is None else notes)[0]


def read_with_metadata(
    source: Any, name: str, rows_needed: bool, notes: list[str]
) -> tuple[pl.DataFrame, Metadata]:
    name = name_of(name)
    with reported(InputError, f"cannot read {name}"):
        frame, metadata = _read(source, name, notes)
        _check_limits(frame, name)
        frame = renamed(frame, frame.columns, name, notes)
    if is_export(frame.columns):
        metadata = replace(metadata, details=details_among(frame.columns))
    if rows_needed and frame.is_empty():
        raise InputError(f"{name} has no rows")
    return frame, metadata


def _read(source: Any, name: str, notes: list[str]) -> tuple[pl.DataFrame, Metadata]:
    if isinstance(source, Content):
        return _parse(source, None, notes)
    if not isinstance(source, str | os.PathLike):
        return from_memory(source, name, notes), NO_METADATA
    location = Location.parse(os.fspath(source))
    path = Path(location.path)
    if location.is_local and path.is_dir():
        return read_parquet_folder(path, name, notes), NO_METADATA
    if location.is_local and path.is_file() and is_duckdb(path):
        return read_duckdb(location, name), NO_METADATA
    if location.is_database:
        return database_for(location).read(location, name, notes), NO_METADATA
    return _parse(read_content(source, name), location.part, notes)


def _parse(content: Content, sheet: str | None, notes: list[str]) -> tuple[pl.DataFrame, Metadata]:
    """What the data starts with counts for more than what the file is called."""
    data, name = content.data, content.name
    if not content.is_archive and (kind := reference_format(content)):
        return read_references(content, kind, notes)
    for start, what in _NOT_TABLES.items():
        if re.match(start, data[:100]):
            raise InputError(f"{name} is not a table: it is {what}")
    if data.startswith(b"PAR1\x15") or (data and content.suffix == ".parquet"):
        return read_parquet(content), NO_METADATA
    if is_workbook(content):
        return _without_totals(*read_sheet(content, sheet, notes), name, notes)
    if content.is_archive:
        return _parse(_only_member(content), sheet, notes)
    if _is_json(content):
        return _read_json(content, notes)
    return _without_totals(*read_delimited(content, notes), name, notes)


def _read_json(content: Content, notes: list[str]) -> tuple[pl.DataFrame, Metadata]:
    data, name = content.data, content.name
    if limits.row_limit() is not None:
        # Lines that start an object are counted far sooner than they are parsed.
        limits.check_rows(data.count(b"\n{") - 1, name)
    are_references, values = csl.peek_at_json(content)
    if are_references:
        return from_records(csl.read_csl(values, name), content, notes)
    return frame_of(records_in(values, name), len(data), name, notes), NO_METADATA


def _without_totals(
    frame: pl.DataFrame, metadata: Metadata, name: str, notes: list[str]
) -> tuple[pl.DataFrame, Metadata]:
    if not ends_in_totals(frame):
        return frame, metadata
    notes.append(f"{name}: its last row holds totals, and is left out")
    return frame[:-1], metadata.of_rows(slice(-1))


def _is_json(content: Content) -> bool:
    starts_so = re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', content.data[:1000])
    return content.suffix in (".json", ".jsonl", ".ndjson") or starts_so is not None


def _only_member(archive: Content) -> Content:
    members = archive.members()
    only = next(members, None)
    if only is None or only.is_archive or next(members, None) is not None:
        raise InputError(f"{archive.name} is neither a workbook nor an archive of one table")
    return Content(archive.name, only.data, only.suffix, only.encoding)


def _check_limits(frame: pl.DataFrame, name: str) -> None:
    limits.check_rows(len(frame), name)
    limits.check_columns(frame.width, name)
    if any(len(column) > limits.CELL_BYTES for column in frame.columns):
        raise limits.cell_too_large(f"the header of {name}")
    for column in frame:
        # Under a name such as "^a$", polars would take the column for a pattern.
        _check_cells(column.alias("cells"), 1, f"{name}, column {column.name!r},")


def _check_cells(cells: pl.Series, depth: int, place: str) -> None:
    limits.check_nesting(depth, place)
    if cells.dtype in (pl.String, pl.Binary):
        sizes = cells.str.len_bytes() if cells.dtype == pl.String else cells.bin.size()
        if (large := sizes > limits.CELL_BYTES).any():
            row = f" row {large.arg_true()[0] + 1}," if depth == 1 else ""
            raise limits.cell_too_large(place + row)
    elif isinstance(cells.dtype, pl.List | pl.Array):
        _check_cells(cells.explode(), depth + 1, place)
    elif isinstance(cells.dtype, pl.Struct):
        for field in cells.struct.unnest():
            _check_cells(field, depth + 1, place)
