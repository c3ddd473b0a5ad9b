"""Finds how a CSV file separates its cells, and cuts it into rows that know their line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.header import SAMPLED_ROWS, Row

_SEPARATORS = ",;\t|"
_HEAD = 2**20
# The first line by which Excel is told the separator.
_DECLARED = re.compile(rb'(?:\xef\xbb\xbf)?"?sep=([\t!#-~])"?[\r\n]', re.IGNORECASE)


class Dialect(NamedTuple):
    """`spaced` says that a space follows each separator, and belongs to no cell."""

    separator: str
    spaced: bool = False


def dialect_of(data: bytes, tabs: bool) -> Dialect:
    """The separator that cuts the most of the first rows into the same number of cells."""
    if declared := _DECLARED.match(data):
        return Dialect(declared[1].decode())
    order = "\t" + _SEPARATORS if tabs else _SEPARATORS
    return max(
        (_with_spacing(data, mark) for mark in order), key=lambda d: _fit(head_rows(data, d))
    )


def _with_spacing(data: bytes, separator: str) -> Dialect:
    rows = head_rows(data, Dialect(separator), count=10)
    split = [row for row in rows if len(row.cells) > 1][:2]
    starts = [cell[0] for row in split for cell in row.cells[1:] if cell]
    # Right under a lone name, "Lee, Ann" is more likely one cell than a header under a title.
    listed = bool(split) and split[0].number == rows[0].number + 1
    return Dialect(separator, not listed and starts.count(" ") > 0.7 * len(starts))


def _fit(rows: list[Row]) -> tuple[int, int]:
    widths = Counter(len(row.cells) for row in rows)
    count, width = max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))
    # A mark that only some cells of a single column hold is no separator.
    return (count, width) if count and (len(rows[0].cells) > 1 or 2 * count > len(rows)) else (0, 0)


def head_rows(data: bytes, dialect: Dialect, count: int = SAMPLED_ROWS) -> list[Row]:
    """The first rows, loosely: they may be cut short, and in any encoding that extends ASCII."""
    head = _lines(data[:_HEAD], errors="replace")
    reader = csv.reader(head, delimiter=dialect.separator, skipinitialspace=dialect.spaced)
    rows, number = [], 1
    with suppress(csv.Error):
        for cells in islice(reader, count):
            rows.append(Row(number, cells))
            number = reader.line_num + 1
    return [row for row in rows[bool(_DECLARED.match(data)) :] if not row.blank]


def _lines(data: bytes, errors: str = "strict") -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors, newline="")


def all_rows(data: bytes, dialect: Dialect, name: str) -> Iterator[Row]:
    reader = csv.reader(
        _lines(data), delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True
    )
    number = 1
    try:
        if _DECLARED.match(data):
            next(reader)
            number = 2
        for cells in reader:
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
