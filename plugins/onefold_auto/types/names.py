"""People's names."""

from functools import cache
from typing import ClassVar

import numpy as np
import polars as pl

from onefold.plugin.fields import Column, Field, Role
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.names import (
    DOUBTFUL_PARTICLES,
    PARTICLES,
    SUFFIX,
    given_name_first,
    split,
    without_honorifics,
)
from onefold.toolkit.text import blank, where, words
from onefold_auto.types import CLOSE
from onefold_auto.types.legal_forms import FIRM, without_legal_form
from onefold_auto.types.spelling import Spelled, Spoken, spelling

_NAME_WORDS = ("name", "names", "fullname", "nombre", "nom", "naam", "nome", "姓名", "名字")
_PERSON_WORDS = ("full", "fullname", "person", "patient", "student", "employee", "姓名")
# The commonest Chinese and Korean surnames: they start most names in those scripts.
_EASTERN = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩冯邓曹김이박최정강조윤장임"
_SEX_WORDS = ("sex", "gender", "geschlecht", "sexe", "sexo", "sesso", "geslacht", "性别")
_MOST_SEXES = 12
_FEMALE, _MALE = "^(f|w|muj|ж|女)", "^(m|h|м|男)"
_ONE_WORD = r"^[\p{L}\p{M}'.-]+$"
_PARTICLE = rf"\b(?:{'|'.join((*PARTICLES, *DOUBTFUL_PARTICLES))})\b"
_FORMER_WORDS = ("maiden", "nee", "geburtsname", "maidenname")
_NICKNAME_WORDS = ("nickname", "nick", "preferred", "rufname")
_MR_AND_MRS = r"^(?:mr|mrs|dr|herr|frau) (?:and|und) (?:mr|mrs|ms|dr|herr|frau)\b ?"
_COUPLE = r"^(\S+)(?: \S+)? (?:and|und) (?:(?:mr|mrs|ms|dr) )?(\S+)"
# These conjunctions are also initials and syllables, so they count only between given names.
_WEAK_AND = r"^(\S{3,}) (?:et|och|og|en|y) (\S{3,})"
# What a hospital enters until a child is named, and the same for one of several.
_NEWBORN_WORDS = ("baby", "infant", "newborn", "twin", "unnamed", "boy", "girl", "male")
_NEWBORN = r"^(?:baby|infant|newborn|twin|unnamed) ?(?:boy|girl|male|female)?"
_UNNAMED = rf"{_NEWBORN}(?: of .+)?$|^(?:boy|girl|male|female)(?: infant| child)?$"
_NUMBERED = rf"(?:{_NEWBORN}|^boy|^girl) (?:[a-d1-4]|one|two|three)(?: boy| girl)?$"
# A given name's number is its place among the nicknames, or one of these.
_OTHER, _SEVERAL, _STAND_IN, _ONE_OF_TWINS, _TWO_PEOPLE = -1, -2, -3, -4, -5
_SHORT_FORM = np.float32(0.8)


@cache
def _nicknames() -> tuple[pl.Enum, Flags]:
    """The known names, and which two are forms of one. The last rows are for other names."""
    from nicknames import NickNamer

    lookup = NickNamer().nickname_lookup
    both = [form for name, shorts in lookup.items() for short in shorts for form in (name, short)]
    names, codes = hashed_dictionary(words(pl.Series(both)))
    related = np.zeros((len(names) - _TWO_PEOPLE,) * 2, bool)
    related[codes[::2], codes[1::2]] = related[codes[1::2], codes[::2]] = True
    return pl.Enum(names), related


def _given_share(names: pl.Series) -> float:
    return names.cast(_nicknames()[0], strict=False).count() / max(len(names), 1)


def _name_words(values: pl.Series, whole: bool = False) -> pl.Series:
    """Without titles, and with a couple's given names as one word, such as ann&tom."""
    joined = values.str.contains(r"[&+]")
    values = words(where(values, joined, lambda some: some.str.replace_all("[&+]", " and ")))
    weak = values.str.contains(_WEAK_AND + " " * whole)
    values = where(values, weak, lambda some: some.str.replace(_WEAK_AND, "$1 and $2"))
    values = where(values, values.str.contains(" [au]nd "), _as_couples)
    return without_honorifics(values)


def _as_couples(names: pl.Series) -> pl.Series:
    names = without_honorifics(names.str.replace(_MR_AND_MRS, "spouse and "))
    one, other = names.str.extract_groups(_COUPLE).struct.unnest()
    both = (one + "&" + other).zip_with(one <= other, other + "&" + one)
    return (both + names.str.replace(_COUPLE, "")).fill_null(names).str.strip_chars()


