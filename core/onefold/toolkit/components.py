"""Connected components."""

import numpy as np

from onefold.toolkit.arrays import Ints
from onefold.toolkit.kernel import kernel


def components(left: Ints, right: Ints, size: int) -> Ints:
    """Numbers the components from 0, in the order of their lowest nodes."""
    ends = np.array([left, right], np.int32)
    if ends.size and not 0 <= ends.min() <= ends.max() < size:
        raise IndexError("an edge ends at no node")
    labels = np.arange(size, dtype=np.int32)
    _unite(ends, labels)
    return labels


@kernel
def _unite(ends: Ints, parents: Ints) -> None:
    """Union-find with path halving, in O(edges log nodes). No parent is above its child, so one
    pass upwards then turns the parents into labels."""
    for edge in range(ends.shape[1]):
        one, other = ends[0, edge], ends[1, edge]
        while parents[one] != parents[other]:
            if parents[one] < parents[other]:
                one, other = other, one
            above = parents[one]
            parents[one] = parents[other] if above == one else parents[above]
            one = parents[one]
    count = 0
    for node in range(len(parents)):
        root = parents[node] == node
        parents[node] = count if root else parents[parents[node]]
        count += root
