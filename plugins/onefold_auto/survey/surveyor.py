"""Puts the survey together, for the stages that offer it."""

from dataclasses import replace

import numpy as np

from onefold.plugin.data import Records, ScoredPairs, Survey
from onefold.plugin.fields import Field
from onefold_auto.events.gaps import Gaps
from onefold_auto.similarity import similarity
from onefold_auto.survey import fields, verdicts
from onefold_auto.survey.entity import confirmed, is_time, kind_named_by, occasion
from onefold_auto.survey.namesakes import Namesakes
from onefold_auto.survey.subject import (
    PEOPLE,
    likeliest_subject,
    name_fields,
    subject_for,
)
from onefold_auto.types.dates import Created
from onefold_auto.types.texts import is_text

_FEWEST_PAIRS = 3
# The share of "same" among the answers on some kind of pair that shows such pairs can match.
_JOINED = 0.05


class Surveying:
    def survey(self, records: Records, entity: str | None, judged: ScoredPairs) -> Survey:
        stamps = {f.name: "about the row" for f in records.fields if isinstance(f.type, Created)}
        if entity == "event" or len(stamps) == len(records.fields):
            return _of_events(records, stamps, verdicts.asked("event"))
        rest = _without(records, stamps)
        subject = subject_for(entity, rest) if entity else likeliest_subject(rest)
        if subject is None:
            return _of_events(records, stamps, verdicts.nameless(rest))
        unused = stamps | (fields.foreign_to(entity, subject, rest) if entity else {})
        rest = _without(rest, unused)
        namesakes = Namesakes(rest, name_fields(subject, rest))
        unused |= fields.repeated(namesakes, rest)
        rest = _without(rest, unused)
        kind = entity or kind_named_by(subject, rest)
        apart = None if entity else occasion(namesakes, rest)
        told = bool(entity) or (apart is not None and _joined_across(apart, judged))
        if apart and not told:
            return _of_events(records, stamps, verdicts.events(rest, subject, kind, apart))
        unused |= _idle(namesakes, rest, kind, told)
        if not entity and _refused_though_equal(_without(rest, unused), judged):
            return _of_events(records, stamps, verdicts.events(rest, subject, kind, None))
        # Addresses have no near spellings to weigh: another number is another place.
        by_copies = subject.type.role == "home" and kind != "person"
        verdict = verdicts.asked(entity) if entity else verdicts.named(rest, subject, kind)
        return Survey(kind, None if by_copies else subject.name, unused, verdict)


def _idle(namesakes: Namesakes, records: Records, kind: str, told: bool) -> dict[str, str]:
    subject, sure = namesakes.names[0], confirmed(namesakes, records)
    if sure.sum() < _FEWEST_PAIRS and (told or is_text(subject.type) or records.split):
        sure = namesakes.every
    editions = kind in ("work", "product", "thing") and not told
    unused = fields.about_the_row(namesakes, sure, records, editions)
    if kind not in PEOPLE:
        if (gaps := Gaps.of(records)) and gaps.coincide(namesakes.pairs):
            unused = {
                n: why for n, why in unused.items() if n not in (gaps.date.name, gaps.amount.name)
            }
        unused |= fields.serial(namesakes, records)
    return unused | fields.surplus(namesakes, sure, _without(records, unused))


def _of_events(records: Records, stamps: dict[str, str], verdict: str) -> Survey:
    """Every field counts, and so does a time stamp if it is the only time."""
    unused = stamps if any(map(is_time, _without(records, stamps).fields)) else {}
    unused = unused | fields.surplus_of_events(_without(records, unused))
    return Survey("event", None, unused, verdict)


def _joined_across(apart: Field, judged: ScoredPairs) -> bool:
    """Whether known answers match rows that differ in the field that seemed to tell them apart."""
    answers = judged.probability[similarity(apart, judged.pairs) < 1]
    return bool(answers.sum() >= max(_FEWEST_PAIRS, _JOINED * len(answers)))


def _refused_though_equal(records: Records, judged: ScoredPairs) -> bool:
    """Whether known answers part the rows that the fields in use cannot."""
    left, right = judged.pairs.left, judged.pairs.right
    equal = np.logical_and.reduce([f.codes[left] == f.codes[right] for f in records.fields])
    answers = judged.probability[equal]
    return len(answers) >= _FEWEST_PAIRS and bool(answers.mean() < _JOINED)


def _without(records: Records, unused: dict[str, str]) -> Records:
    return replace(records, fields=tuple(f for f in records.fields if f.name not in unused))
