"""The comparison of short values that are typed by hand."""

from typing import ClassVar

import numpy as np
import polars as pl

from onefold.plugin.fields import Field, FieldType
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.text import words
from onefold_auto.scripts.romanising import in_one_script
from onefold_auto.types import CLOSE, PARTIAL, VARIANT

_LONGEST = 64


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


def spelled_out(values: pl.Series, short_forms: dict[str, str]) -> pl.Series:
    """Replace whole words."""
    # With two spaces between words, one match cannot use up the start of the next.
    padded = " " + values.str.replace_all(" ", "  ", literal=True) + " "
    forms = {f" {word} ": f" {form} " if form else "" for word, form in short_forms.items()}
    return padded.str.replace_many(forms).str.replace_all("  ", " ", literal=True).str.strip_chars()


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
