"""Titles, company names and other text."""

import polars as pl

from onefold.plugin.fields import Column, Field, FieldType
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.text import UNSPACED, where, words
from onefold_auto.types.legal_forms import FIRM, LEGAL_FORMS, without_outer_form
from onefold_auto.types.numerals import with_digits
from onefold_auto.types.spelling import Spelled, Spoken, spelled_out

_TITLE_WORDS = (
    *("title", "name", "product", "item", "film", "movie", "song", "book", "headline"),
    *("titel", "titre", "titulo", "名称", "标题"),
)
_COMPANY_WORDS = ("company", "organisation", "organization", "business", "employer", "firm")
_COMPANY_FORMS = {
    **dict.fromkeys([*LEGAL_FORMS, "the", "and"], ""),
    **{"international": "intl", "brothers": "bros", "manufacturing": "mfg", "services": "svcs"},
}
# Stands for a decimal point. It is a digit itself, so it outlives the removal of punctuation.
POINT = "\u0660"
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4"}


def _joined_codes(values: pl.Series) -> pl.Series:
    """One word for CD-410 and CD410, two for 500ml and 500 ml, and 2 for 2.0."""
    values = values.str.replace_all(r"(\d),(\d{3})\b", "$1$2").str.replace_all(r"(\d)\.0+\b", "$1")
    values = values.str.replace_all(r"(\d)[.,](\d)", f"${{1}}{POINT}$2")
    word = pl.element()
    joined = pl.when(word.str.contains("[0-9]")).then(word.str.replace_all(r"\b[-/]\b", ""))
    values = values.str.split(" ").list.eval(joined.otherwise(word)).list.join(" ")
    return values.str.replace_all(rf"\b(\d{{1,4}}(?:{POINT}\d+)?)([a-z]+)\b", "$1 $2")


class Text(Spoken):
    """Words, compared by how much of their weight the other record holds."""

    chance = 1e-3
    wordy = True

    def recognise(self, column: Column) -> float:
        return 0.4

    def normalise(self, values: pl.Series) -> pl.Series:
        values = with_digits(values)
        values = where(values, values.str.contains(r"\d"), _joined_codes)
        unspaced = values.str.contains(UNSPACED)
        values = where(values, unspaced, lambda some: some.str.replace_all(UNSPACED, " $0 "))
        return words(values).str.replace_all(r"\b0+([0-9])", "$1")

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        return 0.95 * field.text.overlap(left, right)


def is_text(kind: FieldType) -> bool:
    """Whether a type is free text: a bundled one, or any plugin's title."""
    return isinstance(kind, Text) or kind.role == "title"


class Title(Text):
    """The name of a product, a paper, a song or a site."""

    role = "title"
    chance = 1e-5

    def recognise(self, column: Column) -> float:
        named = column.named(*_TITLE_WORDS)
        varied = column.distinct > 0.03 or len(column.sample) < 100
        return 0.65 if named and varied and column.share(r"\p{L}") > 0.7 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        values = super().normalise(values)
        roman = values.str.contains(r" (?:iii?|iv)$")
        return where(values, roman, lambda some: spelled_out(some, _NUMERALS))


class Company(Title):
    """An organisation's name, whatever its legal form."""

    def recognise(self, column: Column) -> float:
        if column.share(rf"\b({'|'.join(LEGAL_FORMS)})\.?$|{FIRM}") > 0.2:
            return 0.82
        return 0.66 * (column.named(*_COMPANY_WORDS) and column.share(r"\p{L}{2}") > 0.7)

    def normalise(self, values: pl.Series) -> pl.Series:
        names = super().normalise(without_outer_form(values))
        bare = spelled_out(names, _COMPANY_FORMS)
        return bare.zip_with(bare != "", names)


class LongText(Text):
    """A description or an abstract."""

    chance = 1e-5

    def recognise(self, column: Column) -> float:
        return 0.6 if column.share(r"^.{150}") > 0.3 else 0


class Category(Spelled):
    """One of a few values."""

    chance = 0.1
    wordy = True

    def recognise(self, column: Column) -> float:
        few = column.distinct < 0.1 and column.share(r"^.{30}") < 0.2
        return 0.5 if few or column.share(r"^.{1,2}$") > 0.9 else 0
