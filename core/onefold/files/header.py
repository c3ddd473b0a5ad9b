"""Finds the column names among the first rows of a CSV file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from onefold.errors import InputError
from onefold.toolkit.text import fold

SAMPLED_ROWS = 100
_DEEPEST_HEADER = 40
# What cells hold and column names do not: an address, a date, a phone or a long or decimal number.
_VALUE = re.compile(r"\S+@\S+\.\w+|[-+(]?(?=.*[-./\d]{5}|\d+[.,]\d)\d[-\d ().,/:TZe]*")
_ID = re.compile(r" *((left|right)[ _]?)?id *", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+($€£]?\d")


class Row(NamedTuple):
    """`number` is the line, or the row of the sheet, on which it starts."""

    number: int
    cells: Sequence[str]

    @property
    def blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    def filled(self) -> set[int]:
        return {place for place, cell in enumerate(self.cells) if cell.strip()}


def find_header(rows: Sequence[Row], name: str, unit: str, notes: list[str]) -> int:
    """The header's place among `rows`, none of which is blank. `unit` is "line" or "row".

    It is the first row, unless that is narrower than the table and a wider one below reads as
    names. Then it was a title, the details of an export, or the names of column groups.
    """
    used = _used_columns(rows)
    filled = [row.filled() & used for row in rows[:_DEEPEST_HEADER]]
    # pandas leaves the first column, its index, without a name.
    needed = used - {min(used)} if len(used) > 1 else used
    full = next((i for i, places in enumerate(filled) if places >= needed), 0)
    most = next((i for i, places in enumerate(filled) if 2 * len(places) > len(used)), 0)
    for place in (_set_apart_with_id(rows), full, min(most, full or most)):
        if place and _heads_table(rows, place):
            notes.append(f"{name}: what stands above {unit} {rows[place].number} is left out")
            return place
    if full and most and not _evidence(rows, most)[1] and not _evidence(rows, 0)[0]:
        raise InputError(
            f"{name}: the column names could be on {unit} {rows[0].number} or on {unit}"
            f" {rows[most].number}; name every column, and remove what stands above the names"
        )
    if _is_record(rows):
        raise InputError(f"{name}: {unit} {rows[0].number} holds values; add column names above it")
    return 0


def _used_columns(rows: Sequence[Row]) -> set[int]:
    """Columns with a cell filled, as far as the usual row reaches."""
    lengths = Counter(len(row.cells) for row in rows)
    width = max(lengths, key=lambda length: (lengths[length] * min(length, 2), length))
    width = max(width, len(rows[0].cells))
    return {place for row in rows for place in row.filled() if place < width} or {0}


def _set_apart_with_id(rows: Sequence[Row]) -> int:
    """Over a narrow table a title can be as wide as the header, so only an id gives it away."""
    with_id = (i for i, row in enumerate(rows[:10]) if any(map(_ID.fullmatch, row.cells[:50])))
    place = next(with_id, 0)
    # "ID" is also Idaho and Indonesia, so a row of data must follow that has a digit there.
    if not place or place + 1 == len(rows) or rows[place].number == rows[place - 1].number + 1:
        return 0
    pairs = zip(rows[place].cells, rows[place + 1].cells, strict=False)
    return place * any(bool(_ID.fullmatch(a) and re.search(r"\d", b)) for a, b in pairs)


def _heads_table(rows: Sequence[Row], place: int) -> bool:
    # "n/a" stands out from a column of numbers too.
    if fold(pl.Series([rows[place].cells[i] for i in rows[place].filled()])).has_nulls():
        return False
    unlike, alike = _evidence(rows, place)
    titles = all(len(row.filled()) == 1 for row in rows[:place])
    after_gap = rows[place].number > rows[place - 1].number + 1
    if unlike or alike:
        return not alike or (titles and after_gap and not _is_record(rows[place:]))
    # "Smith, John" under "name" is one column that lacks quotes.
    prose = any(cell.startswith(" ") for cell in rows[place].cells)
    return after_gap or (titles and not prose and place + 1 < len(rows))


def _evidence(rows: Sequence[Row], place: int) -> tuple[bool, bool]:
    """Whether a row stands out from the columns below it, and whether it blends into them."""
    unlike = alike = False
    for cell, below in _columns(rows[place:]):
        if 2 * sum(map(_is_value, below)) > len(below):
            alike |= _is_value(cell)
            unlike |= not _is_value(cell)
        else:
            alike |= cell in below and len(below) > 1
        unlike |= bool(_ID.fullmatch(cell) and re.search(r"\d", "".join(below)))
    return unlike, alike


def _is_record(rows: Sequence[Row]) -> bool:
    """Whether the first row is surely data. Years and small numbers can be names."""
    return not _evidence(rows, 0)[0] and any(
        _VALUE.fullmatch(cell) and _shape(cell) in map(_shape, below)
        for cell, below in _columns(rows)
    )


def _columns(rows: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each filled cell of the first row, and the filled cells under it. A few columns suffice."""
    starts = [[cell[:80].strip() for cell in row.cells[:50]] for row in rows[:30]]
    return [
        (cell, [cells[place] for cells in starts[1:] if cells[place : place + 1] > [""]])
        for place, cell in enumerate(starts[0])
        if cell
    ]


def _shape(cell: str) -> str:
    return "@" if "@" in cell else re.sub(r"\d+", "0", cell.lstrip("-"))


def _is_value(cell: str) -> bool:
    return bool(_NUMERIC.match(cell) or _VALUE.fullmatch(cell))
