"""Two-stage clustering: cores of unanimous pairs, then the edges around them."""

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Pairs, Records, ScoredPairs
from onefold.toolkit.arrays import Ints, offsets_of
from onefold.toolkit.components import components
from onefold.toolkit.kernel import kernel
from onefold_forest.graph import GraphClusterer

_MOST_ROUNDS = 50


class CoreEdge(GraphClusterer):
    """Closes sure pairs into cores, attaches other records, then merges well-linked clusters."""

    class Options(GraphClusterer.Options):
        core: float = Option(1.0, gt=0, le=1, description="The similarity of a sure pair.")
        join: float = Option(
            0.5, ge=0, le=1, description="The share of members that a joiner needs."
        )
        merge: float = Option(0.5, ge=0, le=1, description="The share of links that a merge needs.")

    def labels(self, edges: ScoredPairs, records: Records) -> Ints:
        sure, pairs, size = edges.probability >= self.options.core, edges.pairs, len(records)
        labels = components(pairs.left[sure], pairs.right[sure], size)
        # With two tables, only members on the other side can be a record's neighbours.
        sides = np.zeros(size, np.int32)
        sides[size if records.split is None else records.split :] = 1
        facing = sides if records.split is None else 1 - sides
        rest, share = pairs[~sure], float(self.options.join)
        graph, members = _adjacency(pairs, size), _counts(labels, sides)
        _attach(rest.left, rest.right, *graph, sides, facing, share, labels, members)
        return _merged(labels, sides, facing, pairs, self.options.merge)


def _counts(labels: Ints, sides: Ints) -> Ints:
    """By cluster and side."""
    return np.bincount(2 * labels + sides, minlength=2 * len(labels)).reshape(-1, 2)


def _adjacency(pairs: Pairs, size: int) -> tuple[Ints, Ints]:
    ends = np.concatenate([pairs.left, pairs.right])
    neighbours = np.concatenate([pairs.right, pairs.left])[np.argsort(ends, kind="stable")]
    return offsets_of(np.bincount(ends, minlength=size)), neighbours


def _merged(labels: Ints, sides: Ints, facing: Ints, pairs: Pairs, share: float) -> Ints:
    """Each round, clusters join the larger one that they are best linked to, if it stays put.

    Links are then counted again, so that a chain of small clusters cannot tie two large ones.
    """
    for _ in range(_MOST_ROUNDS):
        pairs = pairs[labels[pairs.left] != labels[pairs.right]]
        between = Pairs.of(labels[pairs.left], labels[pairs.right])
        _, first, links = np.unique(between.packed(), return_index=True, return_counts=True)
        ends, members, faced = between[first], _counts(labels, sides), _counts(labels, facing)
        linked = links / (members[ends.left] * faced[ends.right]).sum(axis=1)
        ends = ends[np.argsort(-linked, kind="stable")[: (linked >= share).sum()]]
        if not len(ends):
            break
        sizes = members.sum(axis=1)
        small = np.where(sizes[ends.left] < sizes[ends.right], ends.left, ends.right)
        movers, best = np.unique(small, return_index=True)
        targets = (ends.left + ends.right - small)[best]
        renamed = np.arange(len(labels), dtype=labels.dtype)
        renamed[movers] = np.where(np.isin(targets, movers), movers, targets)
        labels = renamed[labels]
    return labels


@kernel
def _attach(
    left: Ints,
    right: Ints,
    offsets: Ints,
    neighbours: Ints,
    sides: Ints,
    facing: Ints,
    share: float,
    labels: Ints,
    members: Ints,
) -> None:
    """Settle each unclustered record at its first edge, so that the cost is linear in the edges.

    It joins the other end's cluster if enough members are its neighbours, and else starts its own.
    """
    clustered = np.empty(len(labels), np.bool_)
    for record, label in enumerate(labels):
        clustered[record] = members[label, 0] + members[label, 1] > 1
    for edge in range(len(left)):
        host, guest = left[edge], right[edge]
        if clustered[guest]:
            host, guest = guest, host
        if clustered[guest]:
            continue
        friends = 0
        for neighbour in neighbours[offsets[guest] : offsets[guest + 1]]:
            friends += labels[neighbour] == labels[host]
        if friends >= share * members[labels[host], facing[guest]]:
            members[labels[guest], sides[guest]] -= 1
            members[labels[host], sides[guest]] += 1
            labels[guest] = labels[host]
        clustered[host] = clustered[guest] = True
