"""Looks into a finished job, takes answers about its pairs, and runs it again with them."""

import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field

from onefold.files.write import write_table
from onefold.index.lookup import Match
from onefold_api.dependencies import Queue
from onefold_api.indexes import Lookup
from onefold_api.review.answer_log import ANONYMOUS, Answer, Entry
from onefold_api.review.answers import SCHEMA, Answers, Conflict, decisions_in, frame_of, latest
from onefold_api.review.cache import OpenResult
from onefold_api.review.evidence import Comparison
from onefold_api.review.histogram import Bar
from onefold_api.review.sheet import Choice, Groups, Outline
from onefold_workers.queue.status import JobStatus

router = APIRouter(prefix="/jobs/{job}", tags=["review"])


def _opened(job: str, request: Request) -> OpenResult:
    opened: OpenResult = request.app.state.results.open(job)
    return opened


Finished = Annotated[OpenResult, Depends(_opened)]
Row = Annotated[int, Query(ge=0, description="A row of the result, from 0.")]
Limit = Annotated[int, Query(ge=1, le=100)]


class Tally(BaseModel):
    same: int
    different: int
    unapplied: int = Field(description="Changes to the decisions that this job had.")
    conflicts: int = Field(description="Pairs that are left out of the decisions until settled.")

    @classmethod
    def of(cls, answers: Answers) -> Tally:
        now = answers.decided
        kept = len(now.join(answers.given, list(SCHEMA), "semi"))
        touched = now.join(answers.given, ["left_id", "right_id"], "semi")
        same, decided = int(now["match"].sum()), now["match"].count()
        unapplied = decided - kept + touched["match"].null_count()
        different, conflicts = decided - same, len(answers.conflicts)
        return cls(same=same, different=different, unapplied=unapplied, conflicts=conflicts)


class ShownConflict(Conflict):
    comparison: Comparison


@router.post("/match")
def match(lookup: Lookup, finished: Finished) -> list[Match]:
    """The entities of a dedupe's result that one record is likeliest to be, with reasons."""
    return finished.finder().match(lookup.record, lookup.top)


@router.get("/outline")
def outline(finished: Finished) -> Outline:
    """The result's columns, and histograms of its scores and cluster sizes."""
    return finished.sheet().outline()


@router.get("/groups")
def groups(finished: Finished, choice: Annotated[Choice, Query()]) -> Groups:
    """A page of the result's clusters or links."""
    return finished.sheet().groups(choice)


@router.get("/scores")
def scores(finished: Finished) -> list[Bar]:
    """A histogram of the compared pairs' probabilities, from 0.01 up."""
    return finished.evidence().scores()


@router.get("/comparison")
def comparison(finished: Finished, row: Row, other: Row | None = None) -> Comparison:
    """The evidence on two rows of a dedupe's result, or on one row of a link's."""
    return finished.evidence().of_result(row, other)


@router.get("/questions")
def questions(finished: Finished, limit: Limit = 10, reviewer: str = ANONYMOUS) -> list[Comparison]:
    """The most informative pairs that the answers so far leave open."""
    return finished.evidence().questions(finished.answers().closed_to(reviewer), limit)


@router.get("/answers")
def tally(finished: Finished) -> Tally:
    """How many answers there are about this job's rows."""
    return Tally.of(finished.answers())


@router.put("/answers")
def answer(answer: Answer, finished: Finished) -> Tally:
    """Add an answer to the log, unless those about other pairs rule it out."""
    evidence, new = finished.evidence(), frame_of({answer.pair: answer.match})
    evidence.check_ids(new := evidence.in_order(new))
    if answer.match is not None:
        evidence.check(decisions_in(latest(finished.answers().decided, new)))
    finished.log().append(answer.model_copy(update=new.row(0, named=True)))
    return Tally.of(finished.answers())


@router.get("/answers/log")
def answer_log(finished: Finished) -> list[Entry]:
    """Every answer about this job's rows, oldest first, with who gave it and when."""
    return finished.log().entries()


@router.get("/answers/conflicts")
def conflicts(finished: Finished, limit: Limit = 10) -> list[ShownConflict]:
    """The pairs on which the answers clash. An answer with `settles` overrules earlier ones."""
    between = finished.evidence().between
    return [
        ShownConflict(**dict(found), comparison=between(found.left_id, found.right_id))
        for found in finished.answers().conflicts[:limit]
    ]


@router.get("/decisions", response_class=Response)
def decisions(finished: Finished) -> Response:
    """The answers, as a CSV file for --decisions."""
    with tempfile.TemporaryDirectory(prefix="onefold-") as folder:
        write_table(finished.decisions(), f"{folder}/decisions.csv")
        text = Path(folder, "decisions.csv").read_bytes()
    headers = {"Content-Disposition": "attachment; filename=decisions.csv"}
    return Response(text, media_type="application/octet-stream", headers=headers)


@router.post("/rerun", status_code=202)
def rerun(finished: Finished, queue: Queue) -> JobStatus:
    """Queue the job again, with the answers as its decisions."""
    finished.check_inputs()
    decided, key = finished.decisions(), None
    if len(decided):
        with tempfile.TemporaryDirectory(prefix="onefold-") as folder:
            write_table(decided, path := f"{folder}/decisions.parquet")
            key = queue.upload(path)
    # A named index may have had rows added since, which a new dedupe would discard.
    spec = finished.status.spec.model_copy(update={"decisions": key, "index": None})
    return queue.status(queue.submit(spec))
