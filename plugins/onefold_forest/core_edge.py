"""Two-stage clustering: cores of unanimous pairs, then the edges around them."""

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Pairs, Records, ScoredPairs
from onefold.toolkit.arrays import Ints, offsets_of
from onefold.toolkit.components import components
from onefold.toolkit.kernel import kernel
from onefold_forest.graph import GraphClusterer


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
        return _merged(labels, members, _counts(labels, facing), pairs, self.options.merge)


def _counts(labels: Ints, sides: Ints) -> Ints:
    """By cluster and side."""
    return np.bincount(2 * labels + sides, minlength=2 * len(labels)).reshape(-1, 2)


def _adjacency(pairs: Pairs, size: int) -> tuple[Ints, Ints]:
    ends = np.concatenate([pairs.left, pairs.right])
    neighbours = np.concatenate([pairs.right, pairs.left])[np.argsort(ends, kind="stable")]
    return offsets_of(np.bincount(ends, minlength=size)), neighbours


def _merged(labels: Ints, members: Ints, facing: Ints, pairs: Pairs, share: float) -> Ints:
    between = Pairs.of(labels[pairs.left], labels[pairs.right])
    _, first, links = np.unique(between.packed(), return_index=True, return_counts=True)
    ends = between[first]
    merges = ends[links >= share * (members[ends.left] * facing[ends.right]).sum(axis=1)]
    return components(merges.left, merges.right, len(labels))[labels]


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
