"""Chooses partners in a graph of scored pairs."""

import numpy as np

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.kernel import kernel


def greedy_matching(ends: Pairs, probability: Floats, size: int) -> Ints:
    """The likeliest edges that share no end; ties go to the earlier edge."""
    order = np.argsort(-probability, kind="stable")
    taken = np.zeros(len(order), bool)
    _take_free(ends.left[order], ends.right[order], np.zeros(size, bool), taken)
    return order[taken]


@kernel
def _take_free(left: Ints, right: Ints, used: Flags, taken: Flags) -> None:
    for edge in range(len(left)):
        if not (used[left[edge]] or used[right[edge]]):
            taken[edge] = used[left[edge]] = used[right[edge]] = True
