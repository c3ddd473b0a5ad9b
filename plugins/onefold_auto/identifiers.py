"""Lets an identifier decide a pair, once the table has shown that it is one.

Any model weighs a code as one field among many, so a terse title outvotes a shared DOI, and a
common name and birthday outvote two national ids. This corrects the model's probability.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from onefold.plugin.data import Features, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, logit
from onefold.toolkit.checks import require
from onefold_auto.comparisons import FieldComparison
from onefold_auto.similarity import holders
from onefold_auto.types import AGREEMENT, CLOSE, PARTIAL
from onefold_auto.types.codes import Code, Registered

_DECIDED, _SURE = 0.99, 0.9
_MOST_PAIRS = 50_000
# It takes this many pairs to show what a code is, unless it is a registry's.
_FEWEST_PAIRS = 10
# Until then, two codes of one registry part all but the surest pairs.
_UNSHOWN = 0.55
# An identifier's holders are mostly one entity, and its sure matches hardly ever differ in it.
_LEAST_FITTING, _MOST_CLASHING = 0.8, 0.03
# A title fits another that holds this share of its words.
_HELD = 0.75
# A value is one entity's unless it has more holders than this, and several times the usual number.
_FEW_HOLDERS, _CROWD = 4, 3


@dataclass(frozen=True)
class Identifier(Stored):
    """An equal value joins a pair that fits, if it has `least_rarity`. Values less alike than
    `clash` multiply the probability by `doubt`, unless a contact confirms the pair."""

    comparison: FieldComparison
    joins: bool
    least_rarity: float
    clash: float
    doubt: float


class Identifiers(Stored):
    def __init__(
        self,
        training: Training,
        comparisons: list[FieldComparison],
        predict: Callable[[Features], Floats],
    ) -> None:
        self.comparisons = comparisons
        self.found: list[Identifier] = []
        fields = {field.name: field for field in training.records.fields}
        step = len(training.pairs) // _MOST_PAIRS + 1
        pairs, values = training.pairs[::step], training.features.values[::step]
        for comparison in comparisons:
            field = fields.get(training.features.columns[comparison.column].name)
            if not (field and isinstance(field.type, Code) and comparison.role == "own"):
                continue
            known = np.flatnonzero(~np.isnan(values[:, comparison.column]))
            if comparison.rarity < 0 or not len(known):
                continue
            blind = values[known]
            blind[:, comparison.column], blind[:, comparison.rarity] = np.nan, 0
            probability = predict(Features(training.features.columns, blind))
            sharers = holders(field)[field.codes[pairs.left[known]]]
            registered = isinstance(field.type, Registered)
            found = self._learned(comparison, values[known], probability, sharers, registered)
            if found.joins or found.doubt < 1:
                self.found.append(found)

    def decide(
        self, features: Features, probability: Floats, offsets: Ints | None = None
    ) -> Floats:
        """For each pair, or for each run of pairs between two groups."""

        def anywhere(flags: Flags) -> Flags:
            return flags if offsets is None else np.logical_or.reduceat(flags, offsets[:-1])

        values = features.values
        joined, doubt = np.zeros(len(probability), bool), np.ones(len(probability))
        for identifier in self.found:
            comparison = identifier.comparison
            equal = values[:, comparison.column] == 1
            if identifier.joins:
                rare = values[:, comparison.rarity] >= identifier.least_rarity
                fitting = self._fitting(values)
                joined |= anywhere(equal & rare & fitting) & ~anywhere(equal & ~fitting)
            excused = anywhere(equal | self._confirmed(values, comparison))
            clashing = anywhere(values[:, comparison.column] < identifier.clash)
            doubt[clashing & ~excused] *= identifier.doubt
        return np.where(joined, np.maximum(probability, _DECIDED), probability) * doubt

    def credit(self, features: Features, probability: Floats, weights: Floats) -> None:
        """Add to the first identifier that each pair has what `decide` adds to its log odds."""
        change = logit(self.decide(features, probability)) - logit(probability)
        for identifier in self.found:
            known = ~np.isnan(features.values[:, identifier.comparison.column])
            weights[known, identifier.comparison.column] += change[known]
            change[known] = 0

    def validate(self) -> None:
        require(all(0 <= found.doubt <= 1 for found in self.found), "it has an odd identifier")

    def _learned(
        self,
        comparison: FieldComparison,
        values: Floats,
        probability: Floats,
        sharers: Floats,
        registered: bool,
    ) -> Identifier:
        """`probability` is the model's without the code, so that the code cannot prove itself."""
        similarity, clash = values[:, comparison.column], AGREEMENT if registered else CLOSE
        equal, fewest = similarity == 1, 1 if registered else _FEWEST_PAIRS
        usual = np.average(sharers[equal], weights=sharers[equal] ** -2.0) if equal.any() else 0
        few = equal & (sharers <= max(_FEW_HOLDERS, _CROWD * usual))
        fitting = (self._fitting(values) | (probability > 0.5))[few]
        # The code must also mostly follow the model, or it may number a family of variants.
        followed = registered or (few.any() and (probability[few] > 0.5).mean() >= _LEAST_FITTING)
        joins = bool(len(fitting) >= fewest and fitting.mean() >= _LEAST_FITTING and followed)
        least_rarity = float(values[few, comparison.rarity].min()) if joins else 0.0
        confirmed, sure = self._confirmed(values, comparison), probability >= _SURE
        shown = sure & confirmed if (sure & confirmed).sum() >= _FEWEST_PAIRS else sure
        clashing, doubt = similarity < clash, 1.0
        rate = clashing[shown].sum() / max(int(shown.sum()), 1)
        if joins and shown.sum() >= _FEWEST_PAIRS and rate <= _MOST_CLASHING:
            # Only as many likely pairs may be matches as that rate of clashes accounts for.
            expected = (rate + 0.1 / shown.sum()) * probability[~clashing & ~confirmed].sum()
            doubt = min(expected / (probability[clashing & ~confirmed].sum() + 1), 1)
        elif registered and shown.sum() < _FEWEST_PAIRS:
            doubt = _UNSHOWN
        return Identifier(comparison, joins, least_rarity, clash, float(doubt))

    def _columns(self, values: Floats, wanted: Callable[[FieldComparison], bool]) -> Floats:
        return values[
            :, [comparison.column for comparison in self.comparisons if wanted(comparison)]
        ]

    def _fitting(self, values: Floats) -> Flags:
        """Whether the rest leaves room for one entity. People may change a name, but relatives
        share a policy or an account; things may shorten a title, but chapters share a DOI."""
        if any(comparison.role == "given" for comparison in self.comparisons):
            clashes = self._columns(values, lambda c: c.role in ("given", "birth", "sex")) < PARTIAL
            agrees = self._columns(values, lambda c: c.role in ("given", "birth")) >= AGREEMENT
            return np.asarray(agrees.any(axis=1) & ~clashes.any(axis=1))
        held = self._columns(values, lambda comparison: comparison.measure == "held")
        if not held.shape[1]:
            return np.zeros(len(values), bool)
        numbers = self._columns(
            values,
            lambda comparison: (
                comparison.form in ("number", "year") or comparison.measure == "numbers"
            ),
        )
        return np.asarray(~((held < _HELD).any(axis=1) | (numbers < PARTIAL).any(axis=1)))

    def _confirmed(self, values: Floats, code: FieldComparison) -> Flags:
        """Whether the pair shares a contact or another code."""
        contacts = self._columns(values, lambda c: c.role in ("own", "home") and c != code)
        return np.asarray((contacts >= AGREEMENT).any(axis=1))
