"""Compares unit rows with the centres of their groups, and the centres with each other."""

from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.documents import totals_by

# Cohesion beyond this comes of a shared template or of chance.
TIGHT = 0.55
_BLOCK = 4096
_TINY = 1e-6


def unit(rows: csr_array) -> csr_array:
    lengths = np.sqrt(rows.power(2).sum(1))
    return csr_array(diags_array(1 / np.maximum(lengths, _TINY)) @ rows)


def nearest(rows: csr_array, labels: Ints, softness: float) -> tuple[Ints, Floats, Floats]:
    """Each row's nearest centre, the cosine to it, and the log of all centres' softmax weight.

    A row is left out of its own centre, so that it cannot vote for itself.
    """
    sums = totals_by(labels, rows, max(int(labels.max()) + 1, 1))
    squares, columns, found = sums.power(2).sum(1), sums.T.tocsr(), []
    for start in range(0, len(labels), _BLOCK):
        dots = (rows[start : start + _BLOCK] @ columns).toarray()
        cosines = dots / np.sqrt(np.maximum(squares, _TINY))
        row = np.flatnonzero(labels[start : start + _BLOCK] >= 0)
        own = labels[start + row]
        rest = squares[own] - 2 * dots[row, own] + 1
        cosines[row, own] = (dots[row, own] - 1) / np.sqrt(np.maximum(rest, 1))
        weight = np.log(np.exp(cosines / softness).sum(1))
        found.append((cosines.argmax(1), cosines.max(1), weight))
    best, cosine, weight = map(np.concatenate, zip(*found, strict=True))
    return best, cosine, weight


class Overlaps:
    """The summed cosines between the members of each two groups."""

    def __init__(self, sums: Floats, sizes: Floats) -> None:
        self.sums, self.sizes = sums, sizes

    @classmethod
    def of(cls, rows: csr_array, labels: Ints) -> Self:
        sizes = np.bincount(labels[labels >= 0]).astype(float)
        totals = totals_by(labels, rows, len(sizes))
        return cls((totals @ totals.T).toarray(), sizes)

    def cohesion(self) -> Floats:
        """The mean cosine between two members of each group."""
        pairs = np.maximum(self.sizes * (self.sizes - 1), 1)
        mean: Floats = (np.diag(self.sums) - self.sizes) / pairs
        return np.where(self.sizes > 1, np.maximum(mean, _TINY), 1)

    def usual_cohesion(self) -> float:
        """The geometric mean over the records that have company, up to `TIGHT`."""
        if not (weights := self.sizes * (self.sizes > 1)).any():
            return TIGHT
        return min(float(np.exp(np.average(np.log(self.cohesion()), weights=weights))), TIGHT)

    def means(self) -> Floats:
        """The mean cosine between each two groups."""
        sizes = np.maximum(self.sizes, 1)
        means: Floats = self.sums / np.outer(sizes, sizes)
        return means

    def merge(self, kept: int, gone: int) -> None:
        for table in (self.sums, self.sums.T, self.sizes):
            table[kept] += table[gone]
            table[gone] = 0
