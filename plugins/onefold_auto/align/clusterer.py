"""Gives each record one partner at most."""

import numpy as np
from pydantic import Field

from onefold.plugin.data import Clusters, Evidence, ScoredPairs
from onefold.plugin.stages import Clusterer, StageOptions
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.kernel import kernel

# Less likely than this, a pair is no use even where nothing better is to be had.
_HOPELESS = 0.01


class OneToOne(Clusterer):
    """Takes the likeliest pairs first, and stops where the expected F1 is highest."""

    class Options(StageOptions):
        min_probability: float | None = Field(
            None, ge=0, le=1, description="Stop at this probability instead."
        )

    def link(self, evidence: Evidence) -> ScoredPairs:
        scored = evidence.scored[np.argsort(-evidence.scored.probability, kind="stable")]
        links = scored[_first_come(scored.pairs.left, scored.pairs.right, len(evidence.records))]
        floor = self.options.min_probability
        if floor is None:
            floor = _best_floor(links.probability, float(scored.probability.sum()))
        return links[links.probability >= floor]

    def cluster(self, evidence: Evidence) -> Clusters:
        links, scored = self.link(evidence), evidence.scored
        labels, doubt = np.arange(len(evidence.records)), np.zeros(len(evidence.records))
        labels[links.pairs.right] = links.pairs.left
        for records in (scored.pairs.left, scored.pairs.right):
            np.maximum.at(doubt, records, scored.probability)
        confidence = 1 - doubt
        confidence[links.pairs.left] = confidence[links.pairs.right] = links.probability
        return Clusters(labels, confidence)


def _best_floor(descending: Floats, true_pairs: float) -> float:
    if len(descending) == 0:
        return _HOPELESS
    f1 = 2 * np.cumsum(descending) / (np.arange(1, len(descending) + 1) + true_pairs)
    return max(float(descending[f1.argmax()]), _HOPELESS)


@kernel
def _first_come(left: Ints, right: Ints, records: int) -> Flags:
    """The pairs whose two records no earlier pair took, in O(pairs)."""
    taken, chosen = np.zeros(records, np.bool_), np.zeros(len(left), np.bool_)
    for pair in range(len(left)):
        if not (taken[left[pair]] or taken[right[pair]]):
            chosen[pair] = taken[left[pair]] = taken[right[pair]] = True
    return chosen
