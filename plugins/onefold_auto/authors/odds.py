"""The odds that two namesakes are one person: a logistic model, with a prior that labels move."""

from typing import Any, cast

import numpy as np

from onefold.plugin.authorships import Authorships
from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Matcher
from onefold.toolkit.arrays import Floats, Ints, mix, sigmoid
from onefold.toolkit.blas import serial_blas
from onefold.toolkit.checks import require_array
from onefold.toolkit.logistic import minimum

# In log odds: what a similarity of 1 adds, and what having the field on both sides takes away.
# Namesakes seldom share co-authors or an organisation by chance, and one person usually does.
_PRIOR = {
    "coauthors": (8.0, -1.0),
    "organisation": (6.0, -1.0),
    **dict.fromkeys(("topic", "area", "meaning"), (1.0, 0.0)),
    # The odds grow with the root of a name's rarity, and fall with the number of rivals.
    "name rarity": (0.5, 0.0),
    "crowding": (-1.0, 0.0),
    "same team": (20.0, 0.0),
}
_ANY_OTHER = (2.0, 0.0)
# With no evidence either way, the odds are even for a name of this rarity.
_EVEN_RARITY = 13.5
# A labelled record counts as this share of an example, since one person's papers are much alike.
_WORTH = 0.2


class NamesakeOdds(Matcher):
    """Without labels the weights are the prior. With them they are the posterior mode, so that a
    few labels adjust the prior and many replace it."""

    needs = frozenset({"authorships", "pair features"})

    def fit(self, training: Training) -> None:
        self.names = [column.name for column in training.features.columns]
        self.weights = _prior(training.features)
        if training.labels is None:
            return
        rows, weights = _examples(training, training.labels)
        if len(rows):
            design = _design(Features(training.features.columns, training.features.values[rows]))
            self.weights = _posterior(design, training.labels[rows], weights, self.weights)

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
    values[:, measures == "name rarity"] -= _EVEN_RARITY
    values[:, measures == "surname rarity"] -= _EVEN_RARITY / 2
    known = ~np.isnan(values)
    design = np.column_stack([np.nan_to_num(values), known, np.ones(len(values), np.float32)])
    design[:, len(measures) + np.flatnonzero(measures != "similarity")] = 0
    return design


def _prior(features: Features) -> Floats:
    weights = [
        _PRIOR.get(column.name, _ANY_OTHER if column.measure == "similarity" else (0, 0))
        for column in features.columns
    ]
    return np.append(np.array(weights, np.float64).T, 0.0)


def _examples(training: Training, labels: Ints) -> tuple[Ints, Floats]:
    """One row for all the pairs that are alike, and weights that keep a big name from ruling.

    Pairs within a team are left out: there is nothing to decide about them.
    """
    blocks = cast(Authorships, training.records).blocks[training.pairs.left]
    hashes = mix(mix(np.zeros(len(labels), np.uint64), labels), blocks)
    for column in training.features.values.T:
        hashes = mix(hashes, np.ascontiguousarray(column).view(np.int32))
    _, rows, counts = np.unique(hashes, return_index=True, return_counts=True)
    flags = [column.name == "same team" for column in training.features.columns]
    undecided = ~training.features.values[rows][:, flags].any(axis=1)
    rows, counts = rows[undecided], counts[undecided]
    weights = np.sqrt(counts / np.bincount(blocks)[blocks[rows]])
    records = len(np.union1d(training.pairs.left, training.pairs.right))
    return rows, weights * _WORTH * records / max(weights.sum(), 1e-9)


@serial_blas()
def _posterior(design: Floats, labels: Ints, weights: Floats, prior: Floats) -> Floats:
    """The mode, under a normal prior of variance 1."""
    design, targets = design.astype(np.float64), labels.astype(np.float64)
    return prior + minimum(design, targets, weights, np.ones(len(prior)), design @ prior)
