"""A Fellegi-Sunter model with several latent classes, fitted by expectation-maximisation.

docs/architecture.md has the formula. Here `levels` are its m-probabilities (and, last, c), `chance`
its u-probabilities, `ratios` its r, and `rates` its prior odds.
"""

import numpy as np

from onefold.plugin.data import Features, Pairs, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, expand
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.components import components
from onefold.toolkit.kernel import kernel
from onefold_auto.comparisons import FieldComparison
from onefold_auto.people.latent_classes import CLASSES, MATCHES, expected_levels, share_bounds
from onefold_auto.people.levels import GRADES, LEVELS, MISSING, cells_of, u_probabilities

_CLASSES = len(CLASSES)
_ROUNDS = 12
_RANDOM_PAIRS = 50_000
_MOST_PAIRS, _MOST_COPIES = 80_000, 3
# The priors weigh as much as this many pairs, or records.
_PRIOR_PAIRS, _PRIOR_DETAILS = 30, 3
_PRIOR_RECORDS = 10
# Pairs that sure matches connect get `_TIE` times the odds, unless their group is very large.
_SURE, _TIE, _LARGEST_GROUP = 0.9, 100, 40
# Values clash below this level. Clashing matches are capped at this share of the other matches.
_UNLIKE, _CLASHING = 5, 0.15


