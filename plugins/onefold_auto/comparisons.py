"""What the models need to know about each feature column."""

from dataclasses import dataclass
from typing import Literal

from onefold.plugin.data import Features, Records
from onefold.plugin.fields import FieldType, Role
from onefold.plugin.state import Stored
from onefold_auto.events.gaps import GAP
from onefold_auto.types.dates import Date, Year
from onefold_auto.types.numbers import Amount, Number
from onefold_auto.types.places import Address, Coordinate
from onefold_auto.types.texts import Category, LongText, Text, is_text

Form = Literal[
    "long text", "text", "amount", "number", "year", "category", "coordinate", "address", "short"
]

_FORMS: dict[Form, tuple[type[FieldType], ...]] = {
    "long text": (LongText,),
    "text": (Text,),
    "amount": (Amount,),
    "number": (Number, Date),
    "year": (Year,),
    "category": (Category,),
    "coordinate": (Coordinate,),
    "address": (Address,),
}


@dataclass(frozen=True)
class FieldComparison(Stored, formerly="onefold_auto.clues:Clue"):
    """A feature column, with the column of its rarity (its term-frequency weight) or -1."""

    column: int
    rarity: int
    measure: str
    role: Role
    form: Form
    chance: float


def comparisons_in(features: Features, records: Records) -> list[FieldComparison]:
    types = {field.name: field.type for field in records.fields}
    places = {column.name: place for place, column in enumerate(features.columns)}
    comparisons = []
    for place, column in enumerate(features.columns):
        if column.measure not in ("rarity", GAP):
            kind = types.get(column.field or "", Text())
            form: Form = next(
                (form for form, some in _FORMS.items() if isinstance(kind, some)),
                "text" if is_text(kind) else "short",
            )
            rarity = places.get(f"{column.name}: rarity", -1)
            comparisons.append(
                FieldComparison(
                    place, rarity, column.measure, column.role or kind.role, form, kind.chance
                )
            )
    return comparisons
