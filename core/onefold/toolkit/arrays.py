"""Names for the arrays that pass between stages, and routines on ragged ones."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]


def offsets_of(sizes: Ints) -> Ints:
    """Where each of some consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def sort(numbers: Ints) -> Ints:
    """On some processors numpy's sort takes three times as long as polars'."""
    return pl.Series(numbers).sort(multithreaded=False).to_numpy()


def run_starts(ordered: NDArray[Any]) -> Flags:
    """True at the first of each run of equal values."""
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def expand(sizes: Ints) -> tuple[Ints, Ints]:
    """For runs of these sizes laid end to end: each element's run, and its place in the run."""
    run = np.repeat(np.arange(len(sizes)), sizes)
    return run, np.arange(len(run)) - offsets_of(sizes)[run]


def mix(hashes: Hashes, codes: Ints) -> Hashes:
    """Fold a column of codes into running 64-bit hashes, alike on every machine."""
    mixed = hashes + codes.astype(np.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(32)
    return mixed


def logit(probability: Floats) -> Floats:
    bounded = np.clip(probability.astype(np.float64), 1e-300, 1 - 1e-16)
    log_odds: Floats = np.log(bounded) - np.log1p(-bounded)
    return log_odds


def sigmoid(log_odds: Floats) -> Floats:
    probability: Floats = 1 / (1 + np.exp(-np.clip(log_odds.astype(np.float64), -700, 700)))
    return probability
