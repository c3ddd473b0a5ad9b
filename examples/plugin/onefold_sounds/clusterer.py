import numpy as np

from onefold.plugin.data import Clusters, Evidence
from onefold.plugin.stages import Clusterer


class Stars(Clusterer):
    """Every member of a cluster matches its centre directly, so matches never chain."""

    by_component = True

    def cluster(self, evidence: Evidence) -> Clusters:
        size = len(evidence.records)
        likely = evidence.scored[evidence.scored.probability >= 0.5]
        record = np.append(likely.pairs.left, likely.pairs.right)
        neighbour = np.append(likely.pairs.right, likely.pairs.left)
        probability = np.tile(likely.probability, 2)
        # The best connected records come first, and ties go by record number.
        strength = np.bincount(record, probability, size)
        rank = np.argsort(np.argsort(-strength, kind="stable"))
        labels, confidence, free = np.arange(size), np.ones(size), np.ones(size, bool)
        while (live := free[record] & free[neighbour]).any():
            centre = free.copy()
            centre[record[live & (rank[neighbour] < rank[record])]] = False
            joins = np.flatnonzero(live & centre[neighbour])
            joins = joins[np.argsort(-probability[joins], kind="stable")]
            joins = joins[np.unique(record[joins], return_index=True)[1]]
            labels[record[joins]], confidence[record[joins]] = neighbour[joins], probability[joins]
            free[centre] = free[record[joins]] = False
        return Clusters(labels, confidence)
