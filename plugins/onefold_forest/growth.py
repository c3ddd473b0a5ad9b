"""Grows one decision tree by information gain or gain ratio."""

from dataclasses import dataclass

import numpy as np

from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.kernel import kernel
from onefold.toolkit.trees import Trees

# Unknown values sort below all others, so they always take a split's low side.
_UNKNOWN = -1e30


class Examples:
    """Labelled rows, sorted by each column once for all the trees."""

    def __init__(self, values: Floats, matches: Flags) -> None:
        self.columns = np.nan_to_num(np.ascontiguousarray(values.T, np.float32), nan=_UNKNOWN)
        self.matches = matches
        self.orders = np.argsort(self.columns, axis=1, kind="stable").astype(np.uint32)
        counts = np.arange(len(matches) + 1.0)
        self.n_log_n: Floats = counts * np.log2(np.maximum(counts, 1))


@dataclass(frozen=True)
class Rule:
    """A split must reach `least` in the criterion. The guard applies to the `guarded` columns."""

    by_ratio: bool
    least: float
    guarded: Flags


def grow(examples: Examples, copies: Ints, features: Ints, rule: Rule) -> Trees:
    """A tree on some columns, from `copies` of each row: at most as many in all as there are rows.

    Its leaves give 1 where most of their rows match.
    """
    orders = examples.orders[features]
    orders = orders[(copies > 0)[orders]].reshape(len(features), -1)
    tallies = np.stack([copies, copies * examples.matches], axis=1).astype(np.uint32)
    tree = Trees.blank(len(examples.columns), 2 * orders.shape[1] + 1)
    nodes = _grow(
        examples.columns[features],
        orders,
        tallies,
        examples.n_log_n,
        rule.by_ratio,
        float(rule.least),
        rule.guarded[features],
        tree.child,
        tree.feature,
        tree.threshold,
        tree.value,
    )
    tree.feature[:] = features[tree.feature]
    return tree.first(nodes)


@kernel
def _best_cut(
    column: Floats,
    order: Ints,
    tallies: Ints,
    count: int,
    matches: int,
    n_log_n: Floats,
    by_ratio: bool,
    guarded: bool,
) -> tuple[float, int]:
    """The criterion of the best split that the guard allows, and the rows on its low side.

    `n_log_n[n]` is n log2 n, so that n rows have n log n - a log a - b log b bits of entropy.
    """
    before = n_log_n[count] - n_log_n[matches] - n_log_n[count - matches]
    best, cut, low, low_matches = -1.0, 0, 0, 0
    for place in range(1, len(order)):
        row = order[place - 1]
        low += tallies[row, 0]
        low_matches += tallies[row, 1]
        high, high_matches = count - low, matches - low_matches
        if column[row] == column[order[place]]:
            continue
        if guarded and (low_matches == low or high_matches == 0):
            continue
        sides = n_log_n[low] + n_log_n[high]
        after = sides - n_log_n[low_matches] - n_log_n[low - low_matches]
        after -= n_log_n[high_matches] + n_log_n[high - high_matches]
        merit = max(before - after, 0.0) / (n_log_n[count] - sides if by_ratio else count)
        if merit > best:
            best, cut = merit, place
    return best, cut


@kernel
def _partition(order: Ints, is_low: Flags, spare: Ints) -> None:
    """Move the low rows to the front, and keep the order within each side."""
    low = high = 0
    for place in range(len(order)):
        row = order[place]
        order[low] = spare[high] = row
        low += is_low[row]
        high += not is_low[row]
    for place in range(high):
        order[low + place] = spare[place]


@kernel
def _grow(
    columns: Floats,
    orders: Ints,
    tallies: Ints,
    n_log_n: Floats,
    by_ratio: bool,
    least: float,
    guarded: Flags,
    child: Ints,
    feature: Ints,
    threshold: Floats,
    value: Floats,
) -> int:
    """Split depth first at midpoints, in O(rows * columns * depth), and count the nodes.

    A node's rows are one range of every column's order, so no node sorts.
    """
    is_low, spare = np.empty(len(tallies), np.bool_), np.empty(len(tallies), np.uint32)
    waiting, nodes = [(0, 0, orders.shape[1])], 1
    while waiting:
        node, start, end = waiting.pop()
        count = matches = 0
        for row in orders[0, start:end]:
            count, matches = count + tallies[row, 0], matches + tallies[row, 1]
        value[node] = 2 * matches > count
        best, chosen, middle = -1.0, 0, 0
        for i in range(len(orders) if 0 < matches < count else 0):
            merit, cut = _best_cut(
                columns[i],
                orders[i, start:end],
                tallies,
                count,
                matches,
                n_log_n,
                by_ratio,
                guarded[i],
            )
            if merit > best:
                best, chosen, middle = merit, i, start + cut
        if best < least:
            continue
        below = columns[chosen, orders[chosen, middle - 1]]
        above = columns[chosen, orders[chosen, middle]]
        # The midpoint of neighbouring floats may round up to the higher one.
        midpoint = np.float32(below / 2 + above / 2)
        child[node], feature[node] = nodes, chosen
        threshold[node] = midpoint if midpoint < above else below
        for place in range(start, end):
            is_low[orders[chosen, place]] = place < middle
        for i in range(len(orders)):
            if i != chosen:
                _partition(orders[i, start:end], is_low, spare)
        waiting.append((nodes, start, middle))
        waiting.append((nodes + 1, middle, end))
        nodes += 2
    return nodes
