"""What a log of answers decides, and where its reviewers are at odds."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import polars as pl
from pydantic import BaseModel, Field

from onefold.errors import InputError
from onefold_api.review.answer_log import Entry

SCHEMA = pl.Schema({"left_id": pl.String, "right_id": pl.String, "match": pl.Boolean})

Pair = tuple[str, str]
# Raises an `InputError` if the decisions cannot all hold.
Check = Callable[[pl.DataFrame], None]


class Conflict(BaseModel):
    left_id: str
    right_id: str
    reason: str
    answers: list[Entry] = Field(description="The standing answers about the pair.")


class Answers:
    """`given` are the decisions that the job had. An answer about a pair replaces one.

    In `decided`, a pair that is in conflict, or whose answer was taken back, has a null.
    """

    def __init__(self, entries: Sequence[Entry], given: pl.DataFrame, check: Check) -> None:
        self.entries, self.given = entries, given
        standing = _standing(entries)
        matches = {pair: {entry.match for entry in own} for pair, own in standing.items()}
        reasons = {pair: "Reviewers disagree." for pair, own in matches.items() if len(own) > 1}
        agreed = {pair: own.pop() if len(own) == 1 else None for pair, own in matches.items()}
        reasons |= _contradictions(decisions_in(latest(given, frame_of(agreed))), check)
        self.decided = latest(given, frame_of(agreed | dict.fromkeys(reasons)))
        self.conflicts = [
            Conflict(left_id=pair[0], right_id=pair[1], reason=why, answers=standing.get(pair, []))
            for pair, why in reasons.items()
        ]

    def closed_to(self, reviewer: str) -> pl.DataFrame:
        """What not to ask: the pairs that are decided or in conflict, and those they skipped."""
        pairs = [entry.pair for entry in self.entries if entry.reviewer == reviewer]
        pairs += [(conflict.left_id, conflict.right_id) for conflict in self.conflicts]
        return latest(frame_of(dict.fromkeys(pairs)), self.decided.drop_nulls())


def frame_of(matches: dict[Pair, bool | None]) -> pl.DataFrame:
    return pl.DataFrame([(*pair, match) for pair, match in matches.items()], SCHEMA, orient="row")


def latest(*answers: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(answers).unique(["left_id", "right_id"], keep="last", maintain_order=True)


def decisions_in(answers: pl.DataFrame) -> pl.DataFrame:
    """The answers as `--decisions` takes them."""
    return answers.drop_nulls().cast({"match": pl.Int8})


def _standing(entries: Sequence[Entry]) -> dict[Pair, list[Entry]]:
    """For each pair that was not only skipped, each reviewer's last answer, unless overruled."""
    history: dict[Pair, list[Entry]] = {}
    for entry in entries:
        if entry.match is not None or entry.settles:
            history[entry.pair] = history.pop(entry.pair, [])
        if entry.pair in history:
            history[entry.pair].append(entry)
    return {pair: list(_unrevised(own))[::-1] for pair, own in history.items()}


def _unrevised(entries: Sequence[Entry]) -> Iterator[Entry]:
    heard = set()
    for entry in reversed(entries):
        if entry.reviewer not in heard:
            heard.add(entry.reviewer)
            if entry.match is not None:
                yield entry
            if entry.settles:
                return


def _contradictions(decisions: pl.DataFrame, check: Check) -> dict[Pair, str]:
    """The answers that earlier ones rule out. Two processes can each accept one of a clash."""

    def refusal(count: int) -> str:
        try:
            check(decisions[:count])
        except InputError as error:
            return str(error)
        return ""

    found = {}
    while len(decisions) and refusal(len(decisions)):
        row = bisect_left(range(1, len(decisions)), True, key=lambda count: bool(refusal(count)))
        found[decisions[row, "left_id"], decisions[row, "right_id"]] = refusal(row + 1)
        decisions = pl.concat([decisions[:row], decisions[row + 1 :]])
    return found
