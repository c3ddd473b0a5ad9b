"""The sentence that tells the user what a row was taken as, and names the other reading."""

from onefold.plugin.data import Records
from onefold.plugin.fields import Field
from onefold_auto.survey.entity import is_time
from onefold_auto.survey.subject import most_varied
from onefold_auto.types.numbers import Amount
from onefold_auto.types.places import Address
from onefold_auto.types.texts import Company, is_text

_COPIES = "so only copies were merged"
_PAYMENT_WORDS = ("amount", "payee", "payment", "debit", "credit", "betrag")


def asked(entity: str) -> str:
    rest = f", {_COPIES}" if entity == "event" else ""
    return f"Each row was taken as {_one(entity)}, as asked{rest}."


def named(records: Records, subject: Field, entity: str) -> str:
    verdict = f"Each row was taken as {_one(entity)}, known by {subject.name!r}."
    if entity == "place" and is_text(subject.type):
        return f"{verdict} To join an organisation's addresses, give --entity organisation."
    if entity == "person" and most_varied(records, Address):
        return f"{verdict} To join those who live together, give --entity household."
    return verdict


def nameless(records: Records) -> str:
    return f"Each row was taken as {_event(records)}, {_COPIES}: no column names a person or thing."


def events(records: Records, subject: Field, entity: str, apart: Field | None) -> str:
    if entity in ("thing", "product"):
        paid = _event(records) == "a payment" or isinstance(subject.type, Company)
        entity = "organisation" if paid else "product"
    reason = f": rows of one {subject.name!r} differ in {apart.name!r}" if apart else ""
    so = _COPIES if records.split is None else "so one name alone linked nothing"
    return (
        f"Each row was taken as {_event(records)}, {so}{reason}."
        f" To join the rows of each {subject.name!r}, give --entity {entity}."
    )


def _event(records: Records) -> str:
    if not any(map(is_time, records.fields)):
        return "an event or an item of its own"
    amounts = (f.name.lower() for f in records.fields if isinstance(f.type, Amount))
    paid = any(word in name for name in amounts for word in _PAYMENT_WORDS)
    return "a payment" if paid else "an event"


def _one(entity: str) -> str:
    return f"an {entity}" if entity[0] in "eo" else f"a {entity}"
