"""A stable sort of small whole numbers."""

import numpy as np

from onefold.toolkit.arrays import Ints, offsets_of
from onefold.toolkit.kernel import kernel


def grouping(keys: Ints) -> Ints:
    """`np.argsort(keys, kind="stable")` by counting, in O(keys + the largest). None is negative."""
    order = np.empty(len(keys), np.int64)
    _place(np.require(keys, np.int64, ["C", "W"]), offsets_of(np.bincount(keys)), order)
    return order


@kernel
def _place(keys: Ints, free: Ints, order: Ints) -> None:
    for place, key in enumerate(keys):
        order[free[key]] = place
        free[key] += 1
