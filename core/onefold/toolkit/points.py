"""Rows of numbers, dense or sparse, and the distances between them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.checks import require, require_array

# A 2-D numpy array or a scipy CSR array.
Matrix = Any


@dataclass(frozen=True)
class Points(Stored):
    """A float32 matrix that can be stored. A sparse one has the `columns` and `offsets` of CSR."""

    width: int
    values: Floats
    columns: Ints | None = None
    offsets: Ints | None = None

    @classmethod
    def of(cls, matrix: Matrix) -> Self:
        matrix = matrix.astype(np.float32, copy=False)
        if sparse.issparse(matrix):
            return cls(matrix.shape[1], matrix.data, matrix.indices, matrix.indptr)
        return cls(matrix.shape[1], matrix)

    @classmethod
    def joined(cls, parts: list["Points"]) -> Self:
        stack = sparse.vstack if parts[0].is_sparse else np.vstack
        return cls.of(stack([part.matrix for part in parts]))

    @property
    def is_sparse(self) -> bool:
        return self.offsets is not None

    @property
    def matrix(self) -> Matrix:
        if not self.is_sparse:
            return self.values
        return sparse.csr_array((self.values, self.columns, self.offsets), (len(self), self.width))

    def __len__(self) -> int:
        return len(self.values) if self.offsets is None else len(self.offsets) - 1

    def __getitem__(self, rows: Ints | slice) -> "Points":
        return Points.of(self.matrix[rows])

    def validate(self) -> None:
        require_array(self.values, np.float32, (None,) if self.is_sparse else (None, self.width))
        if self.is_sparse:
            self.matrix.check_format(full_check=True)


@dataclass(frozen=True)
class Scaling(Stored):
    """Rescales rows so that they lie at a mean squared distance of 1 from their centre.

    In order: signed square roots if `root`, unit length if `unit`, then `centre` is subtracted and
    the columns are weighted. Sparse rows stay sparse, so they have no centre.
    """

    root: bool
    unit: bool
    weights: Floats
    centre: Floats | None

    @classmethod
    def fit(
        cls, sample: Points, root: bool = False, unit: bool = False, standard: bool = False
    ) -> "Scaling":
        """With `standard`, every column that varies gets the same variance."""
        mean, spread = column_moments(_shaped(sample.matrix, root, unit))
        weights = np.divide(spread > 0, np.where(standard & (spread > 0), spread, 1))
        scaling = cls(root, unit, weights, None if sample.is_sparse else mean)
        return scaling.weighted(np.ones(sample.width), spread * weights)

    def weighted(self, factors: Floats, spread: Floats) -> "Scaling":
        """The same with further column weights, given each column's present standard deviation."""
        total = np.linalg.norm(spread * factors) or 1.0
        return replace(self, weights=self.weights * factors / total)

    def apply(self, points: Points) -> Matrix:
        if self.centre is None:
            rows = _shaped(sparse.csr_array(points.matrix), self.root, self.unit)
            rows.data *= self.weights[rows.indices]
            return rows.astype(np.float32)
        rows = _shaped(dense(points.matrix), self.root, self.unit)
        return ((rows - self.centre) * self.weights).astype(np.float32)

    def validate(self) -> None:
        require_array(self.weights, np.float64, (None,))
        require(self.centre is None or self.centre.shape == self.weights.shape, "a centre is odd")


def dense(matrix: Matrix) -> Floats:
    values: Floats = matrix.toarray() if sparse.issparse(matrix) else matrix
    return values


def column_moments(rows: Matrix) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. What is only rounding counts as none."""
    rows = rows.astype(np.float64, copy=False)
    mean = rows.mean(axis=0)
    variance = (rows * rows).mean(axis=0) - mean**2 if sparse.issparse(rows) else rows.var(axis=0)
    return mean, np.sqrt(np.where(variance > 1e-13 * mean**2, variance, 0))


def squared_lengths(rows: Matrix) -> Floats:
    lengths: Floats = (rows * rows).sum(axis=1)
    return lengths


def products(rows: Matrix, others: Matrix) -> Floats:
    return dense(rows @ others.T)


def squared_distances(rows: Matrix, others: Matrix) -> Floats:
    squares = squared_lengths(rows)[:, None] + squared_lengths(others) - 2 * products(rows, others)
    return np.maximum(squares, 0)


def unit_rows(rows: Matrix) -> Matrix:
    """Each row at length 1, apart from rows of zeros."""
    lengths = np.sqrt(squared_lengths(rows))
    lengths[lengths == 0] = 1
    if sparse.issparse(rows):
        return sparse.diags_array(1 / lengths) @ rows
    return rows / lengths[:, None]


def _shaped(rows: Matrix, root: bool, unit: bool) -> Matrix:
    # The square of a large float32 needs a float64.
    rows = rows.astype(np.float64)
    if root:
        values = rows.data if sparse.issparse(rows) else rows
        np.copysign(np.sqrt(np.abs(values)), values, out=values)
    return unit_rows(rows) if unit else rows
