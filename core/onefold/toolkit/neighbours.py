"""Nearest neighbours among dense vectors, with no full matrix of distances."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints, offsets_of
from onefold.toolkit.kernel import kernel

# A tile of this many queries by this many targets stays in the processor's cache.
_TILE = 1024
_PROBES = 32
_SAMPLE_PER_CELL, _ROUNDS = 64, 5


def nearest(queries: Floats, targets: Floats, count: int) -> Ints:
    """Each query's `count` nearest targets by Euclidean distance, nearest first.

    Exact, in O(queries * targets * width) time. Of equally near targets, the earlier comes first.
    """
    best = _Best(len(queries), min(count, len(targets)))
    best.offer(queries, np.arange(len(queries)), targets, np.arange(len(targets)))
    return best.targets


@dataclass(frozen=True)
class InvertedFile(Stored):
    """An IVF index: targets in k-means cells, so that a query looks only at the nearest cells."""

    centres: Floats
    members: Ints
    offsets: Ints

    @classmethod
    def of(cls, targets: Floats, reach: int, seed: int) -> Self:
        """Cells that show each query about `reach` targets. With no more than that, it is exact."""
        count = 1 if len(targets) <= reach else -(-_PROBES * len(targets) // reach)
        centres = _centres(targets, count, seed)
        cell = nearest(targets, centres, 1)[:, 0]
        sizes = np.bincount(cell, minlength=len(centres))
        return cls(centres, np.argsort(cell, kind="stable"), offsets_of(sizes))

    def nearest(self, queries: Floats, targets: Floats, count: int) -> Ints:
        """As `nearest`, with -1 where a query's cells held too few targets."""
        best = _Best(len(queries), min(count, len(targets)))
        probed = nearest(queries, self.centres, _PROBES)
        for cell in np.unique(probed):
            members = self.members[self.offsets[cell] : self.offsets[cell + 1]]
            best.offer(queries, np.flatnonzero((probed == cell).any(axis=1)), targets, members)
        return best.targets


class _Best:
    def __init__(self, queries: int, count: int) -> None:
        self.scores = np.full((queries, count), -np.inf, np.float32)
        self.targets = np.full((queries, count), -1, np.int32)

    def offer(self, queries: Floats, askers: Ints, targets: Floats, members: Ints) -> None:
        for columns in _tiles(members):
            tile = targets[columns].astype(np.float32, copy=False)
            # The nearest target has the highest q.t - |t|^2 / 2.
            halves = np.einsum("ij,ij->i", tile, tile) / 2
            for rows in _tiles(askers):
                products = queries[rows].astype(np.float32, copy=False) @ tile.T
                _keep_best(products, halves, rows, columns, self.scores, self.targets)


def _tiles(numbers: Ints) -> Iterator[Ints]:
    return (numbers[start : start + _TILE] for start in range(0, len(numbers), _TILE))


@kernel
def _keep_best(
    products: Floats, halves: Floats, rows: Ints, columns: Ints, scores: Floats, targets: Ints
) -> None:
    """Insertion into each row's sorted list. Few scores beat the last, so it costs O(products)."""
    last = scores.shape[1] - 1
    for i in range(len(rows)):
        kept, names, row = scores[rows[i]], targets[rows[i]], products[i]
        floor = kept[last]
        for j in range(len(columns)):
            score = row[j] - halves[j]
            if score > floor:
                place = last
                while place > 0 and kept[place - 1] < score:
                    kept[place], names[place] = kept[place - 1], names[place - 1]
                    place -= 1
                kept[place], names[place] = score, columns[j]
                floor = kept[last]


def _centres(targets: Floats, count: int, seed: int) -> Floats:
    """A few rounds of Lloyd's algorithm on a sample."""
    sample = targets[
        np.random.default_rng(seed).permutation(len(targets))[: count * _SAMPLE_PER_CELL]
    ]
    centres = sample[:count]
    for _ in range(_ROUNDS):
        cell = nearest(sample, centres, 1)[:, 0]
        centres = np.stack([sample[cell == number].mean(axis=0) for number in np.unique(cell)])
    return centres
