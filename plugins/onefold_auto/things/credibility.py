"""How far a table bears out its doubtful matches.

Duplicates leave a trail: some are plain copies, and others differ in wording while another field
confirms them. Near misses leave none. So two kinds of pair are believed only in proportion to the
plain ones: those that the other fields contradict, and those that rest on a reworded title alone.
"""

import numpy as np

from onefold.plugin.data import Features, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold_auto.comparisons import FieldComparison
from onefold_auto.types import AGREEMENT, PARTIAL

PLAIN, CONTRADICTED, REWORDED = range(3)
# How many true pairs of each kind one plain pair vouches for.
_VOUCHED = np.array([np.inf, 0.3, 0.25])
# Where this share of the records seem to have a match, the table is one of many sources, and their
# wording varies. Doubt fades between the two.
RARE, _COMMON = 0.25, 0.45
# The other fields confirm a pair if about this many records at most share what they agree on.
_CONFIRMING_HOLDERS = 4


class Credibility(Stored):
    """`factors` multiply the probability of each kind of pair."""

    def __init__(
        self, training: Training, comparisons: list[FieldComparison], probability: Floats
    ) -> None:
        self.spelling = next(
            comparison.column for comparison in comparisons if comparison.measure == "spelling"
        )
        self.title = next(
            comparison.column for comparison in comparisons if comparison.role == "title"
        )
        self.others = [
            comparison
            for comparison in comparisons
            if comparison.role != "title"
            and comparison.rarity >= 0
            and comparison.form != "category"
        ]
        size, copies = len(training.records), training.copies
        self.needed = float(np.log(max(size / _CONFIRMING_HOLDERS, 1)))
        believed = probability > 0.5
        counts = (
            np.bincount(self._kinds(training.features)[believed], minlength=3) * training.weight
        )
        plain = counts[PLAIN] + (0 if copies is None else (copies > 1).sum())
        # One doubtful pair is allowed anyway, since a small table has too few to judge by.
        earned = np.minimum(_VOUCHED * (plain + 1) / np.maximum(counts, 1), 1)
        earned = np.where(counts <= 1, 1, earned)
        matched = len(training.pairs[believed].records(size)) * training.weight / size
        self.factors = np.maximum(earned, np.interp(matched, [RARE, _COMMON], [0, 1]))

    def of(self, features: Features) -> Floats:
        factors: Floats = self.factors[self._kinds(features)]
        return factors

    def mistyped(self, features: Features) -> Flags:
        """The pairs whose titles are spelled almost alike, and in which no other field differs."""
        values = features.values.T
        differing = (values[[comparison.column for comparison in self.others]] < AGREEMENT).any(
            axis=0
        )
        mistyped: Flags = (values[self.spelling] > 0) & (values[self.title] < 1) & ~differing
        return mistyped

    def _kinds(self, features: Features) -> Ints:
        values, (balance, rarity) = features.values.T, np.zeros((2, len(features)), np.float32)
        located, moved = np.zeros((2, len(features)), bool)
        for comparison in self.others:
            agrees = values[comparison.column] >= AGREEMENT
            balance += agrees
            if comparison.form != "long text":
                balance -= values[comparison.column] <= PARTIAL
            rarity += np.nan_to_num(values[comparison.rarity]) * agrees
            if comparison.role in ("home", "own"):
                located |= agrees
            if comparison.form == "address":
                moved |= values[comparison.column] < AGREEMENT
        reworded = ~(values[self.spelling] > 0) & (rarity < self.needed)
        return np.select(
            [reworded, moved | ((balance < 0) & ~located)], [REWORDED, CONTRADICTED], PLAIN
        )
