"""Gives each record one partner at most."""

import numpy as np
from pydantic import Field

from onefold.plugin.data import Clusters, Evidence, ScoredPairs
from onefold.plugin.stages import Clusterer, StageOptions
from onefold.toolkit.arrays import Floats
from onefold.toolkit.matching import greedy_matching

# A pair below this probability is never output, even if its objects have no better one.
_HOPELESS = 0.01


class OneToOne(Clusterer):
    """Takes the likeliest pairs first, and stops where the expected F1 is highest."""

    class Options(StageOptions):
        min_probability: float | None = Field(
            None, ge=0, le=1, description="Stop at this probability instead."
        )

    def link(self, evidence: Evidence) -> ScoredPairs:
        scored = evidence.scored
        links = scored[greedy_matching(scored.pairs, scored.probability, len(evidence.records))]
        floor = self.options.min_probability
        if floor is None:
            floor = _best_floor(links.probability, float(scored.probability.sum()))
        return links[links.probability >= floor]

    def cluster(self, evidence: Evidence) -> Clusters:
        links, scored = self.link(evidence), evidence.scored
        labels = np.arange(len(evidence.records))
        labels[links.pairs.right] = links.pairs.left
        confidence = 1 - scored.pairs.highest(scored.probability, len(labels))
        confidence[links.pairs.left] = confidence[links.pairs.right] = links.probability
        return Clusters(labels, confidence)


def _best_floor(descending: Floats, true_pairs: float) -> float:
    if len(descending) == 0:
        return _HOPELESS
    f1 = 2 * np.cumsum(descending) / (np.arange(1, len(descending) + 1) + true_pairs)
    return max(float(descending[f1.argmax()]), _HOPELESS)
