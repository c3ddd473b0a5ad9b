"""Numbers that measure, and numbers that label."""

import numpy as np
import polars as pl

from onefold.plugin.fields import Column, Field, FieldType
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.hashing import text_hashes
from onefold.toolkit.text import blank
from onefold_auto.types import PARTIAL
from onefold_auto.types.dates import years_apart
from onefold_auto.types.numerals import with_digits
from onefold_auto.types.spelling import Spelled

_AMOUNT_WORDS = ("price", "amount", "cost", "total", "weight", "salary", "revenue", "preis", "价格")
_LABELS = r"\b(pp?|pages?|vol|volume|no|nr|issue|track)\b"


class Amount(FieldType):
    """A price or a measurement, compared by ratio."""

    chance = 0.003

    def recognise(self, column: Column) -> float:
        if column.share(r"^\D{0,4}\d[\d.,' ]*\D{0,4}$") < 0.8:
            return 0
        fractional = column.share(r"\d[.,](\d?[1-9]|[1-9]0)\D*$|\.\d{3}|[$€£¥]") > 0.3
        return 0.75 if fractional or column.named(*_AMOUNT_WORDS) else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        digits = values.str.replace_all(r"[^0-9.,-]", "").str.strip_chars_end(".,-")
        # A mark with other than three digits after it can only be the decimal one.
        commas, points = (
            int(digits.str.contains(rf"{m}(\d\d?|\d{{4,}})$").sum()) for m in (",", r"\.")
        )
        thousands, decimal = ".," if commas > points else ",."
        plain = digits.str.replace_all(thousands, "", literal=True).str.replace(
            decimal, ".", literal=True
        )
        amounts = plain.cast(pl.Float64, strict=False)
        return blank(amounts.cast(pl.String), (amounts == 0) | ~amounts.is_finite())

    def numbers(self, values: pl.Series) -> Floats:
        return values.cast(pl.Float64).to_numpy()

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        ratio = field.numbers[left] / field.numbers[right]
        similarity: Floats = 0.99 * np.minimum(ratio, 1 / ratio).clip(0) ** 2
        return similarity


class Age(FieldType):
    """An age in years, which is often given a few years off."""

    chance = 0.02

    def recognise(self, column: Column) -> float:
        told = column.named("age", "alter", "edad", "年龄") and not column.named("group", "band")
        return 0.78 * (told and column.share(r"^\d{1,3}([.,]\d+)?\D{0,10}$") > 0.8)

    def normalise(self, values: pl.Series) -> pl.Series:
        values = values.str.replace(r"^\d+ ?(mo|w|d).*", "0")  # infants
        return values.str.extract("([0-9]{1,3})").cast(pl.Int32).cast(pl.String)

    def numbers(self, values: pl.Series) -> Ints:
        return values.cast(pl.Int32).to_numpy()

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        return years_apart(field, left, right)


class Number(Spelled):
    """A volume, a track, a house number or a range of pages."""

    chance = 0.02

    def recognise(self, column: Column) -> float:
        return 0.55 if column.share(r"^\D{0,7}\d[\d\W]*\D{0,7}$") > 0.7 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        plain = (
            with_digits(values).str.strip_suffix(".0").str.replace_all(r"(\d),(\d{3})\b", "$1$2")
        )
        plain = plain.str.replace(r"^-([0-9])", "minus $1").str.replace_all(_LABELS, " ")
        numbers = plain.str.extract_all("[1-9][0-9]*|0\\b").list.join(" ")
        # The letters come last, so that 195A is close to 195 and yet not 195B.
        letters = plain.str.replace_all(r"[^\p{L}]", "")
        return blank((numbers + " " + letters).str.strip_chars(), numbers == "")

    def numbers(self, values: pl.Series) -> Ints:
        """The first number, and a hash of them all."""
        first = values.str.extract("^([0-9]{1,15})").cast(pl.Int64).to_numpy()
        digits = values.str.replace(r" \p{L}+$", "")
        return np.stack([first, text_hashes(digits).view(np.int64)], axis=1)

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        first = field.numbers
        long = np.minimum(field.text.lengths(left), field.text.lengths(right)) > 2
        slip = long & (field.text.edits(left, right) == 1)
        starts_alike, same = first[left, 0] == first[right, 0], first[left, 1] == first[right, 1]
        return np.select([same, starts_alike, slip], [0.99, 0.8, PARTIAL], 0)
