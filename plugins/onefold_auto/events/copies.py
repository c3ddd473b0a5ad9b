"""Matches the pairs that are one row entered twice."""

import numpy as np

from onefold.plugin.data import Features, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, sigmoid
from onefold.toolkit.checks import require_array
from onefold_auto.comparisons import FieldComparison
from onefold_auto.events.grades import GAP, MISKEYED
from onefold_auto.similarity import holders
from onefold_auto.survey.entity import is_time
from onefold_auto.types import AGREEMENT, VARIANT

# Copies differ in at most this share of a row's entropy, and siblings in up to the larger share.
_COPY, _SIBLING = 0.3, 0.5
# A prior count of siblings, so that a field may differ only once the data shows that it does.
_PRIOR_SIBLINGS = 2
# The log odds of a perfect copy, and what a typo or a gap takes from them.
_SURE, _BLEMISH = 5.0, 0.7
# The share of a field's differences is soon certain, so its odds count by this power.
_SHARPNESS = 3
# Fewer records than this cannot show how varied a field is.
_FEWEST_RECORDS = 5


class Copies(Stored):
    """Copies may differ by typos and gaps. They may differ outright in a field only if they share
    an identifier, and most such pairs agree in that field. Otherwise the field tells siblings
    apart, as the item does on the lines of one order.

    `tolerance` is the log odds of a pair that differs in each field, and `slips` of one that
    seems miskeyed there. That too is believed only where other differences are rare.
    """

    def __init__(self, training: Training, comparisons: list[FieldComparison]) -> None:
        self.comparisons = [
            comparison
            for comparison in comparisons
            if comparison.measure == "similarity" and comparison.rarity >= 0
        ]
        by_name = {field.name: field for field in training.records.fields}
        fields = [by_name[str(training.features.columns[c.column].field)] for c in self.comparisons]
        copies = np.ones(len(training.records)) if training.copies is None else training.copies
        counts = [holders(field) for field in fields]
        self.entropy = np.array([_entropy(holders(field, copies)) for field in fields])
        self.times = np.array([is_time(field) for field in fields], bool)
        self.codes = np.array([field.type.role == "own" for field in fields], bool)
        # In a field of mostly unique values, the rarity of one that hardly any other row has.
        self.keys = np.array([2 * len(count) > count.sum() for count in counts], bool)
        self.unique = np.log([count.sum() / 3 + 1 for count in counts])
        self.needed = float(np.log(copies.sum())) * (len(copies) >= _FEWEST_RECORDS)
        similarity, rarity = self._values(training.features)
        close = (self._lost(similarity) <= _SIBLING) & self._keyed(similarity, rarity).any(axis=0)
        differing = similarity[:, close] < GAP
        agreeing = (~differing[:, differing.sum(axis=0) <= 1]).sum(axis=1) * training.weight
        siblings = differing.sum(axis=1) * training.weight + _PRIOR_SIBLINGS
        self.tolerance = _SHARPNESS * np.log((2 * (agreeing + (copies - 1).sum()) + 0.1) / siblings)
        differing = similarity < GAP
        alone = differing & (differing.sum(axis=0) == 1)
        slipped = (alone & (similarity == np.float32(MISKEYED))).sum(axis=1)
        others = alone.sum(axis=1) - slipped
        self.slips = np.log((slipped + 0.1) / (others + _PRIOR_SIBLINGS))

    def predict(self, features: Features) -> Floats:
        return self._probability(*self._values(features))

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        """Each field counts by its closest two values. A gap counts only where there are no two,
        so that a row with one cannot join rows that differ there."""
        similarity, rarity = self._values(features)
        gaps = similarity == GAP
        closest = np.fmax.reduceat(np.where(gaps, np.nan, similarity), offsets[:-1], axis=1)
        closest[np.isnan(closest) & np.logical_or.reduceat(gaps, offsets[:-1], axis=1)] = GAP
        return self._probability(closest, np.maximum.reduceat(rarity, offsets[:-1], axis=1))

    def weigh(self, features: Features) -> Floats:
        similarity, rarity = self._values(features)
        gains = _SURE * (self.entropy / self.entropy.sum())[:, None] * (similarity >= AGREEMENT)
        weights = np.zeros(features.values.shape)
        weights[:, [c.column for c in self.comparisons]] = (
            gains + self._costs(similarity, rarity)
        ).T
        return weights

    def report(self) -> dict[str, object]:
        return {"model": "copies"}

    def validate(self) -> None:
        for array in (self.entropy, self.unique, self.tolerance, self.slips):
            require_array(array, np.float64, (len(self.comparisons),))

    def _probability(self, similarity: Floats, rarity: Floats) -> Floats:
        # Rows of a few common values are alike by chance.
        agreeing = similarity >= AGREEMENT
        surprise = np.minimum((rarity * agreeing).sum(axis=0), self._weight(agreeing) + 1)
        odds = _SURE + self._costs(similarity, rarity).sum(axis=0)
        return sigmoid(np.minimum(2 * (surprise - self.needed), odds))

    def _values(self, features: Features) -> tuple[Floats, Floats]:
        """A row per field."""
        values = features.values.T
        rarity = np.nan_to_num(values[[c.rarity for c in self.comparisons]])
        return values[[c.column for c in self.comparisons]], rarity

    def _weight(self, chosen: Flags) -> Floats:
        weight: Floats = np.einsum("f,fp->p", self.entropy, chosen)
        return weight

    def _lost(self, similarity: Floats) -> Floats:
        """The share of each pair's entropy in which it differs. A gap counts half."""
        lost = self._weight(similarity < GAP) + self._weight(similarity == GAP) / 2
        share: Floats = lost / self._weight(similarity >= 0).clip(1e-9)
        return share

    def _keyed(self, similarity: Floats, rarity: Floats) -> Flags:
        keyed: Flags = (
            (similarity > VARIANT) & (rarity >= self.unique[:, None]) & self.keys[:, None]
        )
        return keyed

    def _costs(self, similarity: Floats, rarity: Floats) -> Floats:
        """What each field takes from the log odds of a perfect copy."""
        keyed, near = self._keyed(similarity, rarity), self._lost(similarity) <= _COPY
        # The same payment comes again next month, so only a code or a time excuses another date.
        dated = keyed[self.times | self.codes].any(axis=0)
        excused = np.where(self.times[:, None], dated, keyed.any(axis=0)) & near
        differing = np.where(excused, np.minimum(self.tolerance, 3)[:, None], -2 * _SURE) - _SURE
        slipped = (similarity == np.float32(MISKEYED)) & ((similarity < GAP).sum(axis=0) == 1)
        slip = np.minimum(self.slips, 3)[:, None] - _SURE
        differing = np.where(slipped, np.maximum(differing, slip), differing)
        outright = (similarity < GAP) | ((similarity == GAP) & ~near)
        blemished = (similarity < 1) & ~outright.any(axis=0)
        return np.select([outright, blemished], [differing, -_BLEMISH], 0)


def _entropy(counts: Floats) -> float:
    """A little more than a field's entropy, so that even a constant one has some weight."""
    shares = counts[counts > 0] / max(float(counts.sum()), 1)
    return float(0.1 - np.dot(shares, np.log(shares)))
