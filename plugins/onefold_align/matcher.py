"""Logistic regression on a few pair features."""

import numpy as np
from pydantic import Field

from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Matcher, StageOptions
from onefold.toolkit.arrays import Floats, sigmoid
from onefold.toolkit.logistic import fit_logistic


class Logistic(Matcher):
    """Logistic regression on the labelled pairs."""

    class Options(StageOptions):
        ridge: float = Field(1.0, gt=0, description="The penalty on standardised slopes.")

    needs = frozenset({"pair features", "labels"})

    def fit(self, training: Training) -> None:
        labels = np.asarray(training.labels)
        values = training.features.values[labels >= 0]
        self.line = fit_logistic(values, labels[labels >= 0] == 1, ridge=self.options.ridge)

    def predict(self, features: Features) -> Floats:
        return sigmoid(self.line(features.values))

    def weigh(self, features: Features) -> Floats:
        return np.nan_to_num(features.values) * self.line.slopes
