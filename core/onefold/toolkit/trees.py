"""Decision trees as flat arrays, and their scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, offsets_of
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.kernel import kernel

_BLOCK = 512


@dataclass(frozen=True)
class Trees(Stored):
    """Trees over `width` columns, each starting at one of the `roots`.

    A node with `child` 0 is a leaf and gives its `value`. Any other sends a row to `child`, or to
    `child + 1` if its `feature` is above `threshold`, or is NaN and the node is `unknown_high`.
    """

    width: int
    roots: Ints
    child: Ints
    feature: Ints
    threshold: Floats
    unknown_high: Flags
    value: Floats

    @classmethod
    def blank(cls, width: int, nodes: int) -> Self:
        """One tree with room for some nodes, for a kernel to fill."""
        types: tuple[Any, ...] = (np.int32, np.int32, np.float32, np.bool_, np.float32)
        return cls(width, np.zeros(1, np.int32), *(np.zeros(nodes, dtype) for dtype in types))

    @classmethod
    def joined(cls, width: int, trees: Sequence["Trees"]) -> Self:
        trees = [cls.blank(width, 1).first(0), *trees]
        starts = offsets_of(np.array([len(tree.child) for tree in trees])).astype(np.int32)
        roots, child, *others = map(np.concatenate, zip(*map(_arrays, trees), strict=True))
        roots += np.repeat(starts[:-1], [len(tree.roots) for tree in trees])
        child += np.repeat(starts[:-1], np.diff(starts)) * (child > 0)
        return cls(width, roots, child, *others)

    def first(self, nodes: int) -> "Trees":
        """A copy without the nodes from this one on."""
        arrays: list[Any] = [array[:nodes].copy() for array in _arrays(self)[1:]]
        return Trees(self.width, self.roots[self.roots < nodes], *arrays)

    def total(self, values: Floats) -> Floats:
        """The sum of the trees' answers for each row."""
        require(values.shape[1:] == (self.width,), "the trees were grown on other columns")
        totals = np.zeros(len(values))
        _descend(*_arrays(self), np.ascontiguousarray(values, np.float32), totals)
        return totals

    def validate(self) -> None:
        nodes = len(self.child)
        require(isinstance(self.width, int), "the trees have no width")
        require_array(self.roots, np.int32, (None,), (0, nodes - 1))
        require_array(self.child, np.int32, (nodes,), (0, max(nodes - 2, 0)))
        require_array(self.feature, np.int32, (nodes,), (0, self.width - 1))
        require_array(self.threshold, np.float32, (nodes,))
        require_array(self.unknown_high, np.bool_, (nodes,))
        require_array(self.value, np.float32, (nodes,))
        inner = np.flatnonzero(self.child)
        reached = np.concatenate([self.roots, self.child[inner], self.child[inner] + 1])
        require((np.bincount(reached) <= 1).all(), "a tree has a loop")


def _arrays(trees: Trees) -> tuple[Ints, Ints, Ints, Floats, Flags, Floats]:
    return trees.roots, trees.child, trees.feature, trees.threshold, trees.unknown_high, trees.value


@kernel
def _descend(
    roots: Ints,
    child: Ints,
    feature: Ints,
    threshold: Floats,
    unknown_high: Flags,
    value: Floats,
    values: Floats,
    totals: Floats,
) -> None:
    """Move a block of rows down each tree a level at a time, in O(rows * trees * depth).

    The steps of different rows overlap in the processor, and none is a branch to mispredict.
    Indices are unsigned so that numba adds no test for negative ones.
    """
    rows, nodes = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    answers = np.empty(_BLOCK, np.float32)
    for start in range(0, len(values), _BLOCK):
        block, sums = values[start : start + _BLOCK], totals[start : start + _BLOCK]
        for root in roots:
            for row in range(len(block)):
                rows[row], nodes[row], answers[row] = row, root, value[root]
            moving = np.uint64(len(block) if child[root] else 0)
            while moving:
                still = np.uint64(0)
                for place in range(moving):
                    row, node = rows[place], nodes[place]
                    x = block[row, np.uint32(feature[node])]
                    high = (x > threshold[node]) | ((x != x) & unknown_high[node])
                    node = np.uint32(child[node] + high)
                    rows[still], nodes[still], answers[row] = row, node, value[node]
                    still += np.uint64(child[node] != 0)
                moving = still
            for row in range(len(block)):
                sums[row] += answers[row]
