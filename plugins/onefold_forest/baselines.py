"""The clusterers that the paper compares its own with."""

import numpy as np

from onefold.plugin.data import Records, ScoredPairs
from onefold.toolkit.arrays import Ints
from onefold.toolkit.components import components
from onefold_forest.graph import GraphClusterer


class TransitiveClosure(GraphClusterer):
    """Records that any chain of edges joins are one cluster."""

    def labels(self, edges: ScoredPairs, records: Records) -> Ints:
        return components(edges.pairs.left, edges.pairs.right, len(records))


class DensityPeaks(GraphClusterer):
    """Each record follows its most similar neighbour of higher density; one with none is a peak.

    A record's density is the sum of its edges' similarities.
    """

    def labels(self, edges: ScoredPairs, records: Records) -> Ints:
        left, right, size = edges.pairs.left, edges.pairs.right, len(records)
        density = sum(np.bincount(end, edges.probability, size) for end in (left, right))
        rank = np.argsort(np.argsort(density, kind="stable"))
        rising = rank[left] < rank[right]
        lower, higher = np.where(rising, left, right), np.where(rising, right, left)
        order = np.lexsort((-rank[higher], -edges.probability))
        followed = order[np.unique(lower[order], return_index=True)[1]]
        return components(lower[followed], higher[followed], size)
