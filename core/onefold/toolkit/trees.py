"""Decision trees as flat arrays, and their scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, offsets_of
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.kernel import kernel

_BLOCK = 8192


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
    def joined(cls, width: int, trees: Sequence[Trees]) -> Self:
        trees = [cls.blank(width, 1).first(0), *trees]
        starts = offsets_of(np.array([len(tree.child) for tree in trees])).astype(np.int32)
        roots, child, *others = map(np.concatenate, zip(*map(_arrays, trees), strict=True))
        roots += np.repeat(starts[:-1], [len(tree.roots) for tree in trees])
        child += np.repeat(starts[:-1], np.diff(starts)) * (child > 0)
        return cls(width, roots, child, *others)

    def first(self, nodes: int) -> Trees:
        """A copy without the nodes from this one on."""
        arrays: list[Any] = [array[:nodes].copy() for array in _arrays(self)[1:]]
        return Trees(self.width, self.roots[self.roots < nodes], *arrays)

    def total(self, values: Floats) -> Floats:
        """The sum of the trees' answers for each row. Column-major values need no copy."""
        require(values.shape[1:] == (self.width,), "the trees were grown on other columns")
        totals = np.zeros(len(values))
        _descend(*_arrays(self), np.ascontiguousarray(values.T, np.float32), totals)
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
def _part(column: Floats, cut: float, unknown_high: bool, rows: Ints, parted: Ints) -> int:
    """Write the low rows from the front and the high ones from the back, and count the low.

    No step is a branch to mispredict. Indices are unsigned so that numba adds no test of sign.
    """
    one, low, high = np.uint64(1), np.uint64(0), np.uint64(len(rows) - 1)
    for row in rows:
        x = column[row]
        is_high = np.uint64(not x <= cut if unknown_high else x > cut)
        parted[low] = parted[high] = row
        low, high = low + one - is_high, high - is_high
    return int(np.int64(low))


@kernel
def _descend(
    roots: Ints,
    child: Ints,
    feature: Ints,
    threshold: Floats,
    unknown_high: Flags,
    value: Floats,
    columns: Floats,
    totals: Floats,
) -> None:
    """Pour a block of rows through each tree, a node at a time, in O(rows * trees * depth).

    A node's rows are one range of a buffer, and its children's are that range of the other.
    """
    buffers = np.empty((2, _BLOCK), np.uint16)
    # Waiting nodes have disjoint rows, so there are never more of them than rows.
    waiting = np.empty((_BLOCK + 1, 4), np.int64)
    for first in range(0, len(totals), _BLOCK):
        sums = totals[first : first + _BLOCK]
        for root in roots:
            for row in range(len(sums)):
                buffers[0, row] = row
            count = _push(waiting, 0, root, 0, len(sums), 0)
            while count:
                count -= 1
                node, start, end = waiting[count, 0], waiting[count, 1], waiting[count, 2]
                side = waiting[count, 3]
                rows, low, answer = buffers[side, start:end], child[node], value[node]
                if low:
                    column, parted = columns[feature[node], first:], buffers[1 - side, start:end]
                    middle = start + _part(
                        column, threshold[node], unknown_high[node], rows, parted
                    )
                    count = _push(waiting, count, low, start, middle, 1 - side)
                    count = _push(waiting, count, low + 1, middle, end, 1 - side)
                elif answer:
                    for row in rows:
                        sums[row] += answer


@kernel
def _push(waiting: Ints, count: int, node: int, start: int, end: int, side: int) -> int:
    """Put a node on the stack, unless no row reaches it."""
    waiting[count, 0], waiting[count, 1] = node, start
    waiting[count, 2], waiting[count, 3] = end, side
    return count + (start < end)
