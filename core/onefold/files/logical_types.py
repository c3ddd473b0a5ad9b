"""Arrow's rarer types, in terms of those that every reader and writer knows."""

import json
from contextlib import suppress
from typing import Any

import polars as pl


def for_polars(column: Any) -> Any:
    """An Arrow column. polars would make bytes of a UUID and a number of a bool8, and has no
    256-bit decimal."""
    import pyarrow as pa

    if column.type == pa.uuid() or pa.types.is_decimal256(column.type):
        texts = [None if value is None else str(value) for value in column.to_pylist()]
        return pa.array(texts, pa.string())
    if column.type == pa.bool8():
        return pa.array(column.to_pylist(), pa.bool_())
    return column


def basic(column: pl.Series, hexadecimal: bool = False) -> pl.Series:
    """The column with no extension type, fixed-size list or duration in it, at any depth.

    With `hexadecimal`, it has no bytes either.
    """
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        return basic(_storage(column, dtype), hexadecimal)
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    if dtype == pl.Binary and hexadecimal:
        return column.bin.encode("hex")
    if isinstance(dtype, pl.Array):
        return basic(column.arr.to_list(), hexadecimal)
    if isinstance(dtype, pl.List):
        inner = basic(pl.Series(dtype=dtype.inner), hexadecimal).dtype
        if inner != dtype.inner:
            items = pl.element().map_batches(
                lambda items: basic(items, hexadecimal), inner, is_elementwise=True
            )
            return column.list.eval(items)
    if isinstance(dtype, pl.Struct) and dtype.fields:
        fields = pl.DataFrame([basic(field, hexadecimal) for field in column.struct.unnest()])
        filled = pl.when(pl.lit(column.is_not_null())).then(pl.lit(fields.to_struct()))
        return pl.select(filled).to_series().alias(column.name)
    return column


def _storage(column: pl.Series, dtype: pl.BaseExtension) -> pl.Series:
    stored = column.ext.storage()
    if dtype.ext_name() == "pandas.period":
        # A period is stored as a count, of which only pandas knows the calendar.
        with suppress(ImportError):
            import pandas as pd

            freq = json.loads(dtype.ext_metadata() or "")["freq"]
            texts = (None if n is None else str(pd.Period(ordinal=n, freq=freq)) for n in stored)
            return pl.Series(column.name, texts, pl.String)
    return stored
