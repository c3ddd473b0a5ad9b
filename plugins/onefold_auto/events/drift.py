"""Links payments that arrive later, and perhaps a little smaller.

A Fellegi-Sunter model, fitted by expectation-maximisation. The matches show which gaps in time and
amount are usual, and random pairs show how often chance gives them.
"""

from typing import Self

import numpy as np

from onefold.plugin.data import Features, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints, sigmoid
from onefold.toolkit.checks import require, require_array
from onefold_auto.assignment import one_to_one, prior_odds
from onefold_auto.comparisons import FieldComparison
from onefold_auto.events.gaps import GAP, LONGEST_LAG
from onefold_auto.people.levels import GRADES, LEVELS, MISSING, cells_of, u_probabilities

_ROUNDS, _RANDOM_PAIRS, _PRIOR_PAIRS = 8, 50_000, 10
_TELLING_START = 1
_DAYS = np.array([0.5, 1.5, 2.5, 3.5, 5.5, 7.5, 10.5, 14.5, 21.5, 45, 90])
_RATIOS = np.array([1e-7, 0.001, 0.003, 0.01, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1, 0.2, 0.5])
# The edges of the bins of lags, log ratios and the rarity that two texts' starts do not share.
_EDGES = (
    np.append(-_DAYS[::-1], _DAYS),
    np.append(-_RATIOS[::-1], _RATIOS),
    np.array([1e-3, 0.5, 1, 2, 3, 4, 6, 8]),
)
# Before any match is seen, the gap at which a bin is half as likely as the one of no gap.
_USUAL_GAPS = (5, 0.02, 2)
# The model applies if this many matches are days apart, and this share, yet most within the limit.
_FEWEST_LATE, _LEAST_LATE, _MOSTLY = 5, 0.1, 0.8
# Dates in which strangers are as close as that say when a file was made, not when a row happened.
_MOST_CLOSE_BY_CHANCE = 0.75


