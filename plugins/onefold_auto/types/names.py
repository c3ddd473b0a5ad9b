"""People's names."""

from functools import cache

import numpy as np
import polars as pl

from onefold.plugin.fields import Column, Field
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.text import blank, where, words
from onefold_auto.types import CLOSE
from onefold_auto.types.spelling import Spelled, spelling

_HONORIFIC = r"^(?:(?:mr|mrs|ms|miss|mx|master|dr|prof|sir|dame|rev|capt|herr|frau|mme|mlle) )+"
_SUFFIX = "jr|sr|junior|senior|ii|iii|iv"
_NAME_WORDS = ("name", "names", "fullname", "nombre", "nom", "naam", "nome", "姓名", "名字")
_PERSON_WORDS = ("full", "fullname", "person", "patient", "student", "employee", "姓名")
# The commonest Chinese and Korean surnames: they start most names in those scripts.
_EASTERN = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩冯邓曹김이박최정강조윤장임"
_SEX_WORDS = ("sex", "gender", "geschlecht", "sexe", "sexo", "sesso", "geslacht", "性别")
_MOST_SEXES = 12
_FEMALE, _MALE = "^(f|w|muj|女)", "^(m|h|男)"
_ONE_WORD = r"^[\p{L}\p{M}'.-]+$"


@cache
def _nicknames() -> tuple[pl.Enum, Flags]:
    """The known names, and which two are forms of one. The last row is for unknown names."""
    from nicknames import NickNamer

    lookup = NickNamer().nickname_lookup
    both = [form for name, shorts in lookup.items() for short in shorts for form in (name, short)]
    names, codes = hashed_dictionary(words(pl.Series(both)))
    related = np.zeros((len(names) + 1,) * 2, bool)
    related[codes[::2], codes[1::2]] = related[codes[1::2], codes[::2]] = True
    return pl.Enum(names), related


def _given_share(names: pl.Series) -> float:
    return names.cast(_nicknames()[0], strict=False).count() / max(len(names), 1)


class GivenName(Spelled):
    """A first name. Nicknames and initials agree with it."""

    role = "given"
    chance = 0.004

    def recognise(self, column: Column) -> float:
        if column.share(r"\d") > 0.2 or column.share(r" .* ") > 0.3:
            return 0
        told = column.named(
            "firstname", "forename", "givenname", "fname", "vorname", "prenom", "名"
        )
        if told or (column.named("first", "given", "christian") and len(column.words) <= 3):
            return 0.9 if column.share(_ONE_WORD) > 0.5 else 0
        known = _given_share(column.sample) > 0.4 and not column.named("month")
        return 0.7 if known and column.distinct > 0.03 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        return words(values).str.replace(_HONORIFIC, "")

    def keys(self, values: pl.Series) -> list[pl.Series]:
        return [values.str.head(1)]

    def numbers(self, values: pl.Series) -> Ints:
        names, related = _nicknames()
        return values.cast(names, strict=False).to_physical().fill_null(len(related) - 1).to_numpy()

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        similarity = super().compare(field, left, right)
        cut = np.flatnonzero(field.text.starts_alike(left, right))
        shortest = np.minimum(field.text.lengths(left[cut]), field.text.lengths(right[cut]))
        similarity[cut] = np.maximum(similarity[cut], np.where(shortest > 2, CLOSE, 0.6))
        nicknamed = _nicknames()[1][field.numbers[left], field.numbers[right]]
        graded: Floats = np.maximum(similarity, np.float32(0.8) * nicknamed)
        return graded


class Surname(Spelled):
    """A family name."""

    role = "family"
    chance = 0.001

    def recognise(self, column: Column) -> float:
        if column.share(r"\d") > 0.2 or column.share(_ONE_WORD) < 0.5:
            return 0
        told = column.named("surname", "lastname", "familyname", "lname", "nachname", "姓")
        if told or column.named("apellido", "apellidos", "cognome", "achternaam"):
            return 0.9
        if column.named("last", "family") and (column.named("name") or len(column.words) == 1):
            return 0.9
        return 0.45 if column.share(_ONE_WORD) > 0.85 and column.distinct > 0.35 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        return words(values).str.replace_all(" ", "", literal=True)

    def keys(self, values: pl.Series) -> list[pl.Series]:
        return [values.str.head(3)]

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        # A double-barrelled name holds one of its halves.
        held = field.text.overlap(left, right) >= 0.85
        long_enough = np.minimum(field.text.lengths(left), field.text.lengths(right)) > 3
        return np.where(held & long_enough, CLOSE, 0).clip(spelling(field, left, right))


