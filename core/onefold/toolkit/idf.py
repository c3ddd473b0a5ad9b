"""Inverse document frequency, from how many of `size` records hold each term.

A caller adds imagined records to `size` where a tiny table must still give weights above zero.
"""

import numpy as np

from onefold.toolkit.arrays import Floats, Ints


def idf(holders: Floats | Ints, size: float) -> Floats:
    """log(size / holders). A term that every record holds counts for nothing."""
    weights: Floats = np.log(size / holders)
    return weights


def smooth_idf(holders: Floats | Ints, size: float | np.floating) -> Floats:
    """log(1 + size / holders), with a term that none holds as rare as one that one holds."""
    weights: Floats = np.log1p(size / holders.clip(1))
    return weights
