"""Replaces text with integer codes that do not depend on the order of the rows."""

import numpy as np
import polars as pl

from onefold.toolkit.arrays import Flags, Ints, run_starts


def dictionary(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values in order, and each value's place among them; -1 for null."""
    order = values.arg_sort(nulls_last=True)[: values.count()]
    ordered = values.gather(order)
    first = ordered.ne_missing(ordered.shift())
    return ordered.filter(first), _codes(len(values), order.to_numpy(), first.to_numpy())


def hashed_dictionary(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The same in the order of the values' 64-bit hashes, which is several times as fast."""
    filled = np.flatnonzero(values.is_not_null().to_numpy())
    hashes = values.hash().to_numpy()[filled]
    order = np.argsort(hashes)
    first, order = run_starts(hashes[order]), filled[order]
    return values.gather(order[first]), _codes(len(values), order, first)


def _codes(size: int, order: Ints, first: Flags) -> Ints:
    codes = np.full(size, -1, np.int32)
    codes[order] = np.cumsum(first, dtype=np.int32) - 1
    return codes
