"""A linear score for pairs of things, which the table reweighs and sets the threshold of.

Things have near misses at every distance (the next model, volume or edition), so latent classes
cut that continuum at arbitrary places. This model stays near its priors, and moves only for what
a table shows plainly: how alike its sure matches are, how many records have one, and any gap.
"""

import numpy as np

from onefold.plugin.data import Features, ScoredPairs, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, logit, sigmoid
from onefold.toolkit.checks import require_array
from onefold_auto.clues import Clue
from onefold_auto.competition import compete

# A clue's points per unit, and the value at which it says nothing.
_PRIORS = {
    # By what it measures,
    "whole": (14, 0.6),
    "held": (3, 0.85),
    "numbers": (10, 0.85),
    "no clash": (3, 0.8),
    "codes": (6, 0.6),
    "rarest": (2, 0),
    # or else by its field's role,
    "title": (6, 0.7),
    "own": (3, 0.5),
    "home": (4, 0.5),
    "area": (1.5, 0.7),
    # or else by its field's form.
    "number": (2.5, 0.65),
    "amount": (3, 0.55),
    "long text": (4, 0.4),
    "text": (1.5, 0.5),
    "short": (1.5, 0.5),
    "category": (0.3, 0.5),
}
# Unlike an address, coordinates that differ cannot be another spelling of the place.
_COORDINATE = (10, 0.55)
_LOG_ODDS_PER_POINT = 0.7
_USUAL_MATCH = 6
_TEMPLATE = 0.8
_ROUNDS, _REWEIGHINGS = 8, 5
_PRIOR_PAIRS, _PRIOR_DETAILS = 20, 2
# Self-training confirms its own errors, so each of its moves is bounded: the table's share in a
# weight, a neutral value's drift, and the points by which a gap may draw the threshold.
_LEARNED_SHARE, _DRIFT, _REACH = 0.4, 0.1, 4


class Scorecard(Stored):
    def __init__(self, training: Training, clues: list[Clue]) -> None:
        self.columns = np.array([clue.column for clue in clues], np.int64)
        measures = np.array([clue.measure if clue.role == "title" else "" for clue in clues], str)
        self.details = np.array([clue.role == "detail" for clue in clues], bool)
        self.rarest = measures == "rarest"
        self.conflicts = np.isin(measures, ["numbers", "no clash"])
        self.wording = np.isin(measures, ["similarity", "held", "whole"])
        prior = np.array([_prior(clue) for clue in clues], np.float64).reshape(-1, 2).T
        self.weights, self.neutral = prior
        rarest = training.features.values[:, self.columns[self.rarest]]
        self.usual_rarest = float(np.quantile(rarest, 0.8)) if rarest.size else 0.0
        self.threshold = 0.0
        if len(training.pairs):
            self._learn(training, prior)

    def predict(self, features: Features) -> Floats:
        return self._probability(self._points(self._values(features)))

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        """Average linkage: one close pair must not join two series of near misses."""
        totals: Floats = np.add.reduceat(self.predict(features), offsets[:-1])
        return totals / np.diff(offsets)

    def weigh(self, features: Features) -> Floats:
        weights = np.zeros(features.values.shape)
        points = np.nan_to_num(self._values(features).T - self.neutral) * self.weights
        weights[:, self.columns] = _LOG_ODDS_PER_POINT * points
        return weights

    def report(self) -> dict[str, object]:
        return {"model": "scorecard", "threshold": round(self.threshold, 2)}

    def validate(self) -> None:
        for array in (self.weights, self.neutral):
            require_array(array, np.float64, self.columns.shape)

    def _learn(self, training: Training, prior: Floats) -> None:
        values = self._values(training.features)
        # Details may have nothing to do with the thing, so they wait until the rest has spoken.
        self.weights = self.weights * ~self.details
        points = self._points(values)
        # Start strict, well towards a perfect pair's points: a lax start can confirm itself.
        known = ~np.isnan(values[:, points >= np.quantile(points, 0.97)])
        perfect = (self.weights * (1 - self.neutral) * ~self.rarest)[:, None] * known
        self.threshold = float(np.median(perfect.sum(axis=0)) * 0.4)
        for round_ in range(_ROUNDS):
            belief = self._belief(training, points)
            if round_ < _REWEIGHINGS:
                near_miss = (1 - belief) * sigmoid((points - self.threshold + _USUAL_MATCH) / 2)
                self._reweigh(values, belief**2, near_miss, prior)
                points = self._points(values)
            usual = float(((points * belief).sum() + 5 * (_USUAL_MATCH + 2)) / (belief.sum() + 5))
            expected = (usual - _USUAL_MATCH) / 2 - _prevalence(training, belief)
            self.threshold = _gap_near(expected, usual, points[_contenders(training, points)])

    def _belief(self, training: Training, points: Floats) -> Floats:
        """The probabilities after any competition, sharpened so that doubt teaches little."""
        probability = self._probability(points)
        if training.records.split is not None:
            live = probability > 1e-3
            contested = ScoredPairs(training.pairs, probability)[live]
            probability[live] = compete(contested, training.cardinality)
        return sigmoid(2 * logit(probability))

    def _reweigh(self, values: Floats, match: Floats, near_miss: Floats, prior: Floats) -> None:
        """Move each clue towards its discriminant between the matches and the near misses."""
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
        """A row per clue."""
        values = features.values.T[self.columns]
        # Sharing only common words counts against, and rarer ones than usual add nothing.
        values[self.rarest] = np.clip(values[self.rarest] - self.usual_rarest, -4, 0)
        # Texts that are alike but for one number or word come from one template, and mean it.
        conflict = np.fmax.reduce(2 - 2 * values[self.conflicts], axis=0, initial=0).clip(max=1)
        likeness = np.fmin.reduce(values[self.wording], axis=0, initial=1)
        values[self.wording] -= 2 * conflict * np.maximum(likeness - _TEMPLATE, 0)
        return values

    def _points(self, values: Floats) -> Floats:
        points = np.zeros(values.shape[1])
        for row, weight, neutral in zip(values, self.weights, self.neutral, strict=True):
            np.add(points, weight * (row - neutral), out=points, where=row == row)
        return points

    def _probability(self, points: Floats) -> Floats:
        return sigmoid(_LOG_ODDS_PER_POINT * (points - self.threshold))


