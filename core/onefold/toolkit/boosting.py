"""Gradient-boosted trees for two classes, on histograms of the columns. NaN is unknown."""

from dataclasses import dataclass

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, sigmoid
from onefold.toolkit.checks import require
from onefold.toolkit.kernel import kernel
from onefold.toolkit.trees import Trees

# Bin 0 holds the unknown values.
_BINS = 64


@dataclass(frozen=True)
class Boosted(Stored):
    trees: Trees
    bias: float

    def log_odds(self, values: Floats) -> Floats:
        """If the fit had an `offset`, these are to be added to the rows' own."""
        return self.bias + self.trees.total(values)

    def predict(self, values: Floats) -> Floats:
        return sigmoid(self.log_odds(values))

    def validate(self) -> None:
        require(isinstance(self.trees, Trees) and np.isfinite(self.bias), "the trees are missing")


@dataclass(frozen=True)
class Boosting:
    """Newton boosting of the logistic loss, in O(rounds * rows * columns * depth).

    Each tree sees the shares `rows` and `columns` of the data. `ridge` shrinks the leaves, and
    `least` is the smallest sum of p(1 - p) in one.
    """

    rounds: int = 200
    rate: float = 0.1
    depth: int = 5
    rows: float = 0.8
    columns: float = 0.5
    ridge: float = 1.0
    least: float = 0.5

    def fit(
        self,
        values: Floats,
        labels: Ints | Flags | Floats,
        weights: Floats | None = None,
        *,
        offset: Floats | None = None,
        seed: int = 0,
    ) -> Boosted:
        """Learn a label from 0 to 1 for each row, or corrections to the log odds `offset`."""
        values, (count, width) = np.asfortranarray(values, np.float32), values.shape
        weights = np.ones(count) if weights is None else weights
        odds = (weights @ labels + 0.5) / (weights @ (1.0 - labels) + 0.5)
        bias = float(np.log(odds)) if offset is None else 0.0
        scores = np.full(count, bias) + (0 if offset is None else offset)
        bins, edges = _binned(values)
        random, trees = np.random.default_rng(seed), []
        for _ in range(self.rounds):
            chance = sigmoid(scores)
            slopes = np.stack([labels - chance, chance * (1 - chance)], 1) * weights[:, None]
            rows = np.flatnonzero(random.random(count) < self.rows)
            columns = np.sort(random.permutation(width)[: int(np.ceil(self.columns * width))])
            trees.append(self._tree(bins, edges, slopes, rows, columns))
            scores += trees[-1].total(values)
        return Boosted(Trees.joined(width, trees), bias)

    def _tree(self, bins: Ints, edges: Floats, slopes: Floats, rows: Ints, columns: Ints) -> Trees:
        tree = Trees.blank(bins.shape[1], 2 << self.depth)
        shape = (tree.child, tree.feature, tree.threshold, tree.unknown_high, tree.value)
        ridge, least, columns = float(self.ridge), float(self.least), columns.astype(np.uint32)
        nodes = _grow(bins, edges, slopes, rows, columns, self.depth, ridge, least, *shape)
        tree.value[:] *= self.rate
        return tree.first(nodes)


def _binned(values: Floats) -> tuple[Ints, Floats]:
    """Each value's bin, and for each column the upper edge of each bin."""
    bins = np.zeros(values.shape, np.uint8)
    top = np.finfo(np.float32).max
    edges = np.full((values.shape[1], _BINS), top, np.float32)
    for number, column in enumerate(values.T):
        known = ~np.isnan(column)
        sample = np.sort(column[known][:: max(len(column) // 50_000, 1)]).clip(-top, top)
        levels = np.unique(sample).astype(np.float64)
        cuts = (levels[1:] + levels[:-1]) / 2
        if len(cuts) > _BINS - 2:
            # Half by rank and half by value, since the matches are a thin upper tail.
            marks = np.linspace(0, 1, _BINS // 2 + 1)[1:-1]
            wanted = [sample[(marks * len(sample)).astype(int)], levels[0] + marks * np.ptp(levels)]
            cuts = np.unique(cuts[np.searchsorted(cuts[:-1], np.concatenate(wanted))])
        edges[number, 1 : len(cuts) + 1] = cuts
        bins[known, number] = np.searchsorted(edges[number, 1:-1], column[known]) + 1
    return bins, edges


@kernel
def _tally(bins: Ints, slopes: Floats, rows: Ints, columns: Ints, sums: Floats) -> None:
    """The sums of both slopes in each bin of each column."""
    sums.fill(0.0)
    for row in rows:
        first, second, binned = slopes[row, 0], slopes[row, 1], bins[row]
        for place in range(len(columns)):
            sums[place, binned[columns[place]], 0] += first
            sums[place, binned[columns[place]], 1] += second


@kernel
def _best_split(
    sums: Floats, first: float, second: float, ridge: float, least: float
) -> tuple[int, int, bool]:
    """The column's place (-1 for no split), the last low bin, and whether unknowns go high."""
    best, found = first * first / (second + ridge) + 1e-6, (-1, 0, False)
    for place in range(len(sums)):
        for high in range(2 if sums[place, 0, 1] > 1e-12 else 1):
            low, mass = (0.0, 0.0) if high else (sums[place, 0, 0], sums[place, 0, 1])
            for last in range(1, _BINS):
                low += sums[place, last, 0]
                mass += sums[place, last, 1]
                if second - mass < least:
                    break
                gain = low * low / (mass + ridge) + (first - low) ** 2 / (second - mass + ridge)
                if mass >= least and gain > best:
                    best, found = gain, (place, last, high == 1)
    return found


@kernel
def _grow(
    bins: Ints,
    edges: Floats,
    slopes: Floats,
    rows: Ints,
    columns: Ints,
    depth: int,
    ridge: float,
    least: float,
    child: Ints,
    feature: Ints,
    threshold: Floats,
    unknown_high: Flags,
    value: Floats,
) -> int:
    """Grow one tree depth first, and count its nodes.

    Only the smaller child is tallied; the larger one's sums are its parent's minus those.
    """
    sums = np.empty((depth + 2, len(columns), _BINS, 2))
    _tally(bins, slopes, rows, columns, sums[0])
    waiting, nodes = [(0, 0, len(rows), 0)], 1
    while waiting:
        node, start, end, level = waiting.pop()
        own, spare = sums[len(waiting)], sums[len(waiting) + 1]
        first = second = 0.0
        for last in range(_BINS):
            first, second = first + own[0, last, 0], second + own[0, last, 1]
        value[node] = first / (second + ridge)
        if level == depth:
            continue
        place, last, high = _best_split(own, first, second, ridge, least)
        if place < 0:
            continue
        column, middle = columns[place], start
        for i in range(start, end):
            binned = bins[rows[i], column]
            if binned <= last and not (high and binned == 0):
                rows[i], rows[middle] = rows[middle], rows[i]
                middle += 1
        child[node], feature[node] = nodes, column
        threshold[node], unknown_high[node] = edges[column, last], high
        large, small = (nodes, start, middle, level + 1), (nodes + 1, middle, end, level + 1)
        if middle - start < end - middle:
            large, small = small, large
        _tally(bins, slopes, rows[small[1] : small[2]], columns, spare)
        whole, part = own.reshape(-1), spare.reshape(-1)
        for i in range(len(whole)):
            whole[i] -= part[i]
        waiting.append(large)
        waiting.append(small)
        nodes += 2
    return nodes
