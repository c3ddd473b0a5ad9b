"""A person's answers, kept in a file that belongs to the data and not to one job.

So they outlast reruns and restarts, and are never applied to rows that have changed.
"""

import hashlib
import threading
from collections.abc import Sequence

import polars as pl
from pydantic import BaseModel, Field

from onefold.files.table import Table
from onefold.files.write import write_table
from onefold_api.review.sheet import as_text
from onefold_workers.errors import NotFoundError
from onefold_workers.store import Store

SCHEMA = pl.Schema({"left_id": pl.String, "right_id": pl.String, "match": pl.Boolean})
_FILE = "answers.parquet"
_HASHED_AT_ONCE = 50_000


class Answer(BaseModel):
    left_id: str = Field(max_length=10_000)
    right_id: str = Field(max_length=10_000)
    match: bool | None = Field(description="null for not sure, which also takes an answer back.")


class Answers:
    """`given` are the decisions that the job had. A later answer about a pair replaces one."""

    lock = threading.Lock()

    def __init__(self, store: Store, tables: Sequence[Table], given: pl.DataFrame) -> None:
        self._store, self._folder, self.given = store, f"answers/{_fingerprint(tables)}", given

    def all(self) -> pl.DataFrame:
        return latest(self.given, self._stored())

    def add(self, answer: pl.DataFrame) -> None:
        answers = latest(self._stored(), answer)
        with self._store.writing(self._folder) as folder:
            write_table(answers, str(folder / _FILE))

    def _stored(self) -> pl.DataFrame:
        try:
            with self._store.open(f"{self._folder}/{_FILE}") as file:
                return pl.read_parquet(file.read())
        except NotFoundError:
            return pl.DataFrame(schema=SCHEMA)


def latest(*answers: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(answers).unique(["left_id", "right_id"], keep="last", maintain_order=True)


def decisions_in(answers: pl.DataFrame) -> pl.DataFrame:
    """The answers as `--decisions` takes them."""
    return answers.drop_nulls().cast({"match": pl.Int8})


def _fingerprint(tables: Sequence[Table]) -> str:
    digest = hashlib.sha256()
    for table in tables:
        digest.update(as_text(table.ids.to_frame()).write_csv().encode())
        for rows in table.frame.drop(table.labelling).iter_slices(_HASHED_AT_ONCE):
            digest.update(as_text(rows).write_csv().encode())
    return digest.hexdigest()[:32]
