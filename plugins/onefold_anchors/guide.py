"""The guide: anchors ranked by three filters, and the stability of a subset against it."""

import numpy as np
from scipy.spatial.distance import cdist

from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold_anchors.information import BINS, binned, expected, mutual_information

# ReliefF looks at this many pairs of each class, and at so many neighbours of each.
_PROBES, _CROWD, _NEIGHBOURS = 200, 1000, 10


def guide_order(values: Floats, matches: Flags, owners: Ints, seed: int) -> Ints:
    """The anchors by their median rank, best first. `owners` gives each column's anchor."""
    tables = class_tables(values, matches)
    filters = chi_square(tables), mutual_information(tables), relief(values, matches, seed)
    ranks = [np.argsort(np.argsort(-np.bincount(owners, f), kind="stable")) for f in filters]
    return np.lexsort((np.sum(ranks, axis=0), np.median(ranks, axis=0)))


def kuncheva(one: Ints, other: Ints, count: int) -> float:
    """The extended Kuncheva index of two subsets of `count` items: 0 by chance, and 1 at most."""
    by_chance = len(one) * len(other) / count
    fewest, most = max(0, len(one) + len(other) - count), min(len(one), len(other))
    if fewest == most:
        return 0.0
    return (len(np.intersect1d(one, other)) - by_chance) / max(by_chance - fewest, most - by_chance)


def class_tables(values: Floats, matches: Flags) -> Floats:
    """For each column, the count of non-matches and of matches in each bin."""
    bins = binned(values)
    classes = bins[~matches], bins[matches]
    counts = [[(rows == number).sum(axis=0) for number in range(BINS)] for rows in classes]
    return np.array(counts, np.float64).transpose(2, 0, 1)


def chi_square(tables: Floats) -> Floats:
    usual = expected(tables)
    statistic: Floats = ((tables - usual) ** 2 / np.maximum(usual, 1e-12)).sum(axis=(1, 2))
    return statistic


def relief(values: Floats, matches: Flags, seed: int) -> Floats:
    """ReliefF: how much more a column differs from near misses than from near hits."""
    random, span = np.random.default_rng(seed), np.maximum(np.ptp(values, axis=0), 1e-12)
    classes = [
        values[random.permutation(np.flatnonzero(rows))[:_CROWD]] / span
        for rows in (matches, ~matches)
    ]
    scores = np.zeros(values.shape[1])
    for own, other in (classes, classes[::-1]):
        scores += _near_gaps(own[:_PROBES], other, 0) - _near_gaps(own[:_PROBES], own, 1)
    return scores / 2


def _near_gaps(probes: Floats, crowd: Floats, skip: int) -> Floats:
    near = np.argsort(cdist(probes, crowd, "cityblock"), axis=1, kind="stable")[
        :, skip : skip + _NEIGHBOURS
    ]
    gaps: Floats = np.abs(crowd[near] - probes[:, None]).mean(axis=(0, 1))
    return gaps
