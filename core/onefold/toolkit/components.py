"""Connected components."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from onefold.toolkit.arrays import Ints


def components(left: Ints, right: Ints, size: int) -> Ints:
    """A label below `size` for each node, the same for all that the edges connect."""
    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(size, size))
    labels: Ints = connected_components(graph, directed=False)[1]
    return labels
