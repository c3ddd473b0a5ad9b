"""Every answer ever given about some rows, with who gave it and when.

Each answer is a file of its own, so any number of processes can add to the log with no lock.
The log belongs to the rows and not to one job. So it outlasts reruns and restarts, and is never
applied to rows that have changed.
"""

import hashlib
import json
import secrets
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
from pydantic import BaseModel, Field

from onefold.files.failures import reported
from onefold.files.table import Table
from onefold_api.review.sheet import as_text
from onefold_workers.errors import ConflictError, UnavailableError
from onefold_workers.store import Store

ANONYMOUS = "anonymous"
FORMAT = 2
# Format 1 was this one table, of the last answer about each pair.
_TABLE = "answers.parquet"
_HASHED_AT_ONCE = 50_000
_DOWNLOADS = 8


class Answer(BaseModel):
    left_id: str = Field(max_length=10_000)
    right_id: str = Field(max_length=10_000)
    match: bool | None = Field(description="null for not sure, which takes one's own answer back.")
    reviewer: str = Field(ANONYMOUS, min_length=1, max_length=100)
    settles: bool = Field(False, description="Whether it overrules the others' earlier answers.")

    @property
    def pair(self) -> tuple[str, str]:
        return self.left_id, self.right_id


class Entry(Answer):
    time: datetime | None = Field(description="null for an answer from before there was a log.")


class AnswerLog:
    """`keep` holds retention off the log's folder, where there is any retention."""

    def __init__(
        self, store: Store, tables: Sequence[Table], keep: Callable[[str], None] | None
    ) -> None:
        self._store, self.folder = store, folder_for(tables)
        self._keep = keep or (lambda folder: None)
        self._files: dict[str, list[Entry]] = {}
        self._keep(self.folder)

    def entries(self) -> list[Entry]:
        """Oldest first."""
        stored = self._store.keys(self.folder)
        keys = [key for key in stored if key.endswith(_TABLE)]
        keys += [key for key in stored if key.endswith(".json")]
        if unread := [key for key in keys if key not in self._files]:
            with ThreadPoolExecutor(_DOWNLOADS) as pool:
                self._files |= zip(unread, pool.map(self._read, unread), strict=True)
        return [entry for key in keys for entry in self._files[key]]

    def append(self, answer: Answer) -> None:
        # It follows all that it could have seen, even if another machine's clock is ahead.
        seen = (entry.time + timedelta(microseconds=1) for entry in self.entries() if entry.time)
        time = max([datetime.now(UTC), *seen])
        entry = Entry(**answer.model_dump(), time=time).model_dump(mode="json")
        key = f"{self.folder}/{time:%Y%m%dT%H%M%S.%f}-{secrets.token_hex(4)}.json"
        self._keep(self.folder)
        with (
            reported(UnavailableError, "cannot keep the answer"),
            tempfile.TemporaryDirectory(prefix="onefold-") as scratch,
        ):
            (file := Path(scratch, "entry")).write_text(json.dumps({"format": FORMAT, **entry}))
            self._store.add(key, file)

    def _read(self, key: str) -> list[Entry]:
        with reported(UnavailableError, f"cannot read {key}"), self._store.open(key) as file:
            if key.endswith(_TABLE):
                rows = pl.read_parquet(file.read()).iter_rows(named=True)
                return [Entry(**row, settles=True, time=None) for row in rows]
            fields = json.load(file)
        if (found := fields.pop("format")) > FORMAT:
            raise ConflictError(f"the answers have format {found}, which needs a newer Onefold")
        return [Entry(**fields)]


def folder_for(tables: Sequence[Table]) -> str:
    digest = hashlib.sha256()
    for table in tables:
        digest.update(as_text(table.ids.to_frame()).write_csv().encode())
        for rows in table.frame.drop(table.labelling).iter_slices(_HASHED_AT_ONCE):
            digest.update(as_text(rows).write_csv().encode())
    return f"answers/{digest.hexdigest()[:32]}"
