"""Normalises a column and replaces its values with codes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from onefold.plugin.fields import Field, FieldType
from onefold.toolkit.arrays import Ints
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.hashing import estimate_distinct
from onefold.toolkit.text import blank, fold

# Text past this many characters adds no evidence, only time.
LONGEST = 2000


def encode(name: str, field_type: FieldType, sides: Sequence[pl.Series]) -> Field:
    """A field with a code for each row of the sides in turn.

    Each distinct value is normalised once. Each side is normalised alone, since two files may
    write dates or decimals differently.
    """
    normalised, places, seen = [], [], 0
    for side in sides:
        distinct, place = _distinct(side)
        long = (distinct.str.len_bytes() > LONGEST).any()
        values = field_type.normalise(fold(distinct.str.head(LONGEST) if long else distinct))
        normalised.append(blank(values, values == ""))
        places.append(place + seen)
        seen += len(distinct)
    values, codes = hashed_dictionary(pl.concat(normalised))
    if (reconciled := field_type.reconcile(values)) is not values:
        values, merged = hashed_dictionary(reconciled)
        codes = np.append(merged, np.int32(-1))[codes]
    return Field.of(name, field_type, codes[np.concatenate(places)], values)


def _distinct(column: pl.Series) -> tuple[pl.Series, Ints]:
    """Values, and each row's place among them. Few repeats are not worth finding."""
    if estimate_distinct(column) > 0.3 * column.count():
        return column, np.arange(len(column), dtype=np.int32)
    distinct, places = hashed_dictionary(column)
    return distinct.extend_constant(None, 1), places % (len(distinct) + 1)
