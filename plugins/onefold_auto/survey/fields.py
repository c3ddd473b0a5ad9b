"""The fields that say nothing about which entity a row is, each with the reason."""

from collections.abc import Callable

import numpy as np

from onefold.plugin.data import Records
from onefold.plugin.fields import Field, Role
from onefold.toolkit.arrays import Flags
from onefold_auto.survey.entity import is_article_number
from onefold_auto.survey.namesakes import Namesakes, echoes
from onefold_auto.survey.subject import PEOPLE, name_codes
from onefold_auto.types.codes import Code, Registered
from onefold_auto.types.contacts import Email, Phone
from onefold_auto.types.dates import Date, Year
from onefold_auto.types.numbers import Amount
from onefold_auto.types.texts import LongText, is_text

# More fields than this would only cost time.
_MOST_FIELDS, _MOST_FIELDS_OF_EVENTS = 40, 120
_PERSONAL: tuple[Role, ...] = ("given", "family", "birth", "sex")
_LOCAL: tuple[Role, ...] = ("home", "area")
# In a link, the sides must share this many times more names than repeat by chance within one.
_BEYOND_CHANCE = 3
# The share of names with a sure pair that it takes to rule out more than codes, dates and amounts.
_WIDESPREAD = 0.1


def foreign_to(entity: str, subject: Field, records: Records) -> dict[str, str]:
    """Those that describe something other than the kind of entity that the user asked for."""
    of_people = not is_text(subject.type) or any(
        field.type.role == "family" for field in records.fields
    )

    def foreign(field: Field) -> bool:
        if entity in PEOPLE and subject.type.role not in _LOCAL:
            return False
        personal = field.type.role in _PERSONAL or isinstance(field.type, Email | Phone)
        if subject.type.role in _LOCAL:
            return personal or field.type.role not in _LOCAL
        if personal and of_people:
            return True
        if entity == "work" and (isinstance(field.type, Amount) or is_article_number(field)):
            return True
        return field.type.role in _LOCAL and entity not in ("place", "household")

    fields = (field for field in records.fields if field is not subject)
    return {field.name: f"not about the {entity}" for field in fields if foreign(field)}


def repeated(namesakes: Namesakes, records: Records) -> dict[str, str]:
    """Twelve columns that all name a customer's branch are one piece of evidence."""
    fields = [f for f in _besides(namesakes, records) if _may_be_about_the_row(f)]
    found = echoes(fields, name_codes(namesakes.names)) if len(fields) > 1 else {}
    return {name: f"repeats {other}" for name, other in found.items()}


def about_the_row(
    namesakes: Namesakes, sure: Flags, records: Records, editions: bool
) -> dict[str, str]:
    """Those in which the `sure` namesakes agree only by chance. A year stays if it may tell
    `editions` apart."""
    linking = records.split is not None
    trusted = sure.any() and (not sure.all() or namesakes.excess >= _BEYOND_CHANCE)
    # A few namesakes may be near misses, and then the fields that differ are what parts them.
    widespread = namesakes.prevalence * sure.sum() >= _WIDESPREAD * len(sure)

    def droppable(field: Field) -> bool:
        if isinstance(field.type, LongText):
            return False  # its words count wherever they stand, however unlike the whole is
        if linking and trusted:
            return True
        if not (widespread or isinstance(field.type, Code | Date | Amount)):
            return False
        return _may_be_about_the_row(field) and not (editions and isinstance(field.type, Year))

    reason = "differs even between sure matches"
    fields = filter(droppable, _besides(namesakes, records))
    return {field.name: reason for field in fields if namesakes.by_chance(field, sure)}


def serial(namesakes: Namesakes, records: Records) -> dict[str, str]:
    """A code that every row has and none shares, as an order number is, can only disagree.

    A registry's code stays, since it names the thing and not the row.
    """
    codes = (f for f in _besides(namesakes, records) if isinstance(f.type, Code))
    codes = (f for f in codes if not isinstance(f.type, Registered))
    return {f.name: "no two rows share it" for f in codes if len(f.values) > 0.999 * len(records)}


def surplus(namesakes: Namesakes, sure: Flags, records: Records) -> dict[str, str]:
    """The weakest of too many: the details that agree least between `sure` namesakes."""

    def worth(field: Field) -> tuple[float, ...]:
        telling = not _may_be_about_the_row(field) or any(field is n for n in namesakes.names)
        lift = round(namesakes.lift(field, sure), 1)
        return telling, lift, is_text(field.type), len(field.values)

    return _beyond(_MOST_FIELDS, worth, records)


def surplus_of_events(records: Records) -> dict[str, str]:
    """Any field may be all that parts two events, so more are kept: the fullest and most varied."""

    def worth(field: Field) -> tuple[float, ...]:
        return ((field.codes >= 0).sum() * np.log1p(len(field.values)),)

    return _beyond(_MOST_FIELDS_OF_EVENTS, worth, records)


def _beyond(
    most: int, worth: Callable[[Field], tuple[float, ...]], records: Records
) -> dict[str, str]:
    if len(records.fields) <= most:
        return {}
    weakest = sorted(records.fields, key=lambda field: (worth(field), field.name))[:-most]
    return {field.name: f"not among the {most} most telling" for field in weakest}


def _besides(namesakes: Namesakes, records: Records) -> list[Field]:
    return [f for f in records.fields if not any(f is name for name in namesakes.names)]


def _may_be_about_the_row(field: Field) -> bool:
    return field.type.role == "detail" or isinstance(field.type, Code)
