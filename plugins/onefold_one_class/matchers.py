"""Matchers that learn what non-duplicates look like, and call whatever lies far outside a match."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Features, Pairs, Training
from onefold.plugin.stages import Matcher, StageOptions
from onefold.toolkit.arrays import Floats, sigmoid
from onefold.toolkit.checks import require
from onefold_one_class.boundary import CAUTIOUS, best_cut, valley
from onefold_one_class.machines import Kernel, KernelName, Machine, one_class
from onefold_one_class.scaling import Scaling, mean_of_known

_CALIBRATION_PAIRS = 200_000
_SELF_PAIRS = 200
_FEWEST_LABELS = 10
# The rise in the outlier score that multiplies the odds by e.
_WIDTH = 0.03


class KernelOptions(StageOptions):
    kernel: KernelName = "rbf"
    gamma: float = Option(4.0, gt=0, le=80, description="Applies to the features' mean square.")


class OneClassSvm(Matcher):
    """Trains on labelled non-matches, topped up with pairs drawn at random."""

    one_class = True
    sphere: ClassVar[bool] = False

    class Options(KernelOptions):
        nu: float = Option(0.05, ge=1e-3, le=1, description="The share of examples left outside.")
        examples: int = Option(
            200, ge=1, le=4000, description="How many non-duplicates to train on."
        )
        one_sided: bool = Option(True, description="Count only outliers on the more similar side.")
        boundary: Literal["calibrated", "nu"] = "calibrated"

    def fit(self, training: Training) -> None:
        options, candidates = self.options, training.features
        examples = self._non_duplicates(training)
        self.scaling = Scaling.of(candidates, examples, options.one_sided)
        function = Kernel(options.kernel, options.gamma)
        self.machine = one_class(self.scaling.points(examples), function, options.nu, self.sphere)
        self.span, self.cut = 1.0, 0.0
        self.span = max(float(self._scores(self._identical(training))[0]), 1e-6)
        if options.boundary == "calibrated":
            self.cut = self._calibrated(training)

    def predict(self, features: Features) -> Floats:
        return sigmoid((self._scores(features.values) - self.cut) / _WIDTH)

    def report(self) -> dict[str, Any]:
        note = "No distinct group of duplicates showed, so only nearly identical rows were matched."
        return {
            "support vectors": len(self.machine.weights),
            "cut": round(self.cut, 3),
            "notes": [note] if self.cut == CAUTIOUS else [],
        }

    def validate(self) -> None:
        parts = isinstance(self.machine, Machine) and isinstance(self.scaling, Scaling)
        require(parts and self.span > 0 and np.isfinite(self.cut), "the machine is incomplete")

    def _non_duplicates(self, training: Training) -> Floats:
        wanted, values, labels = self.options.examples, training.features.values, training.labels
        rows = np.empty(0, int) if labels is None else np.flatnonzero(labels == 0)
        labelled: Floats = values[np.random.default_rng(self.seed).permutation(rows)[:wanted]]
        if len(labelled) == wanted:
            return labelled
        drawn = training.featurize(training.records.random_pairs(wanted - len(labelled), self.seed))
        # A duplicate drawn by chance would teach the machine that duplicates are ordinary.
        points = Scaling.of(training.features, drawn.values, False).points(drawn.values)
        plain = np.linalg.norm(points, axis=1) > 0.5
        examples = np.concatenate([labelled, drawn.values[plain]])
        return examples if len(examples) else np.zeros((1, values.shape[1]), np.float32)

    def _identical(self, training: Training) -> Floats:
        """A typical record beside itself, each feature known as often as among the candidates."""
        some = np.arange(min(len(training.records), _SELF_PAIRS), dtype=np.int32)
        own, values = training.featurize(Pairs(some, some)).values, training.features.values
        known = (np.isfinite(values).sum(axis=0) + 1) / (len(values) + 1)
        usual = self.scaling.usual
        identical: Floats = usual + (mean_of_known(own) - usual) * np.sqrt(known)
        return identical[None].astype(np.float32)

    def _calibrated(self, training: Training) -> float:
        values, labels = training.features.values, training.labels
        if labels is not None and min((labels == 0).sum(), (labels == 1).sum()) >= _FEWEST_LABELS:
            return best_cut(self._scores(values[labels >= 0]), labels[labels >= 0] == 1)
        return valley(self._scores(values[:: len(values) // _CALIBRATION_PAIRS + 1]))

    def _scores(self, values: Floats) -> Floats:
        """How far outside the boundary each pair lies, as a share of how far identical rows do."""
        machine, points = self.machine, self.scaling.points(values)
        if machine.kernel.name != "rbf":
            return -machine.decision(points) / self.span
        # Far from the examples an RBF decision is flat; its logarithm is a squared distance.
        outside = np.log((machine.level + machine.sphere) / machine.density(points))
        scores: Floats = np.sign(outside) * np.sqrt(np.abs(outside) / machine.kernel.gamma)
        return scores / self.span


class Svdd(OneClassSvm):
    """The smallest sphere around the non-duplicates. With the RBF kernel it is the same machine."""

    sphere = True
