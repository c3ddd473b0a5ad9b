"""What this plugin's clusterers share: they label a graph of the pairs above a threshold."""

from abc import abstractmethod

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Clusters, Evidence, Records, ScoredPairs, single_partners
from onefold.plugin.stages import Clusterer, StageOptions
from onefold.toolkit.arrays import Ints


class GraphClusterer(Clusterer):
    class Options(StageOptions):
        threshold: float = Option(0.5, gt=0, le=1, description="The similarity that an edge needs.")

    @abstractmethod
    def labels(self, edges: ScoredPairs, records: Records) -> Ints:
        """A label below their number for each record. The edges come most similar first."""

    def cluster(self, evidence: Evidence) -> Clusters:
        """Confidence is a member's best similarity inside, and 1 minus a lone record's best."""
        scored, labels = evidence.scored, self.labels(self._edges(evidence), evidence.records)
        inside, outside = np.zeros((2, len(labels)))
        together = labels[scored.pairs.left] == labels[scored.pairs.right]
        for best, chosen in ((inside, scored[together]), (outside, scored[~together])):
            for end in (chosen.pairs.left, chosen.pairs.right):
                np.maximum.at(best, end, chosen.probability)
        return Clusters(labels, np.where(np.bincount(labels)[labels] > 1, inside, 1 - outside))

    def link(self, evidence: Evidence) -> ScoredPairs:
        """The edges inside clusters; a record that may have one partner keeps its most similar."""
        edges = self._edges(evidence)
        labels = self.labels(edges, evidence.records)
        links = edges[labels[edges.pairs.left] == labels[edges.pairs.right]]
        for single, side in zip(
            single_partners(evidence.cardinality), ("right", "left"), strict=True
        ):
            if single:
                links = links[np.sort(np.unique(getattr(links.pairs, side), return_index=True)[1])]
        return links

    def _edges(self, evidence: Evidence) -> ScoredPairs:
        edges = evidence.scored[evidence.scored.probability >= self.options.threshold]
        return edges[np.lexsort((edges.pairs.packed(), -edges.probability))]
