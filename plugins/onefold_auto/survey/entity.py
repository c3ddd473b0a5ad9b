"""Infers the kind of entity from the records that share a name."""

import numpy as np

from onefold.plugin.data import Records
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Flags
from onefold_auto.survey.namesakes import Namesakes
from onefold_auto.survey.subject import is_personal, most_varied
from onefold_auto.types.codes import Code
from onefold_auto.types.dates import BirthDate, BirthYear, Date, Year
from onefold_auto.types.names import PersonName, Surname
from onefold_auto.types.numbers import Amount, Number
from onefold_auto.types.places import Address, Coordinate, HouseNumber, Postcode
from onefold_auto.types.texts import Company, Text

# Names repeat heavily if this share of the records has one that another has.
_HEAVY = 0.6
# The share of namesakes that a field must confirm in order to describe the entity.
_DESCRIBED, _CREDITED = 0.2, 0.08
_MOSTLY, _NEARLY_ALL = 0.5, 0.8
# A title of this many words tells one thing from another by itself.
_LONG_TITLE = 5
# Rows of one name that differ in this many figures are separate measurements.
_MEASURED = 3
_PERIODS = ("year", "yr", "season", "quarter", "month", "week", "day")
_SAMPLE = 2000
_WORK_WORDS = ("author", "authors", "artist", "creator", "director", "journal", "venue")


def kind_named_by(subject: Field, records: Records) -> str:
    """What the rows are if they stand for what the subject names."""
    if is_personal(subject):
        return "person"
    location = most_varied(records, Address, Coordinate)
    if location and (location.codes[:_SAMPLE] >= 0).mean() > 0.5:
        return "place"
    if isinstance(subject.type, Company):
        return "organisation"
    if most_varied(records, Amount) or any(map(is_article_number, records.fields)):
        return "product"
    credited = any(word in f.name.lower() for f in records.fields for word in _WORK_WORDS)
    return "work" if credited else "thing"


def is_article_number(field: Field) -> bool:
    """A code that numbers an edition or a variant. A DOI is the work's own."""
    return (
        isinstance(field.type, Code) and not field.values.head(20).str.contains(r"^10\d+\D").any()
    )


def is_time(field: Field) -> bool:
    counted = isinstance(field.type, Number) and field.name.lower() in _PERIODS
    return counted or (isinstance(field.type, Date | Year) and field.type.role != "birth")


def confirmed(namesakes: Namesakes, records: Records) -> Flags:
    """The namesakes that share a rare description too, and are not born apart."""
    sure = ~namesakes.every
    for field in _others(namesakes, records):
        if _describes(field, namesakes.names[0], heavy=False):
            sure |= namesakes.confirmed_by(field)
    for field in records.fields:
        if field.type.role in ("birth", "sex") and is_personal(namesakes.names[0]):
            sure &= ~namesakes.differ(field)
    return sure


def occasion(namesakes: Namesakes, records: Records) -> Field | None:
    """The field that tells rows of one name apart, if nothing shows that the name is an entity."""
    subject, heavy = namesakes.names[0], namesakes.repeats >= _HEAVY
    if not len(namesakes):
        return None
    if records.split is not None and not heavy:
        return _payment_date(namesakes, records)
    if is_personal(subject) and most_varied(records, BirthDate, BirthYear):
        return None
    if records.split is None and (variant := _variant(namesakes, records)):
        return variant
    others, titled = _others(namesakes, records), subject.type.role == "title"
    if titled and np.median(subject.values.head(_SAMPLE).str.count_matches(" ")) + 1 >= _LONG_TITLE:
        return None
    if not heavy and is_personal(subject) and any(map(_is_contact, others)):
        return None
    suspects = [(field, namesakes.unequal(field)) for field in others if is_time(field)]
    if heavy or not (titled or is_personal(subject)):
        suspects += [(field, namesakes.differ(field)) for field in others]
    figures = [(f, namesakes.unequal(f)) for f in others if isinstance(f.type, Amount | Number)]
    figures = [
        (f, apart) for f, apart in figures if namesakes.share(apart, f, namesakes.every) > _MOSTLY
    ]
    suspects += figures if len(figures) >= _MEASURED else []
    for suspect, apart in suspects:
        if namesakes.share(apart, suspect, namesakes.every) > _MOSTLY:
            if titled and any(_credits(namesakes, field, apart) for field in others):
                return None
            describing = (field for field in others if _describes(field, subject, heavy))
            return None if any(_follows(namesakes, f, apart) for f in describing) else suspect
    return None


def _payment_date(namesakes: Namesakes, records: Records) -> Field | None:
    """In a link, the date of payments: rows with one plain text differ in it and in the amount."""
    date, amount = most_varied(records, Date), most_varied(records, Amount)
    if type(namesakes.names[0].type) is not Text or not (date and amount and is_time(date)):
        return None
    shares = (namesakes.share(namesakes.unequal(f), f, namesakes.every) for f in (date, amount))
    return date if min(shares) > _MOSTLY else None


def _credits(namesakes: Namesakes, field: Field, apart: Flags) -> bool:
    """Whether a field is like a film's director. Many works have a common title, so it confirms
    only some of the rows that are `apart`, and parts the others."""
    named = isinstance(field.type, Text | PersonName | Surname)
    return named and _CREDITED <= float(namesakes.confirmed_by(field)[apart].mean()) < _MOSTLY


def _follows(namesakes: Namesakes, field: Field, apart: Flags) -> bool:
    """Whether a field confirms many of the rows that are `apart`, or many of all the repeated
    rows. A few copies are alike in everything, and must not be enough."""
    sure = namesakes.confirmed_by(field)
    overall = namesakes.share(sure, namesakes.names[0], namesakes.every)
    return max(float(sure[apart].mean()), overall) >= _DESCRIBED


def _variant(namesakes: Namesakes, records: Records) -> Field | None:
    """A field that a thing keeps for good, yet that differs between the closest namesakes: the
    year of an edition, or the postcode of a district."""
    if is_personal(namesakes.names[0]):
        return None
    closest = confirmed(namesakes, records)
    addresses = [field for field in records.fields if isinstance(field.type, Address)]
    lasting = [field for field in records.fields if isinstance(field.type, Year | Postcode)]
    if addresses:
        return None
    shares = ((f, namesakes.share(namesakes.unequal(f), f, closest)) for f in lasting)
    return next((field for field, share in shares if share > _NEARLY_ALL), None)


def _others(namesakes: Namesakes, records: Records) -> list[Field]:
    names = {name.name for name in namesakes.names}
    return [field for field in records.fields if field.name not in names]


def _is_contact(field: Field) -> bool:
    located = field.type.role == "home" and not isinstance(field.type, Coordinate | HouseNumber)
    return located or (field.type.role in ("own", "birth") and not isinstance(field.type, Code))


def _describes(field: Field, subject: Field, heavy: bool) -> bool:
    """Where names repeat heavily, rows are likely events, and only a person or a firm with an
    address or the like is taken as the entity. A payee's account number is not enough."""
    if _is_contact(field):
        return True
    if is_personal(subject):
        return isinstance(field.type, Code | Postcode) or is_lifelong(field)
    return not heavy and isinstance(field.type, Text | PersonName | Surname | Code | Coordinate)


def is_lifelong(field: Field) -> bool:
    """Dates that spread over decades, as those of birth or hiring do, and orders' do not."""
    if type(field.type) is not Date or not len(known := field.codes[:_SAMPLE]) or known.max() < 0:
        return False
    years = field.numbers[known[known >= 0]] // 10_000
    return bool(np.ptp(np.percentile(years, [10, 90])) >= 25)