class NameSuffix(Spelled):
    """Jr, Sr or a numeral, which tells a child from the parent."""

    role = "birth"
    chance = 0.4

    def recognise(self, column: Column) -> float:
        return 0.9 if column.share(rf"^({_SUFFIX})\.?$") > 0.7 and column.share("^[js]") else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        return words(values).replace({"junior": "jr", "ii": "jr", "senior": "sr"})

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        return np.zeros(len(left), np.float32)


class Sex(Spelled):
    """A person's sex or gender."""

    role = "sex"
    chance = 0.5

    def recognise(self, column: Column) -> float:
        spelled = min(column.share("^(m|male)$"), column.share("^(f|female)$")) > 0.02
        told = column.named(*_SEX_WORDS) and column.sample.n_unique() <= _MOST_SEXES
        return 0.9 * (told or (spelled and column.share("^(m|f|male|female)$") > 0.9))

    def normalise(self, values: pl.Series) -> pl.Series:
        values = words(values)
        female, male = (values.str.contains(pattern) for pattern in (_FEMALE, _MALE))
        initials = pl.when(female).then(pl.lit("f")).when(male).then(pl.lit("m"))
        return blank(pl.select(initials.otherwise(values)).to_series(), values.str.contains("^u"))

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        return np.zeros(len(left), np.float32)


class PersonName(Spelled):
    """A whole name, in either order. It is compared as a given name, a surname and a suffix."""

    role = "given"
    chance = 1e-5

    def recognise(self, column: Column) -> float:
        if column.share(r"(^|, )(mr|mrs|ms|miss)\.? \p{L}") > 0.5:
            return 0.85
        if column.share(r"\d") > 0.1 or column.share(r"^(\S+ ){4}|,.*,|;| and | & ") > 0.2:
            return 0
        if column.share(rf"^[{_EASTERN}]\p{{L}}{{1,2}}$") > 0.4 and column.distinct > 0.2:
            return 0.8
        if column.share(r"\S[ ,]+\S") < 0.6 or column.named("author", "authors", "artist"):
            return 0
        parts = self.parts(self.normalise(column.sample))
        if max(_given_share(parts["given"]), _given_share(parts["family"])) > 0.3:
            # Towns and districts are often named after people, and their header says so.
            return 0.8 if column.named(*_NAME_WORDS) else 0.71
        return 0.75 if column.named(*_PERSON_WORDS) and column.named(*_NAME_WORDS) else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        values = values.str.replace(rf",? ({_SUFFIX})\.?(,.*)?$", "$2 $1")
        inverted = rf"^([^,]+),(.+?)( (?:{_SUFFIX}))?$"
        values = values.str.replace(inverted, "$2 $1$3").str.replace_all("-", "", literal=True)
        values = words(values).str.replace(_HONORIFIC, "")
        eastern = values.str.contains(r"^[\p{Han}\p{Hangul}] ?[\p{Han}\p{Hangul}]{1,3}$")
        return where(values, eastern, lambda names: names.str.replace("^(.) ?(.+)", "$2 $1"))

    def parts(self, values: pl.Series) -> dict[str, pl.Series]:
        """The given name, the surname and the suffix of normalised names."""
        suffix = NameSuffix().normalise(values.str.extract(rf" ({_SUFFIX})$"))
        name = values.str.replace(rf" ({_SUFFIX})$", "")
        given = name.str.extract(r"^(\S+) ")
        return {"given": given, "family": name.str.extract(r"(\S+)$"), "suffix": suffix}

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        return spelling(field, left, right).clip(CLOSE * field.text.overlap(left, right))
