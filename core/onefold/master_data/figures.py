"""Reads a column of figures exactly, whatever their currency sign and separators."""

import polars as pl

from onefold.records.profile import cells
from onefold.toolkit.text import fold

_FIGURE = (
    r"^(?<sign>[-(]?)(?<before>[^\d.,-]{0,3})(?<minus>-?)(?<digits>[\d.,]*\d)(?<after>\D{0,4})$"
)
# Thousands come in threes, so any other run after a last comma is decimals.
_DECIMAL_COMMA = r",(\d{1,2}|\d{4,})$|\.\d{3}[.,]|^0,"
_WELL_FORMED = r"^(\d*|\d{1,3}(,\d{2,3})*,\d{3})(\.\d+)?$"
_DIGITS = 38


def figures(column: pl.Series) -> pl.Series:
    """Numbers, null where a cell is missing. Raises a ValueError that says why there are none."""
    if column.dtype.is_numeric():
        return column.fill_nan(None) if column.dtype.is_float() else column
    text = fold(cells(column.to_frame(), [column.name]))
    parts = text.str.replace_all(r"[\s']", "").str.extract_groups(_FIGURE).struct.unnest()
    digits = parts["digits"]
    if digits.str.contains(_DECIMAL_COMMA).any():
        digits = digits.str.replace_many({",": ".", ".": ","})
    odd = text.is_not_null() & ~digits.str.contains(_WELL_FORMED).fill_null(False)
    if odd.any():
        row = odd.arg_true()[0]
        raise ValueError(f"row {row + 1} has {column[row]!r:.40}, which is no number like the rest")
    units = (parts["before"] + parts["after"]).str.strip_chars("+()").replace("", None)
    if units.drop_nulls().n_unique() > 1:
        raise ValueError(f"it mixes {' and '.join(units.drop_nulls().unique().sort()[:2])}")
    negative = (parts["sign"] + parts["minus"] != "") | parts["after"].str.ends_with("-")
    scale = digits.str.extract(r"\.(\d+)").str.len_bytes().fill_null(0).to_numpy().max(initial=0)
    signed = pl.select(pl.when(negative).then("-" + digits).otherwise(digits)).to_series()
    exact = signed.str.replace_all(",", "").cast(pl.Decimal(_DIGITS, int(scale)), strict=False)
    if exact.count() < text.count():
        raise ValueError(f"it has a number of more than {_DIGITS} digits")
    return exact
