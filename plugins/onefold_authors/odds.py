"""The odds that two namesakes are one person: a logistic model, with a prior that labels move."""

from typing import Any

import numpy as np

from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Matcher
from onefold.toolkit.arrays import Floats, sigmoid
from onefold.toolkit.blas import serial_blas
from onefold.toolkit.checks import require_array
from onefold.toolkit.logistic import minimum
from onefold_authors import sharing
from onefold_authors.context import OF_NAME
from onefold_authors.examples import group_examples

# In log odds: what a similarity of 1 adds, and what having the field on both sides takes away.
# Namesakes seldom share co-authors or an organisation by chance, and one person usually does.
# Rounded from a fit on the train names of the sets in docs/authors.md, but for the first three,
# which those sets lack.
_PRIOR = {
    "references": (8.0, -0.3),
    "email": (8.0, -0.5),
    "resolved coauthors": (2.0, 0.0),
    "coauthors": (8.0, -0.4),
    "organisation": (6.0, -1.2),
    "phrases": (2.7, 0.0),
    "milieu": (2.2, 0.0),
    **dict.fromkeys(("topic", "meaning"), (1.0, 0.0)),
    **dict.fromkeys(("words", "venue", "area", "venue area"), (0.0, 0.0)),
    "some organisation": (1.5, 0.0),
    "other organisation": (-3.0, 0.0),
    "other coauthors": (-0.7, 0.0),
    "smaller group": (-0.2, 0.0),
    "larger group": (0.1, 0.0),
    "decades apart": (-0.3, 0.0),
    "same team": (20.0, 0.0),
    # How many people share the name: by its rarity, and by what the file shows.
    "shared name": (0.2, 0.0),
    "crowding": (-1.0, 0.0),
    "concentration": (0.2, 0.0),
    "teams of name": (0.5, 0.0),
    "community": (-1.6, 0.0),
    "unshared in file": (8.0, 0.0),
    "unshared name": (3.8, 0.0),
}
_CONSTANT = -0.5
_ANY_OTHER = (2.0, 0.0)
# By measure, the value that says nothing either way. An unknown one counts as this.
_NEUTRAL = {
    "name rarity": 13.5,
    "surname rarity": 6.75,
    "name size": 4.0,
    "concentration": -2.0,
    "decades apart": 0.5,
    "community": 10.8,
    "unshared in file": 0.5,
    "unshared name": 0.5,
    "teams of name": 2.0,
    "shared name": 13.5,
}
# A feature of a whole name has one example for each name, so its prior is this much stronger.
_FIRMNESS = 100


class NamesakeOdds(Matcher):
    """Without labels the weights are the prior. With them they are the posterior mode, so that a
    few labels adjust the prior and many replace it."""

    needs = frozenset({"authorships", "pair features"})

    def fit(self, training: Training) -> None:
        self.names = [column.name for column in training.features.columns]
        self.weights = _prior(training.features)
        if training.labels is None:
            return
        values, shares, weights = group_examples(training, training.labels, self.predict)
        if len(values):
            examples = Features(training.features.columns, values)
            self.weights = _posterior(examples, shares, weights, self.weights)

    def predict(self, features: Features) -> Floats:
        return sigmoid(np.einsum("ij,j->i", _design(features), self.weights))

    def report(self) -> dict[str, Any]:
        return {"weights": dict(zip(self.names, self.weights.round(2).tolist(), strict=False))}

    def validate(self) -> None:
        require_array(self.weights, np.float64, (2 * len(self.names) + 1,))


def _design(features: Features) -> Floats:
    """Each feature, whether it is known, and a constant."""
    values = features.values.astype(np.float32)
    measures = np.array([column.measure for column in features.columns])
    values -= np.array([_NEUTRAL.get(measure, 0) for measure in measures], np.float32)
    known = ~np.isnan(values)
    design = np.column_stack([np.nan_to_num(values), known, np.ones(len(values), np.float32)])
    design[:, len(measures) + np.flatnonzero(measures != "similarity")] = 0
    return design


def _prior(features: Features) -> Floats:
    weights = [
        _PRIOR.get(column.name, _ANY_OTHER if column.measure == "similarity" else (0, 0))
        for column in features.columns
    ]
    return np.append(np.array(weights, np.float64).T, _CONSTANT)


@serial_blas()
def _posterior(examples: Features, shares: Floats, weights: Floats, prior: Floats) -> Floats:
    """The mode, under a normal prior of variance 1, or less for what describes the name."""
    design, precision = _design(examples).astype(np.float64), np.ones(len(prior))
    precision[
        np.flatnonzero([c.measure in OF_NAME + sharing.OF_NAME for c in examples.columns])
    ] = _FIRMNESS
    return prior + minimum(design, shares, weights, precision, design @ prior)
