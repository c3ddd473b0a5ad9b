"""Agglomerative clustering in rounds, with the matcher as the judge between groups."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from onefold.plugin.data import Clusters, Pairs, ScoredPairs
from onefold.toolkit.arrays import Flags, Floats, Ints, expand, offsets_of, run_starts
from onefold.toolkit.components import components
from onefold.toolkit.grouping import grouping
from onefold.toolkit.matching import greedy_matching

Judge = Callable[[Pairs, Ints], Floats]

_SURE = 0.99
_HOPELESS = 0.003
# A merge waits while either group has one this much likelier.
_PATIENCE = 0.02
# For a record's confidence, a rival group is judged again only above this probability.
_CLAIM = 0.1
_WITNESSES = 6
_LARGE = 16
_MOST_ROUNDS = 100
_JUDGED_AT_ONCE = 20_000


@dataclass(frozen=True)
class _Edges:
    """Between groups: the probability of being one entity, and the count of sure pairs."""

    ends: Pairs
    probability: Floats
    sure: Ints

    def __getitem__(self, chosen: Ints | Flags) -> _Edges:
        return _Edges(self.ends[chosen], self.probability[chosen], self.sure[chosen])


def merge(scored: ScoredPairs, sources: Ints, judge: Judge | None, threshold: float) -> Clusters:
    """Each round merges pairs of groups, so a cluster of n records takes about log n rounds.

    `sources` has a bit mask for each record, and groups that share a bit never merge.
    """
    size, sources = len(sources), sources.copy()
    edges = _Edges(scored.pairs, scored.probability, (scored.probability >= _SURE).astype(int))
    labels, joined = np.arange(size, dtype=np.int32), np.full(size, np.nan)
    for _ in range(_MOST_ROUNDS):
        edges = edges[sources[edges.ends.left] & sources[edges.ends.right] == 0]
        merges = _next_merges(edges, labels, sources, threshold)
        if not len(merges.ends):
            break
        ends = merges.ends
        # A group takes its lowest record's number, so a record is an end when it first merges.
        for end in (ends.left, ends.right):
            joined[end] = np.where(np.isnan(joined[end]), merges.probability, joined[end])
        group = components(ends.left, ends.right, size)
        renamed = np.flatnonzero(run_starts(np.maximum.accumulate(group))).astype(np.int32)[group]
        kept, labels = renamed[ends.left], renamed[labels]
        np.bitwise_or.at(sources, kept, sources[ends.left] | sources[ends.right])
        ends = Pairs.of(renamed[edges.ends.left], renamed[edges.ends.right])
        edges = _rejudged(_Edges(ends, edges.probability, edges.sure), kept, labels, judge)
    return Clusters(labels, _confidence(labels, joined, scored, edges, judge))


def _next_merges(edges: _Edges, labels: Ints, sources: Ints, threshold: float) -> _Edges:
    size = len(labels)
    likely = edges[edges.probability >= threshold]
    best = likely.ends.highest(likely.probability, size)
    rival = np.maximum(best[likely.ends.left], best[likely.ends.right])
    sizes = np.bincount(labels, minlength=size)
    # One merge a round would take a large group as many rounds as it has stragglers. So it takes
    # at once all the small groups that like it best, and a stand-in for it meets each of them.
    left, right = likely.ends.left, likely.ends.right
    small = np.where(sizes[left] < sizes[right], left, right)
    larger = np.maximum(sizes[left], sizes[right])
    absorbed = (larger >= _LARGE) & (larger >= 2 * sizes[small]) & (sources[small] == 0)
    absorbed &= likely.probability >= best[small] - _PATIENCE
    chosen = np.flatnonzero(absorbed | (likely.probability >= rival - _PATIENCE))
    stand_ins = size + np.arange(len(small))
    ends = Pairs(small, np.where(absorbed, stand_ins, left + right - small).astype(np.int32))[
        chosen
    ]
    return likely[chosen[greedy_matching(ends, likely.probability[chosen], size + len(small))]]


def _rejudged(edges: _Edges, grown: Ints, labels: Ints, judge: Judge | None) -> _Edges:
    """One edge for each two groups, with those of the grown groups scored anew."""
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
    # Groups are not judged again if every pair between them is sure.
    unsure = np.flatnonzero(sure < sizes[ends.left] * sizes[ends.right])
    for start in range(0, len(unsure), _JUDGED_AT_ONCE):
        if judge is not None:
            batch = unsure[start : start + _JUDGED_AT_ONCE]
            probability[batch] = judge(*_witnesses(ends[batch], labels))
    fresh = _Edges(ends, probability, sure)[probability > _HOPELESS]
    return _Edges(
        Pairs.joined([kept.ends, fresh.ends]),
        np.append(kept.probability, fresh.probability),
        np.append(kept.sure, fresh.sure),
    )


def _witnesses(ends: Pairs, labels: Ints) -> tuple[Pairs, Ints]:
    """For each two groups, the pairs between a few members of each, and where each run starts."""
    by_group, starts, sizes = _members(labels, np.append(ends.left, ends.right))
    # A small group is compared with more of a large one's members, for the same number of pairs.
    right = np.minimum(sizes[ends.right], _WITNESSES**2 // np.minimum(sizes[ends.left], _WITNESSES))
    left = np.minimum(sizes[ends.left], _WITNESSES**2 // right)
    edge, place = expand(left * right)
    one = by_group[starts[ends.left[edge]] + place // right[edge]]
    other = by_group[starts[ends.right[edge]] + place % right[edge]]
    return Pairs.of(one, other), offsets_of(left * right)


def _members(labels: Ints, groups: Ints) -> tuple[Ints, Ints, Ints]:
    """The records of these groups in turn and, by label, each group's start and size."""
    involved = np.zeros(len(labels), bool)
    involved[groups] = True
    members = np.flatnonzero(involved[labels])
    sizes = np.bincount(labels[members])
    return members[grouping(labels[members])], offsets_of(sizes), sizes


def _confidence(
    labels: Ints, joined: Floats, scored: ScoredPairs, edges: _Edges, judge: Judge | None
) -> Floats:
    """A member's is the probability that it joined with, shared with any rival's.

    A lone record's is the probability that its nearest group is another entity.
    """
    outside = scored[labels[scored.pairs.left] != labels[scored.pairs.right]]
    rival = outside.pairs.highest(outside.probability, len(labels))
    claimed = np.flatnonzero((rival > _CLAIM) & ~np.isnan(joined))
    if judge is not None and len(claimed):
        pairs, offsets = _claims(claimed, rival, outside, labels)
        weakest = np.minimum.reduceat(judge(pairs, np.arange(len(pairs) + 1)), offsets[:-1])
        rival[claimed] = np.minimum(rival[claimed], weakest)
    nearest = edges.ends.highest(edges.probability, len(labels))
    return np.where(np.isnan(joined), 1 - nearest, joined * joined / (joined + rival))


def _claims(claimed: Ints, rival: Floats, outside: ScoredPairs, labels: Ints) -> tuple[Pairs, Ints]:
    """Each claimed record beside a few of its rival's whole group. One vague member fits many
    records, and casts no doubt on those that the rest of its group rules out."""
    group, ends = np.zeros_like(labels), (outside.pairs.left, outside.pairs.right)
    for own, other in (ends, ends[::-1]):
        best = outside.probability == rival[own]
        group[own[best]] = labels[other[best]]
    group = group[claimed]
    members, starts, sizes = _members(labels, group)
    counts = np.minimum(sizes[group], _WITNESSES)
    run, place = expand(counts)
    return Pairs.of(claimed[run], members[starts[group[run]] + place]), offsets_of(counts)
