"""A linear support vector machine, quick enough to be fitted for every ant."""

import numpy as np
from pydantic import Field

from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Matcher, StageOptions
from onefold.toolkit.arrays import Floats, Ints, sigmoid
from onefold.toolkit.kernel import kernel
from onefold.toolkit.logistic import Line


class LinearSvm(Matcher):
    """Hinge loss, with the two classes weighted equally. The probability is the logistic of the
    margin, which a job may recalibrate."""

    class Options(StageOptions):
        cost: float = Field(0.3, gt=0, description="C, for rows of mean squared length 1.")
        epochs: int = Field(5, ge=1, le=10_000, description="Passes over the training pairs.")

    needs = frozenset({"pair features", "labels"})

    def fit(self, training: Training) -> None:
        labels = np.asarray(training.labels)
        values = _filled(training.features.values[labels >= 0])
        centre = values.mean(axis=0)
        values -= centre
        length = float(np.sqrt(np.vdot(values, values) / len(values))) or 1.0
        signs = (2 * labels[labels >= 0] - 1).astype(np.float32)
        random = np.random.default_rng(self.seed)
        visits = np.concatenate(
            [random.permutation(len(signs)) for _ in range(self.options.epochs)]
        )
        balance = len(signs) / 2 / np.bincount(labels[labels >= 0])[labels[labels >= 0]]
        costs = self.options.cost / length**2 * balance
        slopes, bias = _descend(values, signs, visits, costs, length)
        self.line = Line(slopes.astype(np.float64), float(bias * length - slopes @ centre))

    def predict(self, features: Features) -> Floats:
        slopes = self.line.slopes.astype(np.float32)
        return sigmoid(_filled(features.values) @ slopes + self.line.intercept)

    def weigh(self, features: Features) -> Floats:
        return _filled(features.values) * self.line.slopes


def _filled(values: Floats) -> Floats:
    return np.nan_to_num(values) if np.isnan(values.sum()) else values


@kernel
def _descend(
    values: Floats, signs: Floats, visits: Ints, costs: Floats, constant: float
) -> tuple[Floats, float]:
    """Dual coordinate descent (Hsieh and others, 2008), in O(visits * columns).

    The bias is the slope of one more column, which holds `constant`.
    """
    slopes, bias = np.zeros(values.shape[1], np.float32), 0.0
    duals = np.zeros(len(signs))
    for i in visits:
        row, cost = values[i], costs[i]
        gradient = signs[i] * (np.dot(row, slopes) + bias * constant) - 1
        if (gradient > 0 and duals[i] > 0) or (gradient < 0 and duals[i] < cost):
            dual = min(max(duals[i] - gradient / (np.dot(row, row) + constant**2), 0.0), cost)
            step = np.float32((dual - duals[i]) * signs[i])
            for column in range(len(slopes)):
                slopes[column] += step * row[column]
            bias += float(step) * constant
            duals[i] = dual
    return slopes, bias
