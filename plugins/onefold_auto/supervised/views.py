"""Ways to cut a record's text into terms."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from onefold.plugin.data import Pairs, Records
from onefold.plugin.fields import Field
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.terms import Terms
from onefold_auto.types.codes import Code
from onefold_auto.types.texts import LongText, Text

_NUMBERS, _CODES = r"\d+", r"\b(?:[a-z]+\d|\d+[a-z])\w{2,}|\b\d{5,}\b"
# Besides the title. Further fields count only as part of the whole record.
_MOST_FIELDS = 6


@dataclass(frozen=True)
class View(Stored):
    """`texts` is each record's text, or -1. Records vie for partners on a `contested` view."""

    name: str
    field: str | None
    terms: Terms
    texts: Ints
    contested: bool

    def cosines(self, pairs: Pairs) -> Floats:
        return self.terms.cosines(self.texts[pairs.left], self.texts[pairs.right])

    def overlaps(self, pairs: Pairs) -> Floats:
        return self.terms.overlaps(self.texts[pairs.left], self.texts[pairs.right])


def views_of(records: Records, title: Field) -> list[View]:
    others = [field for field in records.fields if field.type.wordy and field is not title]
    others.sort(key=lambda field: isinstance(field.type, LongText))
    cells = [f.values.extend_constant(None, 1).gather(f.codes) for f in (title, *others)]
    whole = pl.select(pl.concat_str(cells, separator=" ", ignore_nulls=True)).to_series()
    views = _cuts(None, whole, np.arange(len(records), dtype=np.int32), main=True)
    views += _cuts(title.name, title.values, title.codes, main=True)
    for field in [f for f in others if isinstance(f.type, Text | Code)][:_MOST_FIELDS]:
        views += _cuts(field.name, field.values, field.codes, main=False)
    return views


def _cuts(field: str | None, values: pl.Series, texts: Ints, main: bool) -> list[View]:
    def view(cut: str, terms: Terms, contested: bool) -> View:
        return View(f"{field or 'all fields'}: {cut}", field, terms, texts, contested)

    unspaced = values.str.replace_all(" ", "", literal=True)
    views = [
        view("words", Terms.matching(values), main),
        view("trigrams", Terms.trigrams(unspaced), main),
    ]
    if main:
        views.append(view("numbers", Terms.matching(values, _NUMBERS), False))
        views.append(view("codes", Terms.matching(values, _CODES), False))
    return views
