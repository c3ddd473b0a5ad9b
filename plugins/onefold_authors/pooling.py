"""Merges groups in rounds, from the surest down, and judges the merged groups afresh each time."""

from typing import cast

import numpy as np
from pydantic import Field as Option

from onefold.plugin.authorships import NamesakeEvidence
from onefold.plugin.data import Clusters, Evidence, Pairs
from onefold.plugin.stages import Clusterer, StageOptions
from onefold.toolkit.arrays import Floats, Ints, run_starts

_CERTAIN = 0.99999


class Pooling(Clusterer):
    """In each round a group joins its likeliest larger partner, if that is likely enough.

    A stray paper can so join one person, but never be the bridge between two.
    """

    class Options(StageOptions):
        threshold: float = Option(0.55, gt=0, lt=1, description="The last round's bar.")
        rounds: int = Option(8, ge=1, le=100, description="Rounds, as the bar falls from near 1.")

    needs = frozenset({"authorships", "pooled features", "probabilities"})
    gives = frozenset({"clusters"})

    def cluster(self, evidence: Evidence) -> Clusters:
        evidence = cast(NamesakeEvidence, evidence)
        constraints, scored = evidence.records.constraints, evidence.scored
        certain = scored.pairs[scored.probability > _CERTAIN]
        groups = constraints.unite(Pairs.joined([constraints.bound, certain]))
        confidence, pairs = np.ones(len(groups)), scored.pairs
        bars = np.linspace(1, self.options.threshold, self.options.rounds + 1)[1:]
        for bar in (*bars, bars[-1]):
            pairs = _between(pairs, groups, evidence)
            chooser, partner, probability = _choices(pairs, groups, evidence)
            taken = probability > bar
            united = constraints.unite(Pairs.of(chooser[taken], partner[taken]), groups)
            moved = united[chooser] == united[partner]
            pairs = pairs[~np.isin(pairs.packed(), Pairs.of(chooser, partner)[taken].packed())]
            sure = np.ones(len(groups))
            sure[chooser[moved]] = probability[moved]
            confidence, groups = np.minimum(confidence, sure[groups]), united
        chooser, _, probability = _choices(_between(pairs, groups, evidence), groups, evidence)
        sure = np.ones(len(groups))
        sure[chooser] = np.maximum(1 - probability, 0.5)
        return Clusters(groups, np.minimum(confidence, sure[groups]))


def _between(pairs: Pairs, groups: Ints, evidence: NamesakeEvidence) -> Pairs:
    """One pair for each two groups that some pair joins."""
    ends = Pairs.of(groups[pairs.left], groups[pairs.right])
    ends = ends[ends.left != ends.right].distinct()
    return ends[evidence.records.constraints.allow(ends)]


def _choices(pairs: Pairs, groups: Ints, evidence: NamesakeEvidence) -> tuple[Ints, Ints, Floats]:
    """Each group with a larger neighbour, the likeliest of those, and how likely; best first."""
    probability, sizes = evidence.rejudge(groups, pairs), np.bincount(groups)
    swapped = sizes[pairs.left] > sizes[pairs.right]
    small = np.where(swapped, pairs.right, pairs.left)
    large = np.where(swapped, pairs.left, pairs.right)
    order = np.lexsort((-probability, small))
    best = order[run_starts(small[order])]
    best = best[np.argsort(-probability[best], kind="stable")]
    return small[best], large[best], probability[best]
