"""Clusters without chaining, and links under competition."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Clusters, Evidence, Pairs, ScoredPairs, single_partners
from onefold.plugin.stages import Clusterer, StageOptions
from onefold.toolkit.arrays import Flags, Floats, Ints, expand, offsets_of, run_starts
from onefold.toolkit.kernel import kernel
from onefold_auto.competition import compete

_SURE = 0.99
# A merge waits while either group has one this much likelier.
_PATIENCE = 0.02
_HOPELESS = 1e-4
_WITNESSES = 6
_MOST_ROUNDS = 100


@dataclass(frozen=True)
class _Edges:
    """Between groups: the probability of being one entity, and the count of sure pairs."""

    ends: Pairs
    probability: Floats
    sure: Ints

    def __getitem__(self, chosen: Ints | Flags) -> "_Edges":
        return _Edges(self.ends[chosen], self.probability[chosen], self.sure[chosen])


class ClusterAware(Clusterer):
    """Merges the likeliest groups first, and asks the matcher again about each merged group.

    So two groups join on all their members' evidence, and never on one pair's.
    """

    class Options(StageOptions):
        threshold: float = Option(
            0.5, gt=0, lt=1, description="The probability that a match needs."
        )

    def cluster(self, evidence: Evidence) -> Clusters:
        scored, size = evidence.scored, len(evidence.records)
        edges = _Edges(scored.pairs, scored.probability, (scored.probability >= _SURE).astype(int))
        labels, joined = np.arange(size, dtype=np.int32), np.full(size, np.nan)
        active = np.flatnonzero(
            np.bincount(np.append(edges.ends.left, edges.ends.right), minlength=size)
        )
        for _ in range(_MOST_ROUNDS):
            merges = _next_merges(edges, size, self.options.threshold)
            if not len(merges.ends):
                break
            # A group takes its lowest record's number, so a record is an end when it first merges.
            for end in (merges.ends.left, merges.ends.right):
                joined[end] = np.where(np.isnan(joined[end]), merges.probability, joined[end])
            renamed = np.arange(size, dtype=np.int32)
            renamed[merges.ends.right] = merges.ends.left
            labels[active] = renamed[labels[active]]
            edges = _rejudged(edges, renamed, merges.ends.left, labels, evidence.judge)
        return Clusters(labels, _confidence(labels, joined, scored, edges))

    def link(self, evidence: Evidence) -> ScoredPairs:
        scored = evidence.scored
        contested = ScoredPairs(scored.pairs, compete(scored, evidence.cardinality))
        one_left, one_right = single_partners(evidence.cardinality)
        if not (one_left or one_right):
            return contested[contested.probability >= self.options.threshold]
        # Rivals may split a sure link between them, and still one of them has to get it.
        likely = contested[
            (scored.probability >= self.options.threshold)
            | (contested.probability >= self.options.threshold)
        ]
        size, own = len(evidence.records), len(evidence.records) + np.arange(len(likely))
        ends = Pairs.of(
            likely.pairs.left if one_right else own, likely.pairs.right if one_left else own
        )
        return likely[_greedy_matching(ends, likely.probability, size + len(likely))]


def _next_merges(edges: _Edges, size: int, threshold: float) -> _Edges:
    likely = edges[edges.probability >= threshold]
    best = _highest(likely.ends, likely.probability, size)
    rival = np.maximum(best[likely.ends.left], best[likely.ends.right])
    ready = likely[likely.probability >= rival - _PATIENCE]
    return ready[_greedy_matching(ready.ends, ready.probability, size)]


def _highest(pairs: Pairs, probability: Floats, size: int) -> Floats:
    highest = np.zeros(size)
    for end in (pairs.left, pairs.right):
        np.maximum.at(highest, end, probability)
    return highest


def _greedy_matching(ends: Pairs, probability: Floats, size: int) -> Ints:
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


def _rejudged(
    edges: _Edges,
    renamed: Ints,
    grown: Ints,
    labels: Ints,
    judge: Callable[[Pairs, Ints], Floats] | None,
) -> _Edges:
    """The edges between the groups after some merges, with those of grown groups scored anew."""
    edges = _Edges(
        Pairs.of(renamed[edges.ends.left], renamed[edges.ends.right]), edges.probability, edges.sure
    )
    changed = np.zeros(len(labels), bool)
    changed[grown] = True
    touched = changed[edges.ends.left] | changed[edges.ends.right]
    kept, moved = edges[~touched], edges[touched & (edges.ends.left != edges.ends.right)]
    if not len(moved.ends):
        return kept
    moved = moved[np.argsort(moved.ends.packed())]
    starts = np.flatnonzero(run_starts(moved.ends.packed()))
    ends, sure = moved.ends[starts], np.add.reduceat(moved.sure, starts)
    probability = np.minimum.reduceat(moved.probability, starts)
    sizes = np.bincount(labels)
    # Groups whose every pair is sure need no second opinion.
    unsure = np.flatnonzero(sure < sizes[ends.left] * sizes[ends.right])
    if judge is not None and len(unsure):
        probability[unsure] = judge(*_witnesses(ends[unsure], labels))
    fresh = _Edges(ends, probability, sure)[probability > _HOPELESS]
    return _Edges(
        Pairs.joined([kept.ends, fresh.ends]),
        np.append(kept.probability, fresh.probability),
        np.append(kept.sure, fresh.sure),
    )


def _witnesses(ends: Pairs, labels: Ints) -> tuple[Pairs, Ints]:
    """For each two groups, the pairs between a few members of each, and where each run starts."""
    involved = np.zeros(len(labels), bool)
    involved[ends.left] = involved[ends.right] = True
    members = np.flatnonzero(involved[labels])
    entries = np.sort(labels[members].astype(np.int64) << 32 | members)
    sizes = np.bincount(labels[members])
    starts = offsets_of(sizes)
    left, right = sizes[ends.left], sizes[ends.right]
    # A small group meets more of a large one.
    right = np.minimum(right, _WITNESSES**2 // np.minimum(left, _WITNESSES))
    left = np.minimum(left, _WITNESSES**2 // right)
    edge, place = expand(left * right)
    one = entries[starts[ends.left[edge]] + place // right[edge]]
    other = entries[starts[ends.right[edge]] + place % right[edge]]
    return Pairs.of(one.astype(np.int32), other.astype(np.int32)), offsets_of(left * right)


def _confidence(labels: Ints, joined: Floats, scored: ScoredPairs, edges: _Edges) -> Floats:
    """A member's is the probability that it joined with, shared with any rival group's.

    A lone record's is the probability that its nearest group is another entity.
    """
    outside = scored[labels[scored.pairs.left] != labels[scored.pairs.right]]
    rival = _highest(outside.pairs, outside.probability, len(labels))
    nearest = _highest(edges.ends, edges.probability, len(labels))
    return np.where(np.isnan(joined), 1 - nearest, joined * joined / (joined + rival))
