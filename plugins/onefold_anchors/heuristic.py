"""What an ant expects of each anchor before trying it: distance, variance and MIC."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from onefold.toolkit.arrays import Floats
from onefold_anchors.information import BINS, binned, mutual_information

# The anchors against which each one's MIC is averaged.
_PEERS = 64


def appeal(distances: Sequence[Floats], mic_weight: float) -> Floats:
    """From each side's matrix of distances between the anchors. Every term runs from 0 to 1."""
    terms = []
    for side in distances:
        geometry = (_stretched(side.mean(axis=0)) + _stretched(side.var(axis=0))) / 2
        dependence = mic(side, side[:, :_PEERS])
        np.fill_diagonal(dependence, np.nan)
        shared = _stretched(np.nanmean(dependence, axis=1))
        terms.append((1 - mic_weight) * geometry + mic_weight * shared)
    # No anchor is ruled out.
    blended: Floats = 0.05 + np.mean(terms, axis=0)
    return blended


def mic(columns: Floats, others: Floats) -> Floats:
    """The maximal information coefficient of each column with each of the others.

    The maximum is over grids of 2, 4 or 8 equally full bins a side, with at most rows^0.6 cells.
    The full statistic also moves the grid's lines, so this is a lower bound on it.
    """
    one, other = (
        np.eye(BINS, dtype=np.float32)[binned(values)].reshape(len(values), -1)
        for values in (columns, others)
    )
    shape = columns.shape[1], others.shape[1]
    finest = (one.T @ other).reshape(shape[0], BINS, shape[1], BINS).transpose(0, 2, 1, 3)
    best = np.zeros(shape)
    for high, wide in product((2, 4, BINS), repeat=2):
        if high * wide <= max(len(columns) ** 0.6, 4):
            tables = finest.reshape(*shape, high, BINS // high, wide, BINS // wide).sum(axis=(3, 5))
            best = np.maximum(best, mutual_information(tables) / np.log2(min(high, wide)))
    return best


def _stretched(values: Floats) -> Floats:
    stretched: Floats = (values - values.min()) / (np.ptp(values) or 1)
    return stretched
