"""Where to cut an outlier score, which is 0 on the machine's boundary and 1 for identical rows."""

import numpy as np

from onefold.toolkit.arrays import Flags, Floats

_BINS = 50
_SMOOTHING = np.hanning(13) / 6
# Where duplicates make no mode of their own, only pairs this near to identical count.
CAUTIOUS = 0.8
_LOWEST, _HIGHEST, _LOWEST_PEAK = 0.45, 0.85, 0.6


def valley(scores: Floats) -> float:
    """The deepest dip of the scores' density below the mode of the duplicates."""
    counts = np.bincount(
        (scores[scores > 0] * _BINS).astype(int).clip(max=_BINS - 1), minlength=_BINS
    )
    density = np.convolve(counts, _SMOOTHING, "same")
    places = (np.arange(_BINS) + 0.5) / _BINS
    peak_above = np.maximum.accumulate((density * (places > _LOWEST_PEAK))[::-1])[::-1]
    # One pair more in each keeps a chance gap in a thin tail from counting as a dip.
    depth = (density + 1) / (peak_above + 1)
    depth[(places < _LOWEST) | (places > _HIGHEST)] = 1
    deepest = np.flatnonzero(depth == depth.min())
    return float(places[deepest[len(deepest) // 2]]) if depth.min() < 0.7 else CAUTIOUS


def best_cut(scores: Floats, matches: Flags) -> float:
    """The cut with the best F1, halfway between the scores on either side of it."""
    order = np.argsort(-scores, kind="stable")
    ranked = np.append(scores[order], scores.min() - 0.1)
    f1 = np.cumsum(matches[order]) / (np.arange(1, len(order) + 1) + matches.sum())
    last = int(np.argmax(f1 * (ranked[:-1] > ranked[1:])))
    return float(ranked[last] + ranked[last + 1]) / 2
