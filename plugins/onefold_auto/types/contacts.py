"""Phones and email addresses."""

import numpy as np
import polars as pl

from onefold.plugin.fields import Column, Field
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.text import blank, where
from onefold_auto.types import CLOSE, VARIANT
from onefold_auto.types.spelling import Spelled, spelling

_PHONE_WORDS = ("phone", "tel", "telephone", "mobile", "cell", "fax", "telefon", "电话", "手机")
_NO_EMAIL = r"^(no|none|no[._-]?e?mail|no[._-]?reply|unknown|test|n/?a|null|x+)@"
# What is left of a number without its country code or trunk prefix, nearly everywhere.
_NATIONAL_DIGITS = 9


class Phone(Spelled):
    """A phone number, with or without punctuation and country code."""

    role = "home"
    chance = 1e-7
    personal = True
    least_resemblance = 0.55

    def recognise(self, column: Column) -> float:
        if column.share(r"^[+(]*(\d[ ()./-]*){7,15}(\D+\d{1,5})?$") < 0.6:
            return 0
        if column.named(*_PHONE_WORDS):
            return 0.9
        shaped = r"^\+|^\(?\d{3}\D{1,2}\d{3}\D\d{4}|^0\d{1,4} \d{3}|^1[3-9]\d{9}$"
        return 0.8 if column.share(shaped) > 0.5 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        digits = values.str.replace_all("-", "", literal=True)
        digits = where(digits, digits.str.contains("[^0-9]"), _digits).str.tail(_NATIONAL_DIGITS)
        filler = "|".join([*(f"{digit}{{7}}" for digit in range(10)), "^1?234567890?$"])
        return blank(digits, (digits.str.len_bytes() < 5) | digits.str.contains(filler))

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        similarity = spelling(field, left, right)
        # One may lack the area code.
        uneven = np.flatnonzero(field.text.lengths(left) != field.text.lengths(right))
        held = field.text.overlap(left[uneven], right[uneven]) >= 0.85
        similarity[uneven[held]] = 0.95
        return similarity * (similarity >= CLOSE)


def _digits(values: pl.Series) -> pl.Series:
    return values.str.replace_all(r"\.0$|\s*(x|ext).*$|[^0-9]", "")


class Email(Spelled):
    """An email address."""

    role = "own"
    chance = 1e-7
    personal = True
    least_resemblance = 0.7

    def recognise(self, column: Column) -> float:
        return 0.95 if column.share(r"^\S+@\S+$") > 0.5 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        tagged = values.str.contains("+", literal=True)
        values = where(values, tagged, lambda some: some.str.replace(r"\+[^@]*@", "@"))
        return blank(values, values.str.contains(_NO_EMAIL))

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        # A long domain in common says little, so edits count here whatever the length.
        grades = np.array([0.95, VARIANT, 0.8, 0], np.float32)
        similarity = grades[np.minimum(field.text.edits(left, right), len(grades) - 1)]
        # Numbers are how namesakes tell their mailboxes apart.
        near = np.flatnonzero(similarity)
        similarity[near[field.text.numbers_clash(left[near], right[near])]] = 0
        return similarity
