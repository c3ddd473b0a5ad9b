"""Tells a list of distinct things with similar names from a table of reworded duplicates.

Noise strikes words and letters by chance, so it leaves patterns that a list of variants lacks:

- If many duplicates differ in one word, many differ in none. With `n[k]` pairs that differ in `k`
  words, any mixture of Poisson rates has `n[1]² <= 2 n[0] n[2]` (Chao, 1984).
- A typo is no likelier in a short name than in a long one, but a chance neighbour is.
- Duplicates mostly agree in their town or state, and namesakes seldom do.

Each bounds how many such pairs can be matches.
"""

import numpy as np

from onefold.plugin.data import Features, Pairs, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold_auto.comparisons import FieldComparison
from onefold_auto.things.word_model import LEARNED, directions
from onefold_auto.types import AGREEMENT

# A bound binds once a count is over twice as high, and by more than this many pairs.
_SLACK = 4
# The numbers of letters at which a name becomes middling, and long.
_LENGTHS = (7, 11)
_SAMPLED_RECORDS = 2000
# Other fields confirm a pair if about this many records at most share what they agree on.
_CONFIRMING_HOLDERS = 4


class Variants(Stored):
    """`reworded`, `elsewhere` and, by length, `mistyped` multiply those pairs' probabilities."""

    def __init__(
        self, training: Training, comparisons: list[FieldComparison], believed: Flags
    ) -> None:
        learned = (comparison.column for comparison in comparisons if comparison.measure == LEARNED)
        columns = dict(zip(directions(False), learned, strict=True))
        self.fewer, self.more = columns["words missing (less)"], columns["words missing (more)"]
        self.letters = columns["letters (less)"]
        self.unique = [columns["unique words (less)"], columns["unique words (more)"]]
        self.spelling = next(
            comparison.column for comparison in comparisons if comparison.measure == "spelling"
        )
        self.others = [c for c in comparisons if c.role != "title" and c.rarity >= 0]
        self.details = [c.column for c in comparisons if c.role == "detail"]
        self.areas = [c.column for c in comparisons if c.role == "area"]
        # Variants share their details, so only an address, phone or code confirms a rewording.
        self.contacts = [c for c in self.others if c.role in ("own", "home")]
        self.needed = float(np.log(max(len(training.records) / _CONFIRMING_HOLDERS, 1)))
        pairs = Features(training.features.columns, training.features.values[believed])
        self.reworded = self._share_of_reworded(training, pairs)
        self.elsewhere = self._share_of_elsewhere(training, pairs)
        self.mistyped = self._shares_of_mistyped(training, pairs)

    def of(self, features: Features) -> Floats:
        reworded = (self._words_apart(features) > 0) & ~self._confirmed(features, self.contacts)
        mistyped = self._typo(features) & ~self._confirmed(features, self.others)
        by_length = np.where(mistyped, self.mistyped[self._length(features)], 1)
        by_area = np.where(self._elsewhere(features), self.elsewhere, 1)
        return by_area * np.where(reworded, self.reworded, by_length)

    def slips(self, features: Features) -> Flags:
        """The pairs of long names in which a typo turns a word of the table into one it lacks."""
        fewer, more = features.values.T[self.unique]
        long = self._length(features) == len(_LENGTHS)
        slips: Flags = self._typo(features) & long & (fewer == 0) & (more == 1)
        return slips

    def notes(self) -> list[str]:
        causes = {
            "differ in a word were kept apart as variants, since few names repeat exactly": (
                self.reworded
            ),
            "repeat in other places were kept apart, since few repeat in one": self.elsewhere,
            "are short and a letter apart were kept apart, since longer ones have few typos": (
                float(self.mistyped.min())
            ),
        }
        return [f"Names that {cause}." for cause, factor in causes.items() if factor < 1]

    def _share_of_reworded(self, training: Training, pairs: Features) -> float:
        apart = self._words_apart(pairs)
        counted = (apart == 0) | ~self._confirmed(pairs, self.contacts)
        none, _, two = np.bincount(apart[counted], minlength=3)[:3]
        # One source may add a word to every name, so that counts only if other fields differ too.
        differing = (pairs.values[:, self.details] < AGREEMENT).sum(axis=1) > 1
        one = int((counted & (apart == 1) & ((pairs.values[:, self.fewer] > 0) | differing)).sum())
        none += _copies(training)
        # A table's noise may be one change to each duplicate, which makes `two` rare.
        return float(_share(max(np.sqrt(2 * (none + 1) * (two + 1)), none + 1), one))

    def _share_of_elsewhere(self, training: Training, pairs: Features) -> float:
        elsewhere = int(self._elsewhere(pairs).sum())
        # Things do move, and sources spell places their own way, so the bound is doubled.
        return float(_share(2 * (len(pairs) - elsewhere + _copies(training) + 1), elsewhere))

    def _shares_of_mistyped(self, training: Training, pairs: Features) -> Floats:
        some = np.arange(min(len(training.records), _SAMPLED_RECORDS))
        lengths = self._length(training.featurize(Pairs.of(some, some)))
        names = np.bincount(lengths, minlength=3) * len(training.records) / max(len(some), 1)
        mistyped = self._typo(pairs) & ~self._confirmed(pairs, self.others)
        typos = np.bincount(self._length(pairs)[mistyped], minlength=3)
        return _share((typos[-1] + 2) / (names[-1] + 1) * names, typos)

    def _elsewhere(self, features: Features) -> Flags:
        """A shared state does not make up for another county."""
        apart: Flags = (features.values[:, self.areas] < AGREEMENT).any(axis=1)
        return apart & ~self._confirmed(features, self.contacts)

    def _typo(self, features: Features) -> Flags:
        """A title that only adds a short word is spelled alike too, but misses none."""
        values = features.values.T
        typo: Flags = (values[self.spelling] > 0) & (values[self.fewer] > 0)
        return typo

    def _words_apart(self, features: Features) -> Ints:
        missing = np.nan_to_num(features.values[:, self.more]).astype(np.int64)
        return np.where(self._typo(features), 0, missing)

    def _length(self, features: Features) -> Ints:
        return np.digitize(features.values[:, self.letters], _LENGTHS)

    def _confirmed(self, features: Features, fields: list[FieldComparison]) -> Flags:
        values, rarity = features.values.T, np.zeros(len(features), np.float32)
        for field in fields:
            rarity += np.nan_to_num(values[field.rarity]) * (values[field.column] >= AGREEMENT)
        return (rarity >= self.needed) & (rarity > 0)


def _copies(training: Training) -> float:
    """Identical rows, on the scale of the sampled pairs."""
    return 0 if training.copies is None else float((training.copies - 1).sum() / training.weight)


def _share(bound: Floats | float, count: Ints | int) -> Floats:
    """How many of the counted pairs can be matches, or 1 if the bound does not bind."""
    return np.where(count > 2 * bound + _SLACK, bound / np.maximum(count, 1), 1)
