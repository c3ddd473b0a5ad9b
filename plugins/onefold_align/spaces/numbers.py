"""Reads the numbers in a table: one to a cell, or a whole vector to a cell."""

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.toolkit.arrays import Floats

# Looser than what is parsed, so that a column of odd numbers is refused and not taken for text.
_NUMBER = r"[-+−(]?(\d[\d.,]*|[.,]\d+)([eE][-+−]?\d+)?[-)]?"
_NUMERIC = rf"(?i)^\s*({_NUMBER}|[-+]?(nan|inf)|true|false|\[\s*{_NUMBER}[\s,][^\]]*\])\s*$"
# As in 1,234: thousands to some people, and decimals to others.
_GROUPED = r"^\s*[-+]?[1-9]\d{0,2},\d{3}\s*$"
_SAMPLE = 200


def numbers_per_cell(sample: pl.Series) -> int:
    """How many numbers each of some filled cells holds: 0 if most of them hold something else."""
    kind = sample.dtype
    if kind == pl.String:
        numeric = 2 * sample.str.contains(_NUMERIC).sum() > len(sample)
    else:
        inner = kind.inner if isinstance(kind, pl.List | pl.Array) else kind
        numeric = inner.is_numeric() or inner == pl.Boolean
    if numeric and _holds_vectors(sample):
        return int(_items(sample).list.len().to_numpy().max())
    return int(numeric)


def read_numbers(frame: pl.DataFrame, name: str) -> Floats:
    """The table as a float32 matrix. Every cell must be filled with finite numbers."""
    comma = _has_decimal_commas(frame)
    blocks = [_column(column, comma, name) for column in frame]
    return np.concatenate(blocks, axis=1)


def _has_decimal_commas(frame: pl.DataFrame) -> bool:
    """Whether some comma can only be a decimal mark, and no point suggests otherwise."""
    scalars = [c for c in frame if c.dtype == pl.String and not _holds_vectors(c)]
    if any(column.str.contains(".", literal=True).any() for column in scalars):
        return False
    return any(
        (c.str.contains(r"^[^,]*,[^,]*$") & ~c.str.contains(_GROUPED)).any() for c in scalars
    )


def _holds_vectors(column: pl.Series) -> bool:
    return column.dtype.is_nested() or (
        column.dtype == pl.String and column.head(_SAMPLE).str.contains(r"^\s*\[").any()
    )


def _items(column: pl.Series) -> pl.Series:
    """Points as lists, whether they were typed or written out as JSON or numpy prints them."""
    if column.dtype == pl.String:
        return column.str.extract_all(r"[^\s,\[\]]+")
    return column.arr.to_list() if column.dtype == pl.Array else column


def _column(column: pl.Series, comma: bool, name: str) -> Floats:
    width, cells = 1, column
    if _holds_vectors(column):
        items = _items(column)
        lengths = items.list.len().fill_null(0).to_numpy()
        width = max(int(np.bincount(lengths).argmax()), 1)
        if len(odd := np.flatnonzero(lengths != width)):
            where = f"{name}, row {odd[0] + 1}, column {column.name!r}"
            raise InputError(f"{where}: {lengths[odd[0]]} numbers, where most rows have {width}")
        cells, comma = items.explode(), False
    values = _parsed(cells, comma).to_numpy()
    if len(odd := np.flatnonzero(~np.isfinite(values))):
        where = f"{name}, row {odd[0] // width + 1}, column {column.name!r}"
        raise InputError(f"{where}: {_problem(cells[int(odd[0])])}")
    return values.reshape(-1, width)


def _parsed(cells: pl.Series, comma: bool) -> pl.Series:
    values = cells.cast(pl.Float32, strict=False)
    if cells.dtype != pl.String or not values.has_nulls():
        return values
    cells = cells.str.normalize("NFKC").str.replace_all("−", "-").str.strip_chars()
    cells = cells.str.to_lowercase().replace({"true": "1", "false": "0"})
    return (cells.str.replace(",", ".") if comma else cells).cast(pl.Float32, strict=False)


def _problem(cell: object) -> str:
    if cell is None or not str(cell).strip():
        return "the cell is empty; fill it, or leave the column out with --ignore"
    if "," in str(cell):
        return f"{str(cell)[:40]!r} is ambiguous; write a decimal point and no thousands marks"
    return f"{str(cell)[:40]!r} is not a finite number"
