"""The field that names the entity."""

import numpy as np

from onefold.errors import InputError
from onefold.plugin.data import Records
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Ints
from onefold_auto.types.contacts import Email, Phone
from onefold_auto.types.dates import BirthDate
from onefold_auto.types.names import GivenName, PersonName, Surname
from onefold_auto.types.places import Address, Coordinate
from onefold_auto.types.texts import Category, Company, LongText, Text, is_text

PEOPLE = ("person", "household")
# What a field's variety is worth if no header or value shows that it is a name.
_PLAIN_TEXT, _BESIDE_A_TITLE, _LONG_TEXT = 0.6, 0.3, 0.1
_WANTED = {
    "person": ("a person's name", "person-name"),
    "household": ("a surname or an address", "address"),
    "organisation": ("an organisation's name", "company"),
    "place": ("an address or a place's name", "address"),
    "product": ("a product's name", "title"),
    "work": ("a title", "title"),
}


def likeliest_subject(records: Records) -> Field | None:
    """The most varied name or title, or failing those whatever else belongs to one entity."""
    fields = records.fields
    titled = any(field.type.role == "title" for field in fields)

    def claim(field: Field) -> float:
        variety = _variety(field, records)
        if field.type.role in ("given", "title"):
            return variety
        if not is_text(field.type) or variety < min(len(records) / 10, 1000):
            return 0
        worth = _BESIDE_A_TITLE if titled else _PLAIN_TEXT
        return variety * worth * (_LONG_TEXT if isinstance(field.type, LongText) else 1)

    best = max(fields, key=lambda field: (claim(field), field.name))
    if claim(best):
        return best
    return most_varied(records, Surname, Email, Phone, BirthDate) or most_varied(records, Address)


def subject_for(entity: str, records: Records) -> Field:
    """The field that names the kind of entity that the user asked for."""
    usual = likeliest_subject(records)
    thing = usual if usual and is_text(usual.type) else None
    names = [field for field in records.fields if field.type.role == "given"]
    person = max(names, key=lambda field: _variety(field, records), default=None)
    person = person or most_varied(records, Surname, Email, Phone)
    address = most_varied(records, Address)
    titles = [f for f in records.fields if f.type.role == "title" and type(f.type) is not Company]
    title = max(titles, key=lambda field: len(field.values), default=None)
    text = most_varied(records, Text) or most_varied(records, Category)
    choices = {
        "person": (person, thing, text),
        "household": (person, address),
        "organisation": (most_varied(records, Company), thing, title, text),
        "place": (thing, address, most_varied(records, Coordinate), text),
        "product": (title, thing, text),
        "work": (title, thing, text),
    }
    if (subject := next(filter(None, choices[entity]), None)) is None:
        what, kind = _WANTED[entity]
        raise InputError(f"no column seems to hold {what}; name one with --type COLUMN={kind}")
    return subject


def most_varied(records: Records, *kinds: type) -> Field | None:
    fields = [field for field in records.fields if isinstance(field.type, kinds)]
    return max(fields, key=lambda field: (len(field.values), field.name), default=None)


def is_personal(subject: Field) -> bool:
    kinds = (Surname, Email, Phone, BirthDate)
    return subject.type.role == "given" or isinstance(subject.type, kinds)


def name_fields(subject: Field, records: Records) -> list[Field]:
    """The subject and, if it is half of a person's name, the other half."""
    halves = isinstance(subject.type, GivenName | Surname)
    surnames = [f for f in records.fields if f.type.role == "family" and f is not subject]
    return [subject, *sorted(surnames, key=lambda f: -len(f.values))[: int(halves)]]


def name_codes(names: list[Field]) -> Ints:
    """One number for each whole name, or -1."""
    codes: Ints = names[0].codes.astype(np.int64)
    for other in names[1:]:
        codes = np.where((codes | other.codes) < 0, -1, codes * len(other.values) + other.codes)
    return codes


def _variety(field: Field, records: Records) -> float:
    if isinstance(field.type, PersonName) or len(names := name_fields(field, records)) == 1:
        return len(field.values)
    # Counted generously, so that two halves win over a column that repeats them.
    return min(len(field.values) * len(names[1].values), int((field.codes >= 0).sum()) + 1)
