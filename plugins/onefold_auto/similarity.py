"""One field's similarity for some pairs, outside the featurizer's fast path."""

import numpy as np

from onefold.plugin.data import Pairs
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Floats, Ints


def similarity_of_codes(field: Field, left: Ints, right: Ints) -> Floats:
    """NaN where either value is missing."""
    similarity = np.where((left | right) < 0, np.float32("nan"), left == right)
    if len(unequal := np.flatnonzero(similarity == 0)):
        similarity[unequal] = field.type.compare(field, left[unequal], right[unequal])
    return similarity


def similarity(field: Field, pairs: Pairs) -> Floats:
    return similarity_of_codes(field, field.codes[pairs.left], field.codes[pairs.right])


def holders(field: Field, weights: Floats | Ints | None = None) -> Floats:
    """For each value, the number of records that hold it, or their weight."""
    return np.bincount(field.codes + 1, weights, len(field.values) + 1)[1:].astype(float)
