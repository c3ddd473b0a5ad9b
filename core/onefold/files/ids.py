"""Ids as a second file writes them, and the rows that they name."""

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.formulas import without_escapes
from onefold.files.table import Table
from onefold.toolkit.arrays import Ints


def id_text(column: pl.Series, name: str) -> pl.Series:
    """Cells as trimmed text, null where empty. pandas turns whole numbers with gaps into floats."""
    if column.dtype.is_nested():
        raise InputError(f"{name}: a column holds {column.dtype}, not ids or answers")
    text = column.cast(pl.String).str.strip_chars()
    if column.dtype.is_float():
        text = text.str.strip_suffix(".0").replace("NaN", None)
    return text.replace("", None)


def rows_of(ids: pl.Series, table: Table) -> Ints:
    """Each id's row, or -1. An id as the table spells it goes before one that was trimmed."""
    exact, trimmed = table.ids.cast(pl.String), id_text(table.ids, table.name)
    rows = pl.DataFrame({"id": trimmed, "exact": exact == trimmed}).with_row_index("row")
    rows = rows.filter(pl.col("id").is_in(ids.drop_nulls().implode()))
    rows = rows.sort("exact", descending=True, maintain_order=True).unique("id", keep="first")
    found = ids.alias("id").to_frame().join(rows, "id", "left", maintain_order="left")
    numbers = found["row"].cast(pl.Int32).fill_null(-1).to_numpy()
    # An id may have come out of a CSV result by way of a spreadsheet or a data frame.
    bare = without_escapes(ids)
    return numbers if bare.equals(ids) else np.where(numbers < 0, rows_of(bare, table), numbers)