class Drift(Stored):
    """`gaps` are the columns of `GapFeatures`. `by_bin` has their log likelihood ratios, and
    `by_cell` those of the other fields."""

    def __init__(
        self, training: Training, comparisons: list[FieldComparison], gaps: list[int], seed: int
    ) -> None:
        columns, records = training.features.columns, training.records
        measured = {columns[gap].field for gap in gaps[:2]}
        self.gaps, self.comparisons = (
            gaps,
            [
                comparison
                for comparison in comparisons
                if comparison.rarity >= 0 and columns[comparison.column].field not in measured
            ],
        )
        worded = {columns[gap].field for gap in gaps[2:]}
        self.worded = [
            i for i, c in enumerate(self.comparisons) if columns[c.column].field in worded
        ]
        strangers = training.featurize(records.random_pairs(_RANDOM_PAIRS, seed).distinct())
        self.close_by_chance = float((np.abs(self._lags(strangers)) <= LONGEST_LAG).mean())
        ones, cells = np.ones(len(strangers)), self._cells(strangers)
        chance = [
            u_probabilities(comparison, own, ones)
            for comparison, own in zip(self.comparisons, cells, strict=True)
        ]
        by_chance = [_shares(b, ones, _flat(i), 1) for i, b in enumerate(self._bins(strangers))]
        # How often strangers share a start is its rarity, which `_terms` adds.
        by_chance[2:] = [np.ones(1)] * len(by_chance[2:])
        bins, cells = self._bins(training.features), self._cells(training.features)
        sizes = (records.split or 0, len(records) - (records.split or 0))
        belief: Floats = np.zeros(len(training.pairs))
        self.matched = min(sizes) / 4
        for _ in range(_ROUNDS):
            self.by_bin = [
                np.append(np.log(_shares(own, belief, _peaked(i), _PRIOR_PAIRS) / by_chance[i]), 0)
                for i, own in enumerate(bins)
            ]
            self.by_cell = [_log_ratios(own, belief, chance[i]) for i, own in enumerate(cells)]
            self.prior = float(np.log(prior_odds(self.matched, *sizes)))
            odds = self.prior + self._terms(training.features, bins, cells).sum(axis=0)
            belief = one_to_one(training.pairs, np.exp(odds.clip(max=100)))
            self.matched = float(belief.sum() * training.weight)
        lags = np.abs(self._lags(training.features)[belief > 0.5])
        self.late, self.sure = int(((lags > 0) & (lags <= LONGEST_LAG)).sum()), len(lags)
        self.overdue = int((lags > LONGEST_LAG).sum())

    @classmethod
    def fitting(
        cls, training: Training, comparisons: list[FieldComparison], seed: int
    ) -> Self | None:
        """The model, if the table has its features and the matches do arrive late."""
        gaps = [i for i, column in enumerate(training.features.columns) if column.measure == GAP]
        if len(gaps) not in (2, 4) or not len(training.pairs):
            return None
        model = cls(training, comparisons, gaps, seed)
        late = model.late >= max(_FEWEST_LATE, _LEAST_LATE * model.sure)
        prompt = model.overdue <= (1 - _MOSTLY) * model.sure
        return model if late and prompt and model.close_by_chance < _MOST_CLOSE_BY_CHANCE else None

    def predict(self, features: Features) -> Floats:
        return sigmoid(self.prior + self.weigh(features).sum(axis=1))

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        return np.maximum.reduceat(self.predict(features), offsets[:-1])

    def weigh(self, features: Features) -> Floats:
        weights = np.zeros(features.values.shape)
        terms = self._terms(features, self._bins(features), self._cells(features))
        weights[:, [*self.gaps[:3], *(comparison.column for comparison in self.comparisons)]] = (
            terms.T
        )
        return weights

    def report(self) -> dict[str, object]:
        return {"model": "drift", "late": round(self.late / max(self.sure, 1), 2)}

    def validate(self) -> None:
        require(len(self.by_bin) == len(self.gaps[:3]), "it has odd gaps")
        for ratios, edges in zip(self.by_bin, _EDGES, strict=False):
            require_array(ratios, np.float64, (len(edges) + 2,))
        for ratios in self.by_cell:
            require_array(ratios, np.float64, (MISSING + 1,))

    def _lags(self, features: Features) -> Floats:
        return features.values[:, self.gaps[0]]

    def _bins(self, features: Features) -> list[Ints]:
        """A missing gap is in bin -1."""
        columns = features.values.T[self.gaps[:2] + self.gaps[3:]]
        return [
            np.where(np.isnan(column), -1, np.searchsorted(edges, column))
            for column, edges in zip(columns, _EDGES, strict=False)
        ]

    def _cells(self, features: Features) -> Ints:
        """A text's words count only where its start has not, or they would count twice."""
        cells = cells_of(features, self.comparisons)
        for comparison in self.worded:
            cells[comparison, features.values[:, self.gaps[2]] > _TELLING_START] = MISSING
        return cells

    def _terms(self, features: Features, bins: list[Ints], cells: Ints) -> Floats:
        """A row of log likelihood ratios for each gap, and then for each other field."""
        tables = zip([*self.by_bin, *self.by_cell], [*bins, *cells], strict=True)
        terms = np.array([ratios[own] for ratios, own in tables])
        if len(self.gaps) > 2:
            terms[2] += np.nan_to_num(features.values[:, self.gaps[2]])
        return terms


def _shares(bins: Ints, weights: Floats, prior: Floats, trust: float) -> Floats:
    counts = np.bincount(bins + 1, weights, len(prior) + 1)[1:] + trust * prior
    shares: Floats = counts / counts.sum()
    return shares


def _flat(gap: int) -> Floats:
    return np.full(len(_EDGES[gap]) + 1, 1 / (len(_EDGES[gap]) + 1))


def _peaked(gap: int) -> Floats:
    edges = np.abs(_EDGES[gap])
    nearest = np.minimum(np.append(edges[0], edges), np.append(edges, edges[-1]))
    prior: Floats = 1 / (1 + (nearest / _USUAL_GAPS[gap]) ** 4)
    prior[np.searchsorted(_EDGES[gap], 0)] = prior.sum() / 2
    return prior / float(prior.sum())


def _log_ratios(cells: Ints, belief: Floats, chance: Floats) -> Floats:
    """By cell. Before any match is seen, a field is as likely shared as left to chance."""
    prior = chance[:, 0] / chance[:, 0].sum() / 2 + (np.arange(LEVELS) == LEVELS - 1) / 2
    levels = _shares(np.where(cells == MISSING, -1, cells // GRADES), belief, prior, _PRIOR_PAIRS)
    return np.append(np.log(levels[:, None] / chance), 0)
