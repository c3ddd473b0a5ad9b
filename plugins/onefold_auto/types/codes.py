"""Identifiers, and the columns that only look like them."""

import numpy as np
import polars as pl

from onefold.plugin.fields import Column, Field
from onefold.toolkit.arrays import Floats, Hashes, Ints
from onefold.toolkit.hashing import text_hashes
from onefold.toolkit.text import blank, where, words
from onefold_auto.types import CLOSE, SAME
from onefold_auto.types.spelling import Spelled, spelling

_CODE_WORDS = ("id", "code", "ssn", "sku", "isbn", "ean", "upc", "doi", "account", "model")
_STAMP_WORDS = ("updated", "modified", "inserted", "imported", "loaded", "edited")
_ROW_WORDS = ("row", "rownum", "index", "idx", "unnamed", "uuid", "guid", "rec", "record", "pk")


def bare_code(values: pl.Series) -> pl.Series:
    """Without punctuation, or the leading zeros that spreadsheets lose."""

    def bare(some: pl.Series) -> pl.Series:
        return words(some.str.strip_suffix(".0")).str.replace_all(" ", "", literal=True)

    values = where(values, values.str.contains("[^a-z0-9]"), bare).str.strip_chars_start("0")
    return blank(values, values.str.contains(r"^(9{5,}|x{3,})$"))


class Code(Spelled):
    """An identifier: an account, a tax number, a model number, a web address."""

    role = "own"
    chance = 1e-6
    personal = True

    def recognise(self, column: Column) -> float:
        if column.share(r"^(https?://|www\.)\S+$") > 0.6:
            return 0.8
        if column.share(r"\d") < 0.7 or column.share(r"^\S{5,}$|^[\d -]{9,}$") < 0.6:
            return 0
        if column.named(*_CODE_WORDS):
            return 0.7
        ranges = column.share(r"^\d{1,4}[a-z]?-+\d{1,4}[a-z]?$")
        return 0.58 if column.distinct > 0.3 and ranges < 0.5 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        return bare_code(values.str.replace(r"^(https?://)?www\.|^https?://", ""))

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        similarity = spelling(field, left, right)
        similarity *= similarity >= np.float32(CLOSE)
        # One may lack a prefix such as INV.
        unlike = np.flatnonzero(field.numbers[left] == field.numbers[right])
        bare = field.text.overlap(left[unlike], right[unlike]) == 1
        similarity[unlike[bare]] = SAME
        return similarity

    def numbers(self, values: pl.Series) -> Hashes:
        """A hash of each code without the letters before a long number."""
        return text_hashes(values.str.replace(r"^[a-z]+(\d{5,})$", "$1"))


class Bookkeeping(Spelled):
    """About the row and not the thing: a row number, a time stamp, a source file."""

    role = "none"

    def recognise(self, column: Column) -> float:
        stamp = column.named(*_STAMP_WORDS) and column.share(r"\d") > 0.8
        unique = column.distinct == 1 and column.share(r"^\S*\d\S*$") == 1
        counter = unique and (column.named(*_ROW_WORDS) or not column.words)
        counter = counter and column.share(r"^\D*\d+$|^[\da-f-]{32,}$") == 1
        files = column.share(r"\.(csv|tsv|xlsx?|json|parquet)$") > 0.9
        origin = files or column.words in ({"source"}, {"source", "system"})
        return float(stamp or counter or origin or column.counts_rows)
