"""The local graph around each pivot, many at a time."""

from dataclasses import dataclass

import numpy as np

from onefold.toolkit.arrays import Floats, Ints, run_starts
from onefold_gcn.embedding import Space


@dataclass(frozen=True)
class Graphs:
    """Local graphs laid end to end. Each node is a `record`, seen from the `pivot` of its graph.

    `edges[node]` are the nodes that it gathers from, or -1. `first_hop[graph]` are the nodes of
    the pivot's k1 neighbours in order, or -1. `to_pivot` and `along_edges` are similarities.
    """

    record: Ints
    pivot: Ints
    edges: Ints
    first_hop: Ints
    to_pivot: Floats
    along_edges: Floats


def local_graphs(space: Space, pivots: Ints, k2: int, u: int) -> Graphs:
    """A graph holds its pivot, the pivot's k1 neighbours, and k2 of each of theirs.

    A node's edges go to its u nearest neighbours in the whole set, where those are in the graph.
    """
    first = space.neighbours[pivots, : space.k1]
    second = np.where(first[:, :, None] < 0, -1, space.neighbours[first, :k2])
    members = np.column_stack([pivots, first, second.reshape(len(pivots), -1)])
    graphs = np.arange(len(pivots))[:, None]
    keys = np.sort((graphs << 32 | members)[members >= 0])
    keys = keys[run_starts(keys)]
    graph, record = keys >> 32, keys.astype(np.int32)
    edges = _nodes(keys, graph[:, None], space.neighbours[record, :u])
    distinct, place = np.unique(record, return_inverse=True)
    along = _described(space, distinct.repeat(u), space.neighbours[distinct, :u].clip(0).ravel())
    return Graphs(
        record,
        pivots[graph],
        edges,
        _nodes(keys, graphs, first),
        _described(space, pivots[graph], record),
        along.reshape(len(distinct), u, along.shape[1])[place],
    )


def _nodes(keys: Ints, graph: Ints, record: Ints) -> Ints:
    sought = graph << 32 | record
    place = np.searchsorted(keys, sought).clip(max=len(keys) - 1)
    return np.where((record >= 0) & (keys[place] == sought), place, -1)


def _described(space: Space, left: Ints, right: Ints) -> Floats:
    """Each similarity, its root, which shows up a small overlap, and whether it is known."""
    values = space.similarities(left, right)
    if space.rarity is not None:
        values[:, -1] /= 10
    filled = np.nan_to_num(values)
    described = np.column_stack([filled, np.sqrt(filled), ~np.isnan(values)])
    return described.astype(np.float32)
