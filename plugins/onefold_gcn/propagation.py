"""Pseudo-label propagation: connected components under a threshold that rises where it must."""

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Clusters, Evidence, ScoredPairs
from onefold.plugin.stages import Clusterer, StageOptions
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.components import components

# A link this sure is never cut, so that a prolific author is not broken up for size alone.
_SUREST = 0.999


class Propagation(Clusterer):
    """Cuts the links under a threshold. A component that is still too large goes round again."""

    class Options(StageOptions):
        threshold: float = Option(0.8, gt=0, lt=1, description="The first round's cut.")
        step: float = Option(0.3, ge=0.01, lt=1, description="Each round's share of the way to 1.")
        largest: int = Option(500, ge=1, description="A larger component goes round again.")

    def cluster(self, evidence: Evidence) -> Clusters:
        size, threshold = len(evidence.records), self.options.threshold
        links = evidence.scored[evidence.scored.probability >= threshold]
        while True:
            labels = components(links.pairs.left, links.pairs.right, size)
            crowded = (np.bincount(labels) > self.options.largest)[labels[links.pairs.left]]
            threshold += (1 - threshold) * self.options.step
            if not crowded.any() or threshold > _SUREST:
                return Clusters(labels, _confidence(labels, evidence.scored))
            links = links[~crowded | (links.probability >= threshold)]


def _confidence(labels: Ints, scored: ScoredPairs) -> Floats:
    """A record's best link into its cluster, unless a link out of it casts more doubt."""
    inside = labels[scored.pairs.left] == labels[scored.pairs.right]
    best = np.zeros((2, len(labels)))
    for end in (scored.pairs.left, scored.pairs.right):
        np.maximum.at(best, (inside.astype(np.intp), end), scored.probability)
    rival, own = best
    return np.where(own > 0, own / np.maximum(own + rival, 1), 1 - rival)
