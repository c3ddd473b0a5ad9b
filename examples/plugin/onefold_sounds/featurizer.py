import numpy as np
import polars as pl

from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.stages import Featurizer
from onefold.toolkit.dictionary import dictionary

# Letters that sound alike, as Soundex groups them.
_GROUPS = {"b": "bfpv", "k": "cgjkqsxz", "d": "dt", "m": "mn"}


def sound(words: pl.Series) -> pl.Series:
    """The consonants by group, without repeats: Philips and Fillipz are both blbk."""
    words = words.str.replace_all("[aeiouyhw ]", "")
    for name, letters in (_GROUPS | {"l": "l", "r": "r"}).items():
        words = words.str.replace_all(f"[{letters}]+", name)
    return words


class SoundsLike(Featurizer):
    """For each field, whether two values are spelled alike and whether they sound alike."""

    def fit(self, records: Records) -> None:
        self.sounds = [dictionary(sound(field.values))[1] for field in records.fields]

    def compare(self, records: Records, pairs: Pairs) -> Features:
        columns = []
        values = np.full((len(pairs), 2 * len(records.fields)), np.nan, np.float32)
        for i, (field, sounds) in enumerate(zip(records.fields, self.sounds, strict=True)):
            left, right = field.codes[pairs.left], field.codes[pairs.right]
            known = (left >= 0) & (right >= 0)
            values[known, 2 * i] = left[known] == right[known]
            values[known, 2 * i + 1] = sounds[left[known]] == sounds[right[known]]
            columns += [Feature(f"{field.name}: {how}", field.name) for how in ("equal", "sound")]
        return Features(tuple(columns), values)
