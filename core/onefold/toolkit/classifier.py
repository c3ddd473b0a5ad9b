"""Makes a matcher of any scikit-learn classifier."""

import threading
from abc import abstractmethod
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from onefold.errors import InputError
from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Matcher
from onefold.toolkit.arrays import Floats, sigmoid
from onefold.toolkit.checks import require_array

_MISSING = -1.0

_fitted: WeakKeyDictionary[Classifier, Any] = WeakKeyDictionary()
_fitting = threading.Lock()


class Classifier(Matcher):
    """A matcher made of a scikit-learn classifier, which is fitted once in each process.

    An estimator can only be stored by pickle, which runs code and breaks between versions. So a
    saved model holds the labelled pairs' features and answers, but no cell of the table, and the
    estimator is fitted again on first use. Above `most_examples` labelled pairs an even sample is
    used, and the summary says so.
    """

    most_examples: ClassVar[int] = 50_000
    # How many pairs had a label.
    labelled = 0
    needs = Matcher.needs | {"labels"}

    @abstractmethod
    def estimator(self) -> Any:
        """An unfitted classifier. Seed it with `self.seed`. A missing feature reaches it as -1."""

    def fit(self, training: Training) -> None:
        assert training.labels is not None
        known = np.flatnonzero(training.labels >= 0)
        self.labelled = len(known)
        known = known[:: max(-(-len(known) // self.most_examples), 1)]
        self.examples = _filled(training.features.values[known])
        self.answers = training.labels[known].astype(np.int8)
        if len(np.unique(self.answers)) < 2:
            raise InputError("the labels must hold both matches and non-matches")
        _fitted[self] = self.estimator().fit(self.examples, self.answers)

    def predict(self, features: Features) -> Floats:
        if len(features) == 0:
            return np.empty(0)
        with _fitting:
            if self not in _fitted:
                _fitted[self] = self.estimator().fit(self.examples, self.answers)
        estimator, values = _fitted[self], _filled(features.values)
        if hasattr(estimator, "predict_proba"):
            return np.asarray(estimator.predict_proba(values)[:, 1], np.float64)
        return sigmoid(estimator.decision_function(values))

    def report(self) -> dict[str, Any]:
        if self.labelled <= len(self.answers):
            return {}
        sample = f"{len(self.answers):,} of the {self.labelled:,} labelled pairs"
        return {"notes": [f"The matcher learned from {sample}."]}

    def validate(self) -> None:
        require_array(self.examples, np.float32, (None, None))
        require_array(self.answers, np.int8, (len(self.examples),), (0, 1))


def _filled(values: Floats) -> Floats:
    return np.nan_to_num(values, nan=_MISSING)
