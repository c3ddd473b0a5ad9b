"""Looks into a finished job, takes answers about its pairs, and runs it again with them."""

import tempfile
from pathlib import Path
from typing import Annotated

import polars as pl
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, JsonValue

from onefold.files.write import write_table
from onefold.lookup.finder import MOST_MATCHES, Match
from onefold_api.dependencies import Queue
from onefold_api.review.answers import SCHEMA, Answer, Answers, decisions_in, latest
from onefold_api.review.evidence import Comparison
from onefold_api.review.histogram import Bar
from onefold_api.review.sheet import Choice, Groups, Outline
from onefold_api.review.shelf import Opened
from onefold_workers.queue.status import JobStatus

router = APIRouter(prefix="/jobs/{job}", tags=["review"])


def _opened(job: str, request: Request) -> Opened:
    opened: Opened = request.app.state.shelf.open(job)
    return opened


Finished = Annotated[Opened, Depends(_opened)]
Row = Annotated[int, Query(ge=0, description="A row of the result, from 0.")]


class Tally(BaseModel):
    same: int
    different: int
    unapplied: int = Field(description="Changes to the decisions that this job had.")

    @classmethod
    def of(cls, answers: Answers) -> "Tally":
        now = answers.all()
        kept = len(now.join(answers.given, list(SCHEMA), "semi"))
        touched = now.join(answers.given, ["left_id", "right_id"], "semi")
        same, decided = int(now["match"].sum()), now["match"].count()
        unapplied = decided - kept + touched["match"].null_count()
        return cls(same=same, different=decided - same, unapplied=unapplied)


class Lookup(BaseModel):
    model_config = ConfigDict(extra="forbid")

    record: dict[str, JsonValue] = Field(description="Cells by column. Any may be left out.")
    top: int = Field(5, ge=1, le=MOST_MATCHES)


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
def questions(
    finished: Finished, limit: Annotated[int, Query(ge=1, le=100)] = 10
) -> list[Comparison]:
    """The most informative pairs that the answers so far leave open."""
    return finished.evidence().questions(finished.answers().all(), limit)


@router.get("/answers")
def tally(finished: Finished) -> Tally:
    """How many answers there are about this job's rows."""
    return Tally.of(finished.answers())


@router.put("/answers")
def answer(answer: Answer, finished: Finished) -> Tally:
    """Keep an answer, unless it contradicts the others."""
    evidence, answers = finished.evidence(), finished.answers()
    new = evidence.in_order(pl.DataFrame([answer.model_dump()], SCHEMA))
    evidence.check_ids(new)
    with answers.lock:
        if answer.match is not None:
            evidence.check(decisions_in(latest(answers.all(), new)))
        answers.add(new)
    return Tally.of(answers)


@router.get("/decisions", response_class=Response)
def decisions(finished: Finished) -> Response:
    """The answers, as a CSV file for --decisions."""
    with tempfile.TemporaryDirectory(prefix="onefold-") as folder:
        write_table(decisions_in(finished.answers().all()), f"{folder}/decisions.csv")
        text = Path(folder, "decisions.csv").read_bytes()
    headers = {"Content-Disposition": "attachment; filename=decisions.csv"}
    return Response(text, media_type="application/octet-stream", headers=headers)


@router.post("/rerun", status_code=202)
def rerun(finished: Finished, queue: Queue) -> JobStatus:
    """Queue the job again, with the answers as its decisions."""
    decided, key = decisions_in(finished.answers().all()), None
    if len(decided):
        with tempfile.TemporaryDirectory(prefix="onefold-") as folder:
            write_table(decided, path := f"{folder}/decisions.parquet")
            key = queue.upload(path)
    return queue.status(queue.submit(finished.status.spec.model_copy(update={"decisions": key})))
