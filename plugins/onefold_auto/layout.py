"""The part that each field plays, given what a row stands for."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from onefold.plugin.data import Pairs, Records
from onefold.plugin.fields import Field, FieldType, Role
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Ints
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.grouping import grouping
from onefold_auto.acronyms import with_acronyms_spelled_out
from onefold_auto.similarity import similarity
from onefold_auto.survey.entity import is_lifelong
from onefold_auto.survey.subject import PEOPLE, is_personal, likeliest_subject
from onefold_auto.types import PARTIAL
from onefold_auto.types.codes import Code
from onefold_auto.types.dates import BirthDate, BirthYear
from onefold_auto.types.names import GivenName, MiddleName, NameSuffix, PersonName, Surname
from onefold_auto.types.texts import Category, Text

_PERSONAL: tuple[Role, ...] = ("given", "family", "birth", "sex")
# A column stands instead of a person's name if this share of its values are in rows with none.
_INSTEAD = 0.8
_ALIAS = re.compile(r"alias|\ba\W?k\W?a\b|known.?as|(former|previous|other|alt\w*).?names?\b", re.I)
_FORMER = re.compile(r"maiden|former|previous|birth|geburt|\bn[eé]e\b", re.I)
_SAMPLED_VALUES, _SAMPLED_HOLDERS = 5000, 20_000


@dataclass(frozen=True)
class Part(Stored):
    """A field, or a piece of the field named `origin`. The field `firm` may fill its gaps."""

    field: Field
    origin: str
    role: Role
    firm: str | None = None

    @property
    def wordy(self) -> bool:
        return self.field.type.wordy or self.role == "title"


@dataclass(frozen=True)
class Layout(Stored):
    """Each part's name, origin and role, and the `firm` field that fills gaps in names."""

    parts: list[tuple[str, str, Role]]
    firm: str | None

    @classmethod
    def of(cls, parts: list[Part]) -> Self:
        firm = next((part.firm for part in parts if part.firm), None)
        return cls([(part.field.name, part.origin, part.role) for part in parts], firm)


def lay_out(records: Records) -> list[Part]:
    """A table of things has one part with the role "title", and one of people has a "given" one.
    A table of events has neither."""
    subject, survey = likeliest_subject(records), records.survey
    if survey is not None:
        subject = next((field for field in records.fields if field.name == survey.subject), None)
    elif subject is None or subject.type.role not in ("given", "title", "detail"):
        # A model of format 1 has no survey, and took the most varied field for a name.
        most = max(records.fields, key=lambda field: len(field.values))
        return [Part(f, f.name, "given" if f is most else _unnamed(f)) for f in records.fields]
    if subject is None or not (survey.entity in PEOPLE if survey else is_personal(subject)):
        name = subject and with_acronyms_spelled_out(subject, records)
        return [
            Part(name, f.name, "title") if name and f is subject else Part(f, f.name, _unnamed(f))
            for f in records.fields
        ]
    whole = isinstance(subject.type, PersonName)
    parts = _pieces(subject) if whole else [Part(subject, subject.name, "given")]
    born = any(isinstance(field.type, BirthDate | BirthYear) for field in records.fields)
    for field in records.fields:
        named = isinstance(field.type, PersonName) or field.type.role in ("given", "title")
        if field is subject or (named and not is_alias(field) and _repeats(field, subject)):
            continue
        lifelong = not born and is_lifelong(field)
        role = "detail" if named else "birth" if lifelong else field.type.role
        parts.append(Part(field, field.name, role))
    parts = [replace(p, role="home") if _is_shared(p, parts[0]) else p for p in parts]
    places = {field.name: place for place, field in enumerate(records.fields)}
    parts.sort(key=lambda part: places[part.origin])
    return with_shared_names(_with_firm(parts, _firm_among(parts)))


def lay_out_again(records: Records, layout: Layout) -> list[Part]:
    """Other records of the same table, without deciding anything again."""
    fields = {field.name: field for field in records.fields}
    for whole in {origin for name, origin, _ in layout.parts if name != origin}:
        fields |= {part.field.name: part.field for part in _pieces(fields[whole])}
    for name in (name for name, _, role in layout.parts if role == "title"):
        fields[name] = with_acronyms_spelled_out(fields[name], records)
    parts = [Part(fields[name], origin, role) for name, origin, role in layout.parts]
    return _with_firm(parts, fields[layout.firm] if layout.firm else None)


