"""What a table is about, people or things, and so what part each field plays."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from onefold.plugin.data import Records
from onefold.plugin.fields import Field, FieldType, Role
from onefold.plugin.state import Stored
from onefold.toolkit.dictionary import hashed_dictionary
from onefold_auto.types.names import GivenName, NameSuffix, PersonName, Surname
from onefold_auto.types.texts import LongText, Text

# Of a wider table, the most varied fields are enough, and the rest would only cost time.
_MOST_FIELDS = 40
_PERSONAL: tuple[Role, ...] = ("given", "family", "birth")


@dataclass(frozen=True)
class Part(Stored):
    """A field, or a piece of the field named `origin`."""

    field: Field
    origin: str
    role: Role


def lay_out(records: Records) -> list[Part]:
    """A table of things has one part with the role "title". Any other has a "given" one."""
    if len(records.fields) > _MOST_FIELDS:
        varied = sorted(records.fields, key=lambda field: -len(field.values))[:_MOST_FIELDS]
        kept = {field.name for field in varied}
        records = replace(records, fields=tuple(f for f in records.fields if f.name in kept))
    subject = _subject(records)
    if subject is None:
        # With no name, the most varied field is what relatives must differ in.
        most = max(records.fields, key=lambda field: len(field.values))
        return [Part(f, f.name, "given" if f is most else _unnamed(f)) for f in records.fields]
    if subject.type.role != "given":
        fields = [field for field in records.fields if not _is_serial(field)]
        return [Part(f, f.name, "title" if f is subject else _unnamed(f)) for f in fields]
    parts = _pieces(subject) if isinstance(subject.type, PersonName) else []
    for field in records.fields:
        if not (
            isinstance(field.type, PersonName) and (field is subject or _repeats(field, subject))
        ):
            other_name = field.type.role == "title" or isinstance(field.type, PersonName)
            parts.append(Part(field, field.name, "detail" if other_name else field.type.role))
    return _with_shared_names(parts)


def names_of(parts: list[Part]) -> tuple[Part, Part] | None:
    """The given name and the surname, which share their codes."""
    given, family = ([part for part in parts if part.role == role] for role in ("given", "family"))
    return (given[0], family[0]) if given and family else None


def _subject(records: Records) -> Field | None:
    """The field that names the entity: of those that could, the one with most distinct values."""
    surnames = [field for field in records.fields if field.type.role == "family"]
    titled = any(field.type.role == "title" for field in records.fields)

    def variety(field: Field) -> int:
        if isinstance(field.type, GivenName) and surnames:
            # Counted generously, so that they win over a column that repeats them.
            return min(len(field.values) * len(surnames[0].values), int((field.codes >= 0).sum()))
        return len(field.values)

    def claim(place: int, field: Field) -> float:
        named = 1 if field.type.role in ("given", "title") else 0.3 if titled else 0.6
        return (
            variety(field) * named * (0.1 if isinstance(field.type, LongText) else 1) * 0.95**place
        )

    claims = {
        place: claim(place, field)
        for place, field in enumerate(records.fields)
        if field.type.role in ("given", "title") or isinstance(field.type, Text)
        if variety(field) >= min(len(records) / 10, 1000)
    }
    return records.fields[max(claims, key=lambda place: claims[place])] if claims else None


def _unnamed(field: Field) -> Role:
    """The role of a field in a table that is not about the people it may name."""
    return "detail" if field.type.role in (*_PERSONAL, "title") else field.type.role


def _is_serial(field: Field) -> bool:
    """A code that every row has and none shares, as an order number is, can only disagree."""
    return field.type.role == "own" and len(field.values) > 0.999 * len(field.codes)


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


def _with_shared_names(parts: list[Part]) -> list[Part]:
    """Put given names and surnames in one dictionary, so that they can be compared crosswise."""
    if (names := names_of(parts)) is None:
        return parts
    values, codes = hashed_dictionary(pl.concat([part.field.values for part in names]))
    shared = {}
    for part, own in zip(names, np.split(codes, [len(names[0].field.values)]), strict=True):
        recoded = np.append(own, np.int32(-1))[part.field.codes]
        shared[part.field.name] = Field.of(part.field.name, part.field.type, recoded, values)
    return [replace(part, field=shared.get(part.field.name, part.field)) for part in parts]
