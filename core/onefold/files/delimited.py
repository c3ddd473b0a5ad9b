"""Reads CSV and its kin.

polars parses a regular file. It pads short rows and cannot say which line is wrong, so whatever
is not provably regular goes row by row through the csv module.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import polars as pl

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.content import Content
from onefold.files.grid import named, sampled, table_of, with_nulls
from onefold.files.header import SAMPLED_ROWS, Row, find_header

_SEPARATORS = ",;\t|"
_HEAD = 2**20
_BOM = b"\xef\xbb\xbf"
# polars would inflate data that starts like this, with no limit.
_COMPRESSED = (b"\x1f\x8b", b"\x28\xb5", b"x\x01", b"x^", b"x\x9c", b"x\xda")


class _Dialect(NamedTuple):
    """`spaced` says that a space follows each separator, and belongs to no cell."""

    separator: str
    spaced: bool = False


def read_delimited(content: Content, notes: list[str]) -> pl.DataFrame:
    """Every cell as text, or null where it is empty."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
    name, tabs = content.name, content.suffix in (".tsv", ".tab")
    if (frame := _regular(content.data, tabs, name, notes)) is not None:
        return frame
    text = content.text()
    if content.encoding.lower() in ("windows-1252", "gb18030") and not text.isascii():
        notes.append(f"{name} was read as {content.encoding}")
    data = text.rstrip("\r\n").encode()
    del text
    if (frame := _regular(data, tabs, name, notes)) is not None:
        return frame
    return table_of(_rows(data, _dialect(data, tabs), name), name, "line", notes)


def _regular(data: bytes, tabs: bool, name: str, notes: list[str]) -> pl.DataFrame | None:
    """The table, if it is UTF-8, starts with its header, and has only whole, filled rows."""
    dialect = _dialect(data, tabs)
    sample = sampled(_head_rows(data, dialect), name)
    if not sample or dialect.spaced or data.startswith(_COMPRESSED) or b"\0" in data[:64]:
        return None
    width = len(sample[0].cells)
    # A whole row takes a byte for each cell, so more rows than this are not all whole.
    most = min(len(data) // width, limits.row_limit() or len(data)) + 1
    try:
        if sample[0].number > 1 or find_header(sample, name, "line"):
            return None
        frame = pl.read_csv(
            data, has_header=False, separator=dialect.separator, infer_schema=False, n_rows=most + 1
        )
    except (pl.exceptions.PolarsError, InputError):
        return None
    if frame.width != width or _has_blank_row(frame):
        return None
    limits.check_rows(len(frame) - 1, name)
    if len(frame) > most or not _is_exact(data, frame, dialect.separator):
        return None
    frame = with_nulls(frame) if b'"' in data else frame
    return named(frame[1:], frame.row(0), name, notes)


def _is_exact(data: bytes, frame: pl.DataFrame, separator: str) -> bool:
    """Whether the frame accounts for the data, with no row padded and no quote misplaced."""
    rows, width = frame.shape
    if width > 1 and b'"' not in data:
        ends = rows - (not data.endswith(b"\n"))
        returns = data.count(b"\r") if b"\r" in data else 0
        marks = 3 * data.startswith(_BOM) + rows * (width - 1) + ends + returns
        if returns in (0, ends) and marks + _total(frame, pl.all().str.len_bytes()) == len(data):
            return True
    mark = f"\\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n]*)'
    grammar = rf"\A\ufeff?{cell}(?:(?:{mark}|\r?\n){cell})*\z"
    if len(data) >= 2**32 or not pl.Series([data]).cast(pl.String).str.contains(grammar)[0]:
        return False
    if not frame.to_series(-1).has_nulls():
        return True
    in_cells = _total(frame, pl.all().str.count_matches(separator, literal=True))
    return data.count(separator.encode()) == in_cells + rows * (width - 1)


def _total(frame: pl.DataFrame, counts: pl.Expr) -> int:
    return int(sum(frame.select(counts.cast(pl.Int64).sum()).row(0)))


def _has_blank_row(frame: pl.DataFrame) -> bool:
    blank = pl.Series([True])
    for column in frame:
        if not (blank := blank & (column.str.strip_chars() == "").fill_null(True)).any():
            return False
    return True


def _dialect(data: bytes, tabs: bool) -> _Dialect:
    """The separator that cuts the most of the first rows into the same number of cells."""
    if declared := re.match(rb'(?:\xef\xbb\xbf)?"?sep=([\t!#-~])"?[\r\n]', data, re.IGNORECASE):
        return _Dialect(declared[1].decode())
    order = "\t" + _SEPARATORS if tabs else _SEPARATORS
    return max(
        (_with_spacing(data, mark) for mark in order), key=lambda d: _fit(_head_rows(data, d))
    )


def _with_spacing(data: bytes, separator: str) -> _Dialect:
    rows = _head_rows(data, _Dialect(separator), count=10)
    split = [row for row in rows if len(row.cells) > 1][:2]
    starts = [cell[0] for row in split for cell in row.cells[1:] if cell]
    # Right under a lone name, "Lee, Ann" is more likely one cell than a header under a title.
    listed = bool(split) and split[0].number == rows[0].number + 1
    return _Dialect(separator, not listed and starts.count(" ") > 0.7 * len(starts))


def _fit(rows: list[Row]) -> tuple[int, int]:
    widths = Counter(len(row.cells) for row in rows)
    count, width = max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))
    # A mark that only some cells of a single column hold is no separator.
    return (count, width) if count and (len(rows[0].cells) > 1 or 2 * count > len(rows)) else (0, 0)


def _head_rows(data: bytes, dialect: _Dialect, count: int = SAMPLED_ROWS) -> list[Row]:
    """The first rows, loosely: they may be cut short, and in any encoding that extends ASCII."""
    head = _lines(data[:_HEAD], errors="replace")
    reader = csv.reader(head, delimiter=dialect.separator, skipinitialspace=dialect.spaced)
    rows, number = [], 1
    with suppress(csv.Error):
        for cells in islice(reader, count):
            rows.append(Row(number, cells))
            number = reader.line_num + 1
    return [row for row in rows if not row.blank]


def _lines(data: bytes, errors: str = "strict") -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors, newline="")


def _rows(data: bytes, dialect: _Dialect, name: str) -> Iterator[Row]:
    reader = csv.reader(
        _lines(data), delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True
    )
    number = 1
    try:
        for cells in reader:
            if number > 1 or not re.fullmatch(r"(?i)sep=.?", dialect.separator.join(cells)):
                yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        place = f"{name}, line {number}"
        if "limit" in str(error):
            raise limits.cell_too_large(place) from error
        if "end of data" in str(error):
            raise InputError(f"{place} opens a quote that is never closed") from error
        raise InputError(
            f"{place} has text after a closing quote; double the quotes inside a quoted cell"
        ) from error
