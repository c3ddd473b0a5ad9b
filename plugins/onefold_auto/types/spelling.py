"""The comparison of short values that are typed by hand."""

from typing import ClassVar

import numpy as np
import polars as pl

from onefold.plugin.fields import Field, FieldType
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.text import where, words
from onefold_auto.scripts.romanising import in_one_script
from onefold_auto.types import CLOSE, PARTIAL, VARIANT

_LONGEST = 64
_SOUNDS = {
    letter: str(digit)
    for digit, letters in enumerate(["aeiouyhw", "bfpv", "cgjkqsxz", "dt", "l", "mn", "r"])
    for letter in letters
}


def _grades() -> Floats:
    """Similarity by edits and by the longer length. An edit is no slip in a tiny value."""
    edits, length = np.mgrid[: _LONGEST + 1, : _LONGEST + 1]
    slips = [(edits <= 1) & (length >= 4), (edits <= 2) & (length >= 6) | (4 * edits <= length)]
    grades = np.select([*slips, 2 * edits <= length], [VARIANT, CLOSE, PARTIAL], 0)
    return grades.astype(np.float32)


_GRADES = _grades()


def spelling(field: Field, left: Ints, right: Ints) -> Floats:
    text = field.text
    longer = np.minimum(np.maximum(text.lengths(left), text.lengths(right)), _LONGEST)
    return _GRADES[text.edits(left, right), longer]


def soundex(values: pl.Series) -> pl.Series:
    """The first letter and three more sounds, which outlive a name's being written by ear."""
    sounds = values.str.replace_many(_SOUNDS)
    for _ in range(2):
        sounds = sounds.str.replace_many({digit * 2: digit for digit in "0123456"})
    return values.str.head(1) + sounds.str.slice(1).str.replace_all("0", "", literal=True).str.head(
        3
    )


def spelled_out(values: pl.Series, short_forms: dict[str, str]) -> pl.Series:
    """Replace whole words."""
    forms = {f" {word} ": f" {form}  " for word, form in short_forms.items()}

    def replaced(texts: pl.Series) -> pl.Series:
        padded = pl.select(pl.concat_str(pl.lit(" "), pl.lit(texts), pl.lit(" "))).to_series()
        return padded.str.replace_many(forms).str.strip_prefix(" ").str.strip_chars_end(" ")

    def finished(texts: pl.Series) -> pl.Series:
        return replaced(texts).str.replace_all("  +", " ").str.strip_chars(" ")

    # A match uses up the space before the next word, which therefore waits for a second pass.
    once = replaced(values)
    unfinished = once.str.contains("  ", literal=True)
    return where(once, unfinished, finished)


class Spoken(FieldType):
    """Words, which any script may spell."""

    def reconcile(self, values: pl.Series) -> pl.Series:
        return in_one_script(values)


class Spelled(FieldType):
    """A short value, compared by edit distance if it resembles the other at all."""

    least_resemblance: ClassVar[float] = 0.4

    def normalise(self, values: pl.Series) -> pl.Series:
        return words(values)

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        similarity = np.zeros(len(left), np.float32)
        alike = np.flatnonzero(field.text.resemblance(left, right) >= self.least_resemblance)
        if len(alike):
            similarity[alike] = self.grade(field, left[alike], right[alike])
        return similarity

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        return spelling(field, left, right)
