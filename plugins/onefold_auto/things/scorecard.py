"""A linear score for pairs of things, which the table reweighs and sets the threshold of.

Things have near misses at every distance (the next model, volume or edition), so latent classes
cut that continuum at arbitrary places. This model stays near its priors, and moves only for what
a table shows plainly: how alike its sure matches are, how many records have one, and any gap.
"""

import numpy as np

from onefold.plugin.data import Features, Pairs, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, logit, sigmoid
from onefold.toolkit.checks import require_array
from onefold_auto.comparisons import FieldComparison
from onefold_auto.competition import contested
from onefold_auto.large import record_weights
from onefold_auto.layout import lay_out
from onefold_auto.things.credibility import Credibility
from onefold_auto.things.priors import LOG_ODDS_PER_POINT, USUAL_MATCH, prior_of
from onefold_auto.things.threshold import threshold_for

_TEMPLATE = 0.8
# An entity with many records is worded in many ways, which lowers the mean over its pairs.
_SPREAD = 0.15
_CLEAN_SHARE = 0.5
_SELF_PAIRS = 200
_ROUNDS, _REWEIGHINGS = 8, 5
_PRIOR_PAIRS, _PRIOR_DETAILS = 20, 2
# Self-training confirms its own errors, so each of its moves is bounded: the table's share in a
# weight, and a neutral value's drift.
_LEARNED_SHARE, _DRIFT = 0.6, 0.1