class GivenName(Spoken, Spelled):
    """A first name. Nicknames, initials and a second given name agree with it."""

    role: ClassVar[Role] = "given"
    chance = 0.004
    wordy = True

    def recognise(self, column: Column) -> float:
        if column.share(r"\d") > 0.2 or column.share(r" .* ") > 0.3:
            return 0
        told = column.named(
            "firstname", "forename", "givenname", "fname", "vorname", "prenom", "名"
        ) or column.named("имя", "voornaam", "imie")
        if told or (column.named("first", "given", "christian") and len(column.words) <= 3):
            return 0.9 if column.share(_ONE_WORD) > 0.5 else 0
        known = _given_share(column.sample) > 0.4 and not column.named("month")
        return 0.7 if known and column.distinct > 0.03 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        return _name_words(values)

    def keys(self, values: pl.Series) -> list[pl.Series]:
        return [values.str.head(1)]

    def numbers(self, values: pl.Series) -> Ints:
        known = values.cast(_nicknames()[0], strict=False).to_physical().cast(pl.Int32)
        numbers = known.fill_null(_OTHER).to_numpy().astype(np.int16)
        kinds = {_TWO_PEOPLE: "&", _ONE_OF_TWINS: _NUMBERED, _STAND_IN: _UNNAMED, _SEVERAL: " "}
        odd = values.str.contains_any([" ", "&", *_NEWBORN_WORDS]).arg_true()
        if len(odd):
            found = [values[odd].str.contains(pattern).to_numpy() for pattern in kinds.values()]
            numbers[odd.to_numpy()] = np.select(found, list(kinds), numbers[odd.to_numpy()])
        return numbers

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        similarity = super().compare(field, left, right)
        cut = np.flatnonzero(field.text.starts_alike(left, right))
        shortest = np.minimum(field.text.lengths(left[cut]), field.text.lengths(right[cut]))
        similarity[cut] = np.maximum(similarity[cut], np.where(shortest > 2, CLOSE, 0.6))
        one, other = field.numbers[left], field.numbers[right]
        graded: Floats = np.maximum(similarity, _SHORT_FORM * _nicknames()[1][one, other])
        if len(odd := np.flatnonzero(np.minimum(one, other) < _OTHER)):
            lower, higher = np.minimum(one[odd], other[odd]), np.maximum(one[odd], other[odd])
            usual = np.maximum(graded[odd], _SHORT_FORM * _held(field, left[odd], right[odd]))
            kept = (lower == _SEVERAL) | ((higher == _TWO_PEOPLE) & (usual > _SHORT_FORM))
            # A stand-in says nothing about the name that a child got, but two of them are twins.
            unknown = (lower == _STAND_IN) & (higher >= _SEVERAL)
            graded[odd] = np.select([kept, unknown], [usual, np.nan], 0)
        return graded


def _held(field: Field, left: Ints, right: Ints) -> Flags:
    """Whether one name of each pair is among the other's words, other than at their start."""
    held: Flags = field.text.overlap(left, right) == 1
    held[held] = ~field.text.starts_alike(left[held], right[held])
    if held.any():
        one, other = (field.values.gather(end[held]).str.split(" ") for end in (left, right))
        shared = one.list.set_intersection(other).list.len()
        held[held] = ((shared == one.list.len()) | (shared == other.list.len())).to_numpy()
    return held


class MiddleName(GivenName):
    """A further given name, its initial, or the name that someone goes by."""

    role = "detail"
    chance = 0.03

    def recognise(self, column: Column) -> float:
        middle = column.named("middle") and (
            column.named("name", "initial") or len(column.words) == 1
        )
        told = middle or column.named("middlename", "mname", "patronymic", "отчество")
        told = told or (column.named(*_NICKNAME_WORDS) and column.named("nickname", "name"))
        return 0.91 * (told and column.share(_ONE_WORD) > 0.5)


class Surname(Spoken, Spelled):
    """A family name."""

    role = "family"
    chance = 0.001
    wordy = True

    def recognise(self, column: Column) -> float:
        if column.share(r"\d") > 0.2 or column.share(_ONE_WORD) < 0.5:
            return 0
        told = column.named("surname", "lastname", "familyname", "lname", "nachname", "姓")
        told = told or column.named("фамилия", "nazwisko", "sobrenome", "επωνυμο")
        if told or column.named("apellido", "apellidos", "cognome", "achternaam", *_FORMER_WORDS):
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
        return 0.9 if column.share(rf"^({SUFFIX})\.?$") > 0.7 and column.share("^[js]") else 0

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


class PersonName(Spoken, Spelled):
    """A whole name, in either order. It is compared piece by piece."""

    role = "given"
    chance = 1e-5
    wordy = True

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
        firms = values.str.contains(FIRM)
        names = self._personal(values)
        if firms.any():
            # All that follows a firm's first word tells it apart, as a surname does.
            first, rest = (
                without_legal_form(values.filter(firms)).str.splitn(" ", 2).struct.unnest()
            )
            whole = first + (" " + rest.str.replace_all(" ", "", literal=True)).fill_null("")
            names = names.scatter(firms.arg_true(), whole)
        return names

    def _personal(self, values: pl.Series) -> pl.Series:
        ordered = given_name_first(values).str.replace_all("-", "", literal=True)
        return _name_words(ordered, whole=True)

    def parts(self, values: pl.Series) -> dict[str, pl.Series]:
        """The pieces of normalised names."""
        given, middle, family, suffix = split(values)
        # All of "baby girl" stands for the given name.
        newborn = values.str.contains(f"{_NEWBORN} ") & given.is_not_null()
        return {
            "given": (given + (" " + middle).fill_null("")).zip_with(newborn, given),
            "family": family,
            "suffix": NameSuffix().normalise(suffix),
            "middle": blank(words(middle.str.replace_all(_PARTICLE, "")), newborn),
        }

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        return spelling(field, left, right).clip(CLOSE * field.text.overlap(left, right))