def _prior(clue: Clue) -> tuple[float, float]:
    if clue.form == "coordinate":
        return _COORDINATE
    return next(_PRIORS[key] for key in (clue.measure, clue.role, clue.form) if key in _PRIORS)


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


def _prevalence(training: Training, belief: Floats) -> float:
    """The points that every pair gains, or loses, from how many records have a match.

    Within one table the gain is small, since a catalogue of variants looks full of matches too.
    Between two, competition stops that, and tables that match throughout can take weak links.
    """
    records = training.records
    best = training.pairs.highest(belief, len(records))
    # A sample holds all the pairs of the first records, and only some of the others'.
    whole = round(len(records) / training.weight / 2) if training.weight > 1 else len(records)
    if records.split is None:
        share = (best[:whole].sum() + 1) / (whole + 3)
        return float(np.clip(np.log(share / (1 - share)), -3, 0.5))
    sides = np.split(best, [records.split])
    fewer, more = sorted(min((s.sum() * training.weight + 1) / (len(s) + 3), 0.995) for s in sides)
    return float(max(np.log(more / (1 - more) / (1 - fewer)) / _LOG_ODDS_PER_POINT, -1))


def _contenders(training: Training, points: Floats) -> Flags:
    """In a link, the pairs that are some record's best, since competition settles the others."""
    if training.records.split is None:
        return np.ones(len(points), bool)
    pairs = training.pairs
    best = pairs.highest(points, len(training.records), -np.inf)
    leading: Flags = points >= np.minimum(best[pairs.left], best[pairs.right])
    return leading


def _gap_near(expected: float, usual: float, points: Floats) -> float:
    """The threshold near the expected one that has fewest pairs on it, for those on both sides."""
    counts, edges = np.histogram(points, 400, (-50, 50))
    middles = (edges[1:] + edges[:-1]) / 2
    choices = np.arange(expected - 3, max(usual - 1.5, expected) + 0.01, 0.25)[:, None]
    density = (np.exp(-0.5 * (choices - middles) ** 2) * counts).sum(axis=1) / np.sqrt(2 * np.pi)
    above = ((middles > choices) * counts).sum(axis=1)
    balance = above * (1 - above / max(counts.sum(), 1))
    cost = (
        np.log((density + 0.5) / (balance + 2)) + 0.5 * ((choices[:, 0] - expected) / _REACH) ** 2
    )
    return float(choices[cost.argmin(), 0])
