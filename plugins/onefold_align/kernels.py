"""Kernel principal components of one side's anchors, by the Nyström method."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.points import (
    Matrix,
    Points,
    Scaling,
    column_moments,
    products,
    squared_distances,
)

Scale = Literal["plain", "standard", "unit", "root"]

_LANDMARKS, _COMPONENTS = 1500, 512
_GUIDES = 32


class View(NamedTuple):
    """How one side is seen. A `gamma` of 0 is the linear kernel, and any other a Gaussian one.

    With `focus`, the columns that the other side can predict count for more.
    """

    scale: Scale = "plain"
    gamma: float = 0.5
    focus: bool = False


@dataclass(frozen=True)
class Projection(Stored, formerly="onefold_auto.align.kernels:Projection"):
    """A linear map of an object's kernel values against the landmarks."""

    scaling: Scaling
    landmarks: Points
    gamma: float
    centre: Floats
    weights: Floats

    def __call__(self, points: Points) -> Floats:
        values = _kernel(self.scaling.apply(points), self.landmarks.matrix, self.gamma)
        return (values - self.centre) @ self.weights

    def validate(self) -> None:
        require(self.gamma >= 0, "a kernel's width is negative")
        require_array(self.centre, np.float32, (len(self.landmarks),))
        require_array(self.weights, np.float32, (len(self.landmarks), None))


class Components(NamedTuple):
    """`scores` are the anchors' own: uncorrelated columns, whose variances sum to 1."""

    projection: Projection
    scores: Floats
    variances: Floats


def components(anchors: Points, scaling: Scaling, gamma: float) -> Components:
    """Costs O(landmarks^3 + anchors * landmarks * (width + components))."""
    rows = scaling.apply(anchors)
    landmarks = Points.of(rows[:_LANDMARKS])
    values = _kernel(rows, landmarks.matrix, gamma)
    centre, gram = values.mean(axis=0), values[:_LANDMARKS]
    gram = gram - gram.mean(axis=0)
    sizes, directions = leading(gram - gram.mean(axis=1, keepdims=True), _COMPONENTS)
    # Rounding leaves some of the constant in a faint direction, which rows' means would swamp.
    weights = (directions - directions.mean(axis=0)) / np.sqrt(sizes)
    scores = (values - centre) @ weights
    if len(anchors) > _LANDMARKS:
        rotation = leading(scores.T @ scores, _COMPONENTS)[1]
        weights, scores = weights @ rotation, scores @ rotation
    total = np.sqrt(scores.var(axis=0).sum()) or np.float32(1)
    projection = Projection(scaling, landmarks, gamma, centre, weights / total)
    return Components(projection, scores / total, (scores / total).var(axis=0))


def leading(symmetric: Floats, most: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues that stand above float32 rounding, and their vectors."""
    values, vectors = np.linalg.eigh(symmetric)
    chosen = np.flatnonzero(values > max(float(values.max(initial=0)) * 2e-6, 1e-9))[::-1][:most]
    return values[chosen], vectors[:, chosen]


def scaled(sample: Points, scale: Scale) -> Scaling:
    return Scaling.fit(sample, scale == "root", scale in ("unit", "root"), scale == "standard")


def focused(scaling: Scaling, anchors: Points, other: Components) -> Scaling:
    """Weights each column by how much of it the other side's main components explain."""
    rows = scaling.apply(anchors)
    spread, count = column_moments(rows)[1], min(_GUIDES, len(anchors) // 8, len(other.variances))
    guides = other.scores[:, :count] / np.sqrt(other.variances[:count])
    explained = ((rows.T @ guides / len(anchors)) ** 2).sum(axis=1) / np.maximum(spread**2, 1e-30)
    by_chance = count / len(anchors)
    return scaling.weighted(np.sqrt(np.maximum(explained - by_chance, by_chance / 4)), spread)


def _kernel(rows: Matrix, landmarks: Matrix, gamma: float) -> Floats:
    if gamma == 0:
        return products(rows, landmarks)
    values: Floats = np.exp(-np.float32(gamma) * squared_distances(rows, landmarks))
    return values
