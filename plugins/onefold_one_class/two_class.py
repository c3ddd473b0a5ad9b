"""The ordinary SVM that the paper compares its own with."""

from typing import Any

import numpy as np
from pydantic import Field as Option

from onefold import InputError
from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Matcher
from onefold.toolkit.arrays import Floats, sigmoid
from onefold.toolkit.checks import require
from onefold_one_class.machines import Kernel, Machine, two_class
from onefold_one_class.matchers import KernelOptions
from onefold_one_class.scaling import Scaling

# A pair on the margin gets odds of e to this power.
_STEEPNESS = 3.0


class Svm(Matcher):
    """A soft-margin SVM on labelled matches and non-matches."""

    needs = frozenset({"pair features", "labels"})

    class Options(KernelOptions):
        cost: float = Option(1.0, gt=0, le=1e6, description="The price of crossing the margin.")
        examples: int = Option(
            4000, ge=2, le=10_000, description="More labelled pairs are sampled."
        )

    def fit(self, training: Training) -> None:
        options, labels = self.options, training.labels
        if labels is None or not ((labels == 0).any() and (labels == 1).any()):
            raise InputError("the two-class SVM needs labels of both matches and non-matches")
        random, share = np.random.default_rng(self.seed), options.examples / (labels >= 0).sum()
        classes = [random.permutation(np.flatnonzero(labels == answer)) for answer in (0, 1)]
        rows = np.concatenate([rows[: max(int(share * len(rows)), 1)] for rows in classes])
        values, matches = training.features.values[rows], labels[rows] == 1
        self.scaling = Scaling.of(training.features, values[~matches], one_sided=False)
        function = Kernel(options.kernel, options.gamma)
        self.machine = two_class(self.scaling.points(values), matches, function, options.cost)

    def predict(self, features: Features) -> Floats:
        return sigmoid(_STEEPNESS * self.machine.decision(self.scaling.points(features.values)))

    def report(self) -> dict[str, Any]:
        return {"support vectors": len(self.machine.weights)}

    def validate(self) -> None:
        parts = isinstance(self.machine, Machine) and isinstance(self.scaling, Scaling)
        require(parts, "the machine is incomplete")