class FellegiSunter(
    Stored, formerly="onefold_auto.people.mixture:Mixture", renamed={"clues": "comparisons"}
):
    """`ratios` is by comparison, cell and class. `rates` is each class's odds against strangers."""

    matches = MATCHES["person"]
    ratios: Floats

    def __init__(self, training: Training, comparisons: list[FieldComparison], seed: int) -> None:
        records, self.comparisons = training.records, comparisons
        bounds = np.array(
            [[share_bounds(e, comparison) for e in CLASSES] for comparison in comparisons]
        )
        prior = np.array(
            [[expected_levels(e, comparison) for e in CLASSES] for comparison in comparisons]
        )
        expected = np.array([latent.pairs for latent in CLASSES])
        # The floor stops a tiny table from getting a high prior that any two rows are related.
        pairs_per_record = max(records.possible_pairs / len(records), 50)
        self.rates = expected / pairs_per_record

        random = records.random_pairs(min(_RANDOM_PAIRS, 5 * records.possible_pairs), seed)
        strangers = cells_of(training.featurize(random.distinct()), comparisons)
        chance, levels = self._u_probabilities(strangers, np.ones(strangers.shape[1])), prior.copy()
        self._tabulate(levels, chance)
        # In a small table, random pairs include real matches.
        chance = self._u_probabilities(strangers, 1 - self._probability(strangers))

        step, every = (
            len(training.pairs) // _MOST_PAIRS + 1,
            cells_of(training.features, comparisons),
        )
        copies = cells_of(
            training.featurize(_copies(training, training.weight * step)), comparisons
        )
        cells = np.ascontiguousarray(np.hstack([every[:, ::step], copies]))
        clashing = _clashing(cells, comparisons)
        tied: Ints = np.empty(0, int)
        # Fit without details at first: one such as a price may describe an order, not the person.
        named = any(comparison.role == "family" for comparison in comparisons)
        details = np.array([named and comparison.role == "detail" for comparison in comparisons])
        undetailed = np.where(details[:, None], np.int16(MISSING), cells)
        prior *= np.where(details, _PRIOR_DETAILS, _PRIOR_PAIRS)[:, None, None]
        for round_ in range(_ROUNDS):
            self._tabulate(levels, chance)
            belief = self._beliefs(undetailed if round_ < _ROUNDS // 3 else cells)
            if round_ == _ROUNDS // 2:
                tied = np.flatnonzero(_tied(training, self._probability(every))[::step])
            belief[tied] = _reweighed(belief[tied], _TIE)
            belief[clashing] = _reweighed(belief[clashing], _allowance(belief, clashing))
            levels = _bounded(self._levels(cells, belief, levels, prior), bounds)
            self.found = belief[:, :-1].sum(axis=0) * training.weight * step
            per_record = (self.found + _PRIOR_RECORDS * expected) / (len(records) + _PRIOR_RECORDS)
            self.rates = per_record / pairs_per_record
        self._tabulate(levels, chance)
        self.matches = MATCHES[records.survey.entity if records.survey else "person"]

    def predict(self, features: Features) -> Floats:
        return self._probability(cells_of(features, self.comparisons))

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        """Pools each field over the pairs that have it, so gaps in one record cost nothing."""
        return self._probability(cells_of(features, self.comparisons), offsets)

    def weigh(self, features: Features) -> Floats:
        """What the log odds would lose if each comparison were missing."""
        cells, count = cells_of(features, self.comparisons), len(self.comparisons)
        # The pairs once without each comparison, and last with all of them.
        blanked = np.where(np.eye(count, count + 1, dtype=bool)[..., None], MISSING, cells[:, None])
        belief = self._beliefs(blanked.reshape(count, -1).astype(np.int16))
        same, other = (side.sum(axis=1).clip(1e-300) for side in np.hsplit(belief, [self.matches]))
        odds = np.log(same / other).reshape(count + 1, -1)
        weights = np.zeros(features.values.shape)
        weights[:, [comparison.column for comparison in self.comparisons]] = (
            odds[-1] - odds[:-1]
        ).T
        return weights

    def report(self) -> dict[str, object]:
        counts = {e.name: round(float(n)) for e, n in zip(CLASSES, self.found, strict=True)}
        return {"model": "mixture", "pairs by explanation": counts}

    def validate(self) -> None:
        # A model saved with fewer classes gives the later ones no odds.
        if (lacking := _CLASSES - len(self.rates)) > 0:
            self.ratios = np.pad(self.ratios, [(0, 0), (0, 0), (0, lacking)], constant_values=1)
            self.rates, self.found = (np.pad(a, (0, lacking)) for a in (self.rates, self.found))
        require(self.matches in MATCHES.values(), "it has odd matches")
        shape = (len(self.comparisons), MISSING + 1, len(CLASSES))
        require_array(self.ratios, np.float64, shape, (0, np.inf))
        require_array(self.rates, np.float64, shape[2:], (0, np.inf))
        require(
            all(c.column >= 0 and c.rarity >= -1 for c in self.comparisons),
            "a comparison has no column",
        )

    def _u_probabilities(self, strangers: Ints, weights: Floats) -> Floats:
        return np.array(
            [u_probabilities(c, strangers[i], weights) for i, c in enumerate(self.comparisons)]
        )

    def _tabulate(self, levels: Floats, chance: Floats) -> None:
        shared = levels[:, :, :-1].transpose(0, 2, 1)[:, :, None, :]
        ratios = levels[:, None, None, :, -1] + shared / chance[..., None]
        ratios = ratios.reshape(len(self.comparisons), MISSING, len(CLASSES))
        self.ratios = np.ascontiguousarray(np.append(ratios, np.ones_like(ratios[:, :1]), axis=1))

    def _levels(self, cells: Ints, belief: Floats, levels: Floats, prior: Floats) -> Floats:
        """The maximisation step: each cell's pairs are split between shared and chance."""
        counts = np.zeros_like(self.ratios)
        _tally(cells, belief, counts)
        by_chance = counts * levels[:, None, :, -1] / self.ratios.clip(1e-300)
        shared = np.maximum(counts - by_chance, 0)[:, :MISSING]
        shared = (
            shared.reshape(len(self.comparisons), LEVELS, GRADES, -1).sum(axis=2).transpose(0, 2, 1)
        )
        tallies = np.append(shared, by_chance[:, :MISSING].sum(axis=1)[..., None], axis=2)
        tallies = (tallies + prior) * (prior > 0)
        updated: Floats = tallies / tallies.sum(axis=2, keepdims=True)
        return updated

    def _beliefs(self, cells: Ints, offsets: Ints | None = None) -> Floats:
        """For each pair, or run of them: the probability of each class, then of strangers."""
        runs = np.arange(cells.shape[1] + 1) if offsets is None else offsets.astype(np.int64)
        belief = np.empty((len(runs) - 1, _CLASSES + 1))
        _believe(cells, runs, np.array(self.ratios), np.append(self.rates, 1), belief)
        return belief

    def _probability(self, cells: Ints, offsets: Ints | None = None) -> Floats:
        belief = self._beliefs(cells, offsets)
        return np.minimum(sum(belief.T[1 : self.matches], belief[:, 0]), 1)


def _bounded(levels: Floats, bounds: Floats) -> Floats:
    shared = levels[..., :-1].sum(axis=2)
    wanted = shared.clip(bounds[..., 0], bounds[..., 1])
    scaled = levels[..., :-1] * (wanted / shared.clip(1e-300))[..., None]
    return np.append(
        scaled, np.where(wanted == shared, levels[..., -1], 1 - wanted)[..., None], axis=2
    )


def _copies(training: Training, thinning: float) -> Pairs:
    """Records beside themselves, once for each row that repeats them, up to a few."""
    if training.copies is None or training.records.split is not None:
        return Pairs.of([], [])
    sample = training.copies[: round(len(training.records) / thinning)]
    repeated = expand(np.minimum(sample - 1, _MOST_COPIES))[0][:_MOST_PAIRS]
    return Pairs.of(repeated, repeated)


def _tied(training: Training, probability: Floats) -> Flags:
    """The pairs that a chain of sure ones connects. They show how unlike a real match can be."""
    pairs, sure = training.pairs, training.pairs[probability > _SURE]
    group = components(sure.left, sure.right, len(training.records))
    own = group[pairs.left]
    tied: Flags = (own == group[pairs.right]) & (np.bincount(group)[own] <= _LARGEST_GROUP)
    return tied


def _clashing(cells: Ints, comparisons: list[FieldComparison]) -> Ints:
    """The pairs that differ in a name, a birth or sex, with no equal value to make up for it but
    a detail, which strangers of one circle share."""
    levels = cells // GRADES
    fixed = levels[
        [comparison.role in ("given", "family", "birth", "sex") for comparison in comparisons]
    ]
    telling = levels[[comparison.role in ("birth", "own") for comparison in comparisons]]
    return np.flatnonzero((fixed < _UNLIKE).any(axis=0) & (telling != LEVELS - 1).all(axis=0))


def _allowance(belief: Floats, clashing: Ints) -> float:
    """The factor that keeps the clashing matches a small minority.
    Otherwise a table with no duplicates teaches that its most alike strangers are some."""
    matches = belief[:, : MATCHES["person"]].sum(axis=1)
    doubtful = float(matches[clashing].sum())
    return min(_CLASHING * (float(matches.sum()) - doubtful + 1) / (doubtful + 1e-9), 1) ** 2


def _reweighed(belief: Floats, factor: float) -> Floats:
    """With the odds of a match multiplied."""
    belief[:, : MATCHES["person"]] *= factor
    shares: Floats = belief / belief.sum(axis=1, keepdims=True)
    return shares


@kernel
def _believe(cells: Ints, offsets: Ints, ratios: Floats, rates: Floats, belief: Floats) -> None:
    """Multiplies the prior odds by each comparison's mean ratio over the run, in linear time."""
    for run in range(len(belief)):
        for kind in range(_CLASSES + 1):
            belief[run, kind] = rates[kind]
    totals = np.empty(_CLASSES)
    for comparison in range(len(cells)):
        own, table = cells[comparison], ratios[comparison]
        if len(belief) == len(own):
            for pair in range(len(own)):
                for kind in range(_CLASSES):
                    belief[pair, kind] *= table[own[pair], kind]
        else:
            for run in range(len(belief)):
                totals[:], known = 0, 0
                for cell in own[offsets[run] : offsets[run + 1]]:
                    known += cell != MISSING
                    for kind in range(_CLASSES):
                        totals[kind] += table[cell, kind] * (cell != MISSING)
                for kind in range(_CLASSES if known else 0):
                    belief[run, kind] *= totals[kind] / known
        # Scaling now and then keeps a wide table's product within range.
        for run in range(
            len(belief) if comparison % 16 == 15 or comparison == len(cells) - 1 else 0
        ):
            total = 0.0
            for kind in range(_CLASSES + 1):
                total += belief[run, kind]
            total = 1 / total
            for kind in range(_CLASSES + 1):
                belief[run, kind] *= total


@kernel
def _tally(cells: Ints, belief: Floats, counts: Floats) -> None:
    for comparison in range(len(cells)):
        for pair in range(cells.shape[1]):
            for kind in range(_CLASSES):
                counts[comparison, cells[comparison, pair], kind] += belief[pair, kind]
