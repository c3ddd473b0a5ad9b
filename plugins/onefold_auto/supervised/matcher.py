"""The self-taught matcher, corrected by boosted trees as far as the labels bear them out."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from onefold.plugin.data import Features, Pairs, Training
from onefold.plugin.stages import Matcher
from onefold.toolkit.arrays import Floats, Ints, logit
from onefold.toolkit.checks import require
from onefold_auto.events.gaps import GAP
from onefold_auto.matcher import SelfTaught
from onefold_auto.supervised.correction import Correction, correction, is_fair
from onefold_auto.supervised.featurizer import FINE
from onefold_auto.supervised.refusals import Refusals, refusals

_SAMPLED_PAIRS = 5000


class Supervised(Matcher):
    """With too few labels to show a gain, its answers are exactly the self-taught ones."""

    refusals: Refusals | None = None

    def fit(self, training: Training) -> None:
        self.plain, plain = SelfTaught(self.seed), _plain(training.features)
        labels, sample = training.labels, training.drawn or training.pairs
        drawn = (
            pl.Series(training.pairs.packed())
            .is_in(pl.Series(sample.packed()).implode())
            .to_numpy()
        )
        unlabelled = replace(
            training,
            pairs=training.pairs[drawn],
            features=Features(plain.columns, plain.values[drawn]),
            featurize=lambda pairs: _plain(training.featurize(pairs)),
            labels=None,
        )
        self.plain.fit(unlabelled)
        self.correction: Correction | None = None
        self.labelled = 0 if labels is None else int((labels >= 0).sum())
        if labels is not None and self.labelled:
            probability, features = self.plain.predict(plain), training.features
            if (labels == 1).any():
                odds, asked = logit(probability), training.asked
                fair = asked is not None and is_fair(odds[labels >= 0], self._odds(training, asked))
                self.correction = correction(training, labels, odds, self.seed, fair)
            elif len(columns := _graded_columns(features)):
                weight = training.weight
                self.refusals = refusals(features.values, columns, labels, probability, weight)

    def predict(self, features: Features) -> Floats:
        probability = self.plain.predict(_plain(features))
        taught = self.correction or self.refusals
        return taught.of(features.values, probability) if taught else probability

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        """Pooling may have made the labels' correction already, so the bolder of the two counts."""
        plain = _plain(features)
        together = self.plain.predict_groups(plain, offsets)
        if (taught := self.correction or self.refusals) is None:
            return together
        alone = self.plain.predict(plain)
        before, after = (
            np.add.reduceat(probability, offsets[:-1]) / np.diff(offsets)
            for probability in (alone, taught.of(features.values, alone))
        )
        moved = np.clip(together + after - before, 0, 1)
        return np.clip(moved, np.minimum(together, after), np.maximum(together, after))

    def competes(self) -> bool:
        return self.correction is None or self.correction.competes

    def weigh(self, features: Features) -> Floats | None:
        """Only the self-taught model is a sum of its features."""
        if self.correction or self.refusals:
            return None
        weights = np.zeros(features.values.shape)
        weights[:, _plain_columns(features)] = self.plain.weigh(_plain(features))
        return weights

    def report(self) -> dict[str, Any]:
        trust = self.correction.trust if self.correction else 0.0
        effect = (
            f"A model trained on them has {trust:.0%} of the say."
            if trust
            else "They stand as given, but show no better model than the self-taught one."
        )
        if self.refusals:
            effect = "They are all refusals, and matches like them were refused too."
        note = f"Labelled pairs: {self.labelled:,}. {effect}"
        report = self.plain.report()
        return report | {"trust in labels": trust, "notes": [*report.get("notes", []), note]}

    def _odds(self, training: Training, pairs: Pairs) -> Floats:
        sample = pairs[:: len(pairs) // _SAMPLED_PAIRS + 1]
        return logit(self.plain.predict(_plain(training.featurize(sample))))

    def validate(self) -> None:
        parts = isinstance(self.plain, SelfTaught) and isinstance(
            self.correction, Correction | None
        )
        require(parts, "the matcher is incomplete")


def _graded_columns(features: Features) -> Ints:
    """Those in which a lower value is weaker evidence."""
    return np.flatnonzero(
        [c.measure not in (FINE, GAP, "rarity", "rarest") for c in features.columns]
    )


def _plain_columns(features: Features) -> Ints:
    return np.flatnonzero([column.measure != FINE for column in features.columns])


def _plain(features: Features) -> Features:
    columns = _plain_columns(features)
    return features if len(columns) == len(features.columns) else features.keep(columns)
