"""Logistic regression on a few columns, for probabilities that can be believed."""

from dataclasses import dataclass

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, sigmoid
from onefold.toolkit.checks import require, require_array

_STEPS, _HALVINGS, _TOLERANCE = 50, 30, 1e-6


@dataclass(frozen=True)
class Line(Stored):
    """A linear score. An unknown value counts as 0."""

    slopes: Floats
    intercept: float

    def __call__(self, values: Floats) -> Floats:
        scores: Floats = np.nan_to_num(values) @ self.slopes + self.intercept
        return scores

    def validate(self) -> None:
        require_array(self.slopes, np.float64, (None,))
        require(np.isfinite(self.intercept), "an intercept is not finite")


def fit_logistic(
    values: Floats, matches: Flags, weights: Floats | None = None, ridge: float = 1e-3
) -> Line:
    """The log odds of a match, by Newton's method in O(rows * columns^2) a step.

    `ridge` penalises the slopes of the standardised columns. As in Platt's scaling, one of the
    matches is taken to be wrong, so that separable classes give modest odds. The same doubt about
    the many non-matches would flatten the whole line.
    """
    weights = np.ones(len(values)) if weights is None else weights
    targets = matches * (1 - 1 / (weights[matches].sum() + 2))
    values = np.nan_to_num(values).astype(np.float64)
    centre, spread = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-6)
    design = np.column_stack([(values - centre) / spread, np.ones(len(values))])
    penalty = np.append(np.full(len(centre), ridge), 1e-9)
    fitted = minimum(design, targets, weights, penalty)
    slopes = fitted[:-1] / spread
    return Line(slopes, float(fitted[-1] - slopes @ centre))


def minimum(
    design: Floats, targets: Floats, weights: Floats, penalty: Floats, offset: Floats | float = 0.0
) -> Floats:
    """The slopes with the least weighted log loss, given each one's quadratic `penalty`."""

    def loss(slopes: Floats) -> float:
        odds = design @ slopes + offset
        return float(weights @ (np.logaddexp(0, odds) - targets * odds) + penalty @ slopes**2 / 2)

    slopes = np.zeros(design.shape[1])
    lowest = loss(slopes)
    for _ in range(_STEPS):
        chance = sigmoid(design @ slopes + offset)
        gradient = design.T @ (weights * (chance - targets)) + penalty * slopes
        curvature = (design.T * (weights * chance * (1 - chance))) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < _TOLERANCE:
            break
        for _ in range(_HALVINGS):
            if (reached := loss(slopes - step)) <= lowest:
                slopes, lowest = slopes - step, reached
                break
            step /= 2
    return slopes
