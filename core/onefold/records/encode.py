"""Normalises a column and replaces its values with codes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from onefold.plugin.fields import Field, FieldType
from onefold.toolkit.arrays import Ints
from onefold.toolkit.dictionary import dictionary
from onefold.toolkit.strings import Strings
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
    values, codes = dictionary(pl.concat(normalised))
    return Field(name, field_type, codes[np.concatenate(places)], values, Strings.of(values))


def _distinct(column: pl.Series) -> tuple[pl.Series, Ints]:
    """Values, and each row's place among them. Few repeats are not worth finding."""
    if column.approx_n_unique() > 0.5 * column.count():  # type: ignore[operator]
        return column, np.arange(len(column), dtype=np.int32)
    frame = column.alias("value").to_frame()
    distinct = frame.unique().with_row_index("place")
    joined = frame.join(distinct, "value", "left", nulls_equal=True, maintain_order="left")
    return distinct["value"], joined["place"].to_numpy().astype(np.int32)