def names_of(parts: list[Part]) -> tuple[Part, Part] | None:
    """The given name and the surname, which share their codes."""
    given, family = ([part for part in parts if part.role == role] for role in ("given", "family"))
    current = [part for part in family if not _FORMER.search(part.origin)] or family
    return (given[0], current[0]) if given and family else None


def is_alias(field: Field) -> bool:
    """Whether a column holds other whole names of the person."""
    return isinstance(field.type, Text | PersonName | Category) and bool(_ALIAS.search(field.name))


def _unnamed(field: Field) -> Role:
    """The role of a field in a table that is not about the people it may name."""
    return "detail" if field.type.role in (*_PERSONAL, "title") else field.type.role


def _is_shared(part: Part, given: Part) -> bool:
    """Whether a code that should be one person's own is mostly a group's, as a booking's is."""
    if part.role != "own" or not isinstance(part.field.type, Code):
        return False
    codes = part.field.codes
    # Codes are in the order of a hash, so the lowest are a fair sample.
    holders = np.flatnonzero((codes >= 0) & (codes < _SAMPLED_VALUES))
    holders = holders[grouping(codes[holders])][:_SAMPLED_HOLDERS]
    pairs = Pairs.of(holders[:-1], holders[1:])[codes[holders[:-1]] == codes[holders[1:]]]
    names = similarity(given.field, pairs)
    return bool((names < PARTIAL).sum() > (names >= PARTIAL).sum() + 2)


def _firm_among(parts: list[Part]) -> Field | None:
    """A field of firms' names, which stand in rows that have no person's."""
    if (names := names_of(parts)) is None:
        return None
    for firm in (part.field for part in parts if isinstance(part.field.type, Text | Category)):
        nameless, filled = (names[0].field.codes & names[1].field.codes) < 0, firm.codes >= 0
        if (nameless & filled).sum() > _INSTEAD * filled.sum() and not nameless.all():
            return firm
    return None


def _with_firm(parts: list[Part], firm: Field | None) -> list[Part]:
    """In a row with no person's name, the firm's is both halves of the name."""
    if firm is None or (names := names_of(parts)) is None:
        return parts
    used = np.where((names[0].field.codes & names[1].field.codes) < 0, firm.codes, -1)
    return [
        replace(part, field=_filled(part.field, firm.values, used), firm=firm.name)
        if any(part is name for name in names)
        else part
        for part in parts
        if part.field is not firm
    ]


def _filled(field: Field, values: pl.Series, codes: Ints) -> Field:
    both, recoded = hashed_dictionary(pl.concat([field.values, values]))
    places = np.where(codes < 0, field.codes, codes + len(field.values))
    return Field.of(field.name, field.type, np.append(recoded, np.int32(-1))[places], both)


def _repeats(whole: Field, given: Field) -> bool:
    """Whether a column of whole names says again what the given names say."""
    both = np.flatnonzero((whole.codes >= 0) & (given.codes >= 0))[:1000]
    wholes, givens = (field.values[field.codes[both]] for field in (whole, given))
    return 2 * sum(name in text for name, text in zip(givens, wholes, strict=True)) > len(both)


def pieces_of(name: str, values: pl.Series) -> dict[str, tuple[FieldType, pl.Series]]:
    """The pieces of a field of whole names, each with its type, under their own names."""
    types: dict[str, FieldType] = {
        "given": GivenName(),
        "family": Surname(),
        "suffix": NameSuffix(),
        "middle": MiddleName(),
    }
    pieces = PersonName().parts(values)
    return {f"{name} ({piece})": (types[piece], texts) for piece, texts in pieces.items()}


def _pieces(whole: Field) -> list[Part]:
    parts = []
    for name, (kind, texts) in pieces_of(whole.name, whole.values).items():
        values, codes = hashed_dictionary(texts)
        field = Field.of(name, kind, np.append(codes, np.int32(-1))[whole.codes], values)
        parts.append(Part(field, whole.name, kind.role))
    return parts


def with_shared_names(parts: list[Part]) -> list[Part]:
    """Put given names and surnames in one dictionary, so that they can be compared crosswise."""
    if (names := names_of(parts)) is None:
        return parts
    values, codes = hashed_dictionary(pl.concat([part.field.values for part in names]))
    shared = {}
    for part, own in zip(names, np.split(codes, [len(names[0].field.values)]), strict=True):
        recoded = np.append(own, np.int32(-1))[part.field.codes]
        shared[part.field.name] = Field.of(part.field.name, part.field.type, recoded, values)
    return [replace(part, field=shared.get(part.field.name, part.field)) for part in parts]
