"""Rows of numbers, dense or sparse, and the distances between them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.checks import require_array

# A 2-D numpy array or a scipy CSR array.
Matrix = Any
# Keeps the square of a wild value, one that no sample held, within a float32.
_FARTHEST = 1e3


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
    def joined(cls, parts: list[Points]) -> Self:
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

    def __getitem__(self, rows: Ints | slice) -> Points:
        return Points.of(self.matrix[rows])

    def validate(self) -> None:
        require_array(self.values, np.float32, (None,) if self.is_sparse else (None, self.width))
        if self.is_sparse:
            self.matrix.check_format(full_check=True)


@dataclass(frozen=True)
class Scaling(Stored):
    """Rescales rows so that they lie at a mean squared distance of 1 from their centre.

    In order: signed square roots if `root`; unit length if `unit`; only the `columns` that vary
    are kept; `centre` is subtracted; the columns are weighted. Sparse rows have no centre.
    """

    root: bool
    unit: bool
    columns: Ints
    centre: Floats | None
    weights: Floats

    @classmethod
    def fit(
        cls, sample: Points, root: bool = False, unit: bool = False, standard: bool = False
    ) -> Scaling:
        """With `standard`, every column gets the same variance."""
        mean, spread = column_moments(_tame(_shaped(sample.matrix, root, unit)))
        columns = np.flatnonzero(spread)
        centre, spread = None if sample.is_sparse else mean[columns], spread[columns]
        scaling = cls(root, unit, columns, centre, np.ones(len(columns)))
        return scaling.weighted(1 / spread if standard else scaling.weights, spread)

    def weighted(self, factors: Floats, spread: Floats) -> Scaling:
        """The same with further column weights, given each column's present standard deviation."""
        return replace(self, weights=self.weights * factors / np.linalg.norm(spread * factors))

    def apply(self, points: Points) -> Matrix:
        if self.centre is None:
            rows = _shaped(sparse.csr_array(points.matrix), self.root, self.unit)[:, self.columns]
            rows.data = np.clip(rows.data * self.weights[rows.indices], -_FARTHEST, _FARTHEST)
            return rows.astype(np.float32)
        rows = _shaped(dense(points.matrix), self.root, self.unit).take(self.columns, axis=1)
        rows -= self.centre
        rows *= self.weights
        return np.clip(rows, -_FARTHEST, _FARTHEST, out=rows).astype(np.float32)

    def validate(self) -> None:
        require_array(self.columns, np.int64, (None,))
        require_array(self.weights, np.float64, self.columns.shape)
        if self.centre is not None:
            require_array(self.centre, np.float64, self.columns.shape)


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


def _tame(rows: Matrix) -> Matrix:
    """Without the rows that are thirty times as long as most, which would set every scale."""
    lengths = squared_lengths(rows)
    wild = lengths > 30**2 * (np.quantile(lengths, 0.9, method="lower") or np.inf)
    return rows[np.flatnonzero(~wild)] if wild.any() else rows


def _shaped(rows: Matrix, root: bool, unit: bool) -> Matrix:
    # The square of a large float32 needs a float64.
    rows = rows.astype(np.float64)
    if root:
        values = rows.data if sparse.issparse(rows) else rows
        np.copysign(np.sqrt(np.abs(values)), values, out=values)
    return unit_rows(rows) if unit else rows
