"""Counts and mutual information over columns cut into equally full bins."""

import numpy as np

from onefold.toolkit.arrays import Floats, Ints

BINS = 8


def binned(values: Floats) -> Ints:
    """Each value's bin within its column. Equal values share a bin."""
    edges = np.sort(values, axis=0)[np.arange(1, BINS) * len(values) // BINS]
    bins = np.zeros(values.shape, np.int8)
    for edge in edges:
        bins += values >= edge
    return bins


def expected(tables: Floats) -> Floats:
    """What each contingency table, in the last two axes, would hold under independence."""
    margins = tables.sum(axis=-1, keepdims=True) * tables.sum(axis=-2, keepdims=True)
    counts: Floats = margins / tables.sum(axis=(-1, -2), keepdims=True)
    return counts


def mutual_information(tables: Floats) -> Floats:
    """In bits."""
    ratios = np.divide(tables, expected(tables), out=np.ones_like(tables), where=tables > 0)
    bits: Floats = (tables * np.log2(ratios)).sum(axis=(-1, -2)) / tables.sum(axis=(-1, -2))
    return bits
