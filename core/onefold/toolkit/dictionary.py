"""Replaces text with integer codes that keep its order."""

import numpy as np
import polars as pl

from onefold.toolkit.arrays import Ints


def dictionary(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values in order, and each value's place among them; -1 for null."""
    order = values.arg_sort(nulls_last=True)[: values.count()]
    ordered = values.gather(order)
    first = ordered.ne_missing(ordered.shift())
    codes = np.full(len(values), -1, np.int32)
    codes[order.to_numpy()] = np.cumsum(first.to_numpy(), dtype=np.int32) - 1
    return ordered.filter(first), codes
