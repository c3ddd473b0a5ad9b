"""Support vector machines: one solver for the one-class SVM, SVDD and the two-class SVM."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.kernel import kernel

KernelName = Literal["rbf", "linear", "polynomial"]

_TOLERANCE = 1e-3
_STEPS_PER_POINT = 100
_CHUNK = 2048


@dataclass(frozen=True)
class Kernel(Stored):
    """exp(-gamma |x - y|^2), x.y, or (gamma x.y + 1)^3."""

    name: KernelName
    gamma: float

    def between(self, rows: Floats, others: Floats) -> Floats:
        table = np.zeros((len(rows), len(others)), np.float32)
        columns = np.ascontiguousarray(others.T, np.float32)
        _sums(np.ascontiguousarray(rows, np.float32), columns, self.name == "rbf", table)
        return self._finished(table)

    def with_itself(self, rows: Floats) -> Floats:
        return self._finished((rows * rows).sum(axis=1) * (self.name != "rbf"))

    def _finished(self, sums: Floats) -> Floats:
        if self.name == "rbf":
            sums *= -self.gamma
            # Past this, float32 is subnormal and slow.
            return np.exp(np.maximum(sums, -80, out=sums), out=sums)
        return sums if self.name == "linear" else (self.gamma * sums + 1) ** 3

    def validate(self) -> None:
        require(self.name in get_args(KernelName) and 0 < self.gamma < np.inf, "an odd kernel")


@dataclass(frozen=True)
class Machine(Stored):
    """Decides by sum(weights * K(support, x)) - sphere * K(x, x) - level, positive inside."""

    kernel: Kernel
    support: Floats
    weights: Floats
    level: float
    sphere: float = 0.0

    def density(self, rows: Floats) -> Floats:
        """The weighted sum of kernels, in O(rows * support vectors * columns)."""
        require(rows.shape[1:] == self.support.shape[1:], "the machine has other columns")
        sums = np.empty(len(rows))
        for start in range(0, len(rows), _CHUNK):
            table = self.kernel.between(rows[start : start + _CHUNK], self.support)
            sums[start : start + _CHUNK] = np.einsum("rs,s->r", table, self.weights)
        return sums

    def decision(self, rows: Floats) -> Floats:
        return self.density(rows) - self.sphere * self.kernel.with_itself(rows) - self.level

    def validate(self) -> None:
        require(isinstance(self.kernel, Kernel), "the machine has no kernel")
        require(np.isfinite([self.level, self.sphere]).all(), "the machine has no boundary")
        require_array(self.support, np.float32, (None, None))
        require_array(self.weights, np.float32, (len(self.support),))


def one_class(points: Floats, function: Kernel, nu: float, sphere: bool = False) -> Machine:
    """The plane furthest from the origin, or the smallest sphere (SVDD), that leaves out at most
    a share `nu` of the points. The weights add up to 1."""
    total, table = nu * len(points), function.between(points, points)
    alpha = np.clip(total - np.arange(len(points)), 0, 1)
    slope = np.einsum("ij,j->i", table, alpha) - sphere * total / 2 * table.diagonal()
    ones = np.ones(len(points))
    level = _solve(table, ones, ones, alpha, slope, _TOLERANCE * min(total, 1))
    return _machine(function, points, alpha / total, level / total, sphere / 2)


def two_class(points: Floats, positive: Flags, function: Kernel, cost: float) -> Machine:
    """The soft-margin SVM, whose decision is positive for the `positive` class."""
    signs, alpha = np.where(positive, 1.0, -1.0), np.zeros(len(points))
    bounds = np.full(len(points), float(cost))
    level = _solve(function.between(points, points), signs, bounds, alpha, -signs, _TOLERANCE)
    return _machine(function, points, alpha * signs, level, 0.0)


def _machine(
    function: Kernel, points: Floats, weights: Floats, level: float, sphere: float
) -> Machine:
    used = weights != 0
    support = np.ascontiguousarray(points[used], np.float32)
    return Machine(function, support, weights[used].astype(np.float32), level, sphere)


@kernel
def _sums(rows: Floats, columns: Floats, distances: bool, table: Floats) -> None:
    """Squared distances or dot products. Unlike BLAS, each is the same in any batch."""
    for row in range(len(rows)):
        sums = table[row]
        for column in range(len(columns)):
            x, others = rows[row, column], columns[column]
            if distances:
                for i in range(len(sums)):
                    sums[i] += (x - others[i]) * (x - others[i])
            else:
                for i in range(len(sums)):
                    sums[i] += x * others[i]


@kernel
def _solve(
    table: Floats, signs: Floats, bounds: Floats, alpha: Floats, slope: Floats, tolerance: float
) -> float:
    """Sequential minimal optimisation with second-order choice of the pair, O(points) a step.

    `alpha` starts feasible and stays within `bounds`. `slope` is the objective's gradient with
    respect to signs * alpha, whose sum is kept. Returns the slope at the boundary.
    """
    low, high = 0.0, 0.0
    for _ in range(_STEPS_PER_POINT * len(alpha)):
        up, low = -1, np.inf
        for i in range(len(alpha)):
            if slope[i] < low and (alpha[i] < bounds[i] if signs[i] > 0 else alpha[i] > 0):
                up, low = i, slope[i]
        down, high, best, step = -1, -np.inf, 0.0, 0.0
        for i in range(len(alpha)):
            if alpha[i] > 0 if signs[i] > 0 else alpha[i] < bounds[i]:
                high, gap = max(high, slope[i]), slope[i] - low
                curve = max(table[up, up] + table[i, i] - 2.0 * table[up, i], 1e-12)
                if gap > 0 and gap * gap > best * curve:
                    down, best, step = i, gap * gap / curve, gap / curve
        if high - low < tolerance:
            break
        step = min(step, bounds[up] - alpha[up] if signs[up] > 0 else alpha[up])
        step = min(step, alpha[down] if signs[down] > 0 else bounds[down] - alpha[down])
        alpha[up] += signs[up] * step
        alpha[down] -= signs[down] * step
        for i in range(len(alpha)):
            slope[i] += step * (table[up, i] - table[down, i])
    return high if low == np.inf else (low + high) / 2