class Scorecard(Stored, renamed={"clues": "comparisons"}):
    credibility: Credibility | None = None

    def __init__(self, training: Training, comparisons: list[FieldComparison]) -> None:
        self.columns = np.array([comparison.column for comparison in comparisons], np.int64)
        measures = np.array(
            [
                comparison.measure if comparison.role == "title" else ""
                for comparison in comparisons
            ],
            str,
        )
        self.details = np.array([comparison.role == "detail" for comparison in comparisons], bool)
        self.years = np.array([comparison.form == "year" for comparison in comparisons], bool)
        self.held = measures == "held"
        self.location = np.array(
            [comparison.role in ("home", "area") for comparison in comparisons], bool
        )
        self.rarest = measures == "rarest"
        self.conflicts = np.isin(measures, ["numbers", "no clash"])
        self.wording = np.isin(measures, ["similarity", "held", "whole"])
        prior = (
            np.array([prior_of(comparison) for comparison in comparisons], np.float64)
            .reshape(-1, 2)
            .T
        )
        self.weights, self.neutral = prior
        rarest = training.features.values[:, self.columns[self.rarest]]
        self.usual_rarest = float(np.quantile(rarest, 0.8)) if rarest.size else 0.0
        self.threshold = 0.0
        if len(training.pairs):
            self._learn(training, prior)
            if training.records.split is None and "spelling" in measures:
                self.credibility = Credibility(
                    training, comparisons, self.predict(training.features)
                )

    def predict(self, features: Features) -> Floats:
        return self._verdict(features, self._values(features))

    def judge(self, features: Features, places: list[int]) -> tuple[Floats, Floats]:
        """The probabilities, and a row for what each of these comparisons adds to the log odds."""
        values = self._values(features)
        above = values[places] - self.neutral[places, None]
        points = np.where(above == above, above, 0) * self.weights[places, None]
        return self._verdict(features, values), LOG_ODDS_PER_POINT * points

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        """Average linkage: one close pair must not join two series of near misses."""
        totals: Floats = np.add.reduceat(self.predict(features), offsets[:-1])
        pairs = np.diff(offsets)
        return sigmoid(logit(totals / pairs) + _SPREAD * np.log(pairs))

    def weigh(self, features: Features) -> Floats:
        weights = np.zeros(features.values.shape)
        weights[:, self.columns] = self.judge(features, list(range(len(self.columns))))[1].T
        return weights

    def report(self) -> dict[str, object]:
        return {"model": "scorecard", "threshold": round(self.threshold, 2)}

    def validate(self) -> None:
        for array in (self.weights, self.neutral):
            require_array(array, np.float64, self.columns.shape)

    def _learn(self, training: Training, prior: Floats) -> None:
        values = self._values(training.features)
        # Fit without details at first: one such as a price may describe an offer, not the thing.
        self.weights = self.weights * ~self.details
        points = self._points(values)
        # Start strict, well towards a perfect pair's points: a lax start can confirm itself.
        known = ~np.isnan(values[:, points >= np.quantile(points, 0.97)])
        perfect = (self.weights * (1 - self.neutral) * ~self.rarest)[:, None] * known
        self.threshold = float(np.median(perfect.sum(axis=0)) * 0.4)
        clashing = (self._conflict(values) >= 0.3) | (values[self.years] == 0).any(axis=0)
        # A large entity's less alike pairs are many, and are no near misses.
        weights, pairs = record_weights(lay_out(training.records)), training.pairs
        small = (
            True if weights is None else np.maximum(weights[pairs.left], weights[pairs.right]) == 1
        )
        for round_ in range(_ROUNDS):
            belief = self._belief(training, points)
            if training.records.split is None:
                belief *= _credible(belief, clashing)
            if round_ < _REWEIGHINGS:
                near_miss = (1 - belief) * sigmoid((points - self.threshold + USUAL_MATCH) / 2)
                self._reweigh(values, belief**2, near_miss * small, prior)
                points = self._points(values)
            self.threshold = threshold_for(training, points, belief)
        if training.records.split is None:
            # However few the matches are, a usual row's exact copy is one.
            some = np.arange(min(len(training.records), _SELF_PAIRS))
            copies = self._points(self._values(training.featurize(Pairs.of(some, some))))
            self.threshold = min(self.threshold, float(np.quantile(copies, 0.1)) - 1)

    def _verdict(self, features: Features, values: Floats) -> Floats:
        probability = self._probability(self._points(values))
        return probability * self.credibility.of(features) if self.credibility else probability

    def _belief(self, training: Training, points: Floats) -> Floats:
        """The probabilities after any competition, sharpened so that doubt teaches little."""
        return sigmoid(2 * logit(contested(training, self._probability(points))))

    def _reweigh(self, values: Floats, match: Floats, near_miss: Floats, prior: Floats) -> None:
        """Move each comparison towards its discriminant between the matches and the near misses."""
        weights, neutral = prior
        trust = np.where(self.details, _PRIOR_DETAILS, _PRIOR_PAIRS)
        high, high_spread = _moments(values, match, neutral + 0.2, trust)
        low, low_spread = _moments(values, near_miss, neutral - 0.2, trust)
        learned = np.clip(0.7 * (high - low) / (high_spread * low_spread + 0.01), 0, 3 * weights)
        between = (high * low_spread + low * high_spread) / (high_spread + low_spread)
        self.weights = np.where(
            self.rarest, weights, weights + _LEARNED_SHARE * (learned - weights)
        )
        # A detail in which matches agree no more than near misses do counts for nothing.
        self.weights[self.details] *= np.clip((high - low) / 0.15, 0, 1)[self.details]
        self.neutral = np.where(
            self.rarest, neutral, np.clip(between, neutral - _DRIFT, neutral + _DRIFT)
        )

    def _values(self, features: Features) -> Floats:
        """A row per comparison."""
        values = features.values.T[self.columns]
        # Sharing only common words counts against, and rarer ones than usual add nothing.
        values[self.rarest] = np.clip(values[self.rarest] - self.usual_rarest, -4, 0)
        # Texts that are alike but for one number or word come from one template, and mean it.
        likeness = np.fmin.reduce(values[self.wording], axis=0, initial=1)
        values[self.wording] -= 2 * self._conflict(values) * np.maximum(likeness - _TEMPLATE, 0)
        # Neighbours share a location, so it confirms only a name that is partly the same.
        name = np.fmin.reduce(values[self.held], axis=0, initial=1)
        values[self.location] = np.minimum(values[self.location], 0.4 + 1.2 * name)
        return values

    def _conflict(self, values: Floats) -> Floats:
        """From 0 to 1, how surely each title has a number or a word in place of the other's."""
        conflict: Floats = np.fmax.reduce(2 - 2 * values[self.conflicts], axis=0, initial=0)
        return conflict.clip(max=1)

    def _points(self, values: Floats) -> Floats:
        points = np.zeros(values.shape[1])
        for row, weight, neutral in zip(values, self.weights, self.neutral, strict=True):
            np.add(points, weight * (row - neutral), out=points, where=row == row)
        return points

    def _probability(self, points: Floats) -> Floats:
        return sigmoid(LOG_ODDS_PER_POINT * (points - self.threshold))


def _credible(belief: Floats, clashing: Flags) -> Floats:
    """Some real duplicates clash. If nearly all the likely pairs do, they are variants instead."""
    clean = float(belief[~clashing].sum() / (belief.sum() + 1))
    return np.where(clashing, min(clean / _CLEAN_SHARE, 1) ** 2, 1)


def _moments(
    values: Floats, weights: Floats, prior_mean: Floats, trust: Ints
) -> tuple[Floats, Floats]:
    """Each row's weighted mean and standard deviation over the pairs that have it."""
    counted = weights > 1e-3
    values, weights = values[:, counted], weights[counted]
    known = ~np.isnan(values) * weights
    values, total = np.nan_to_num(values), known.sum(axis=1) + trust
    mean = ((known * values).sum(axis=1) + trust * prior_mean) / total
    squares = (known * (values - mean[:, None]) ** 2).sum(axis=1)
    return mean, np.sqrt((squares + trust * 0.05) / total)
