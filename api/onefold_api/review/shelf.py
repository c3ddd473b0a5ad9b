"""Keeps the results that people are looking at in memory, and opens each of them once."""

import tempfile
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from onefold.errors import SpecError
from onefold.files.read import read_table
from onefold.lookup.finder import Finder
from onefold_api.dependencies import Jobs
from onefold_api.review.answers import Answers
from onefold_api.review.evidence import Evidence, Run
from onefold_api.review.sheet import Sheet, sheet_of
from onefold_api.review.staging import located, repeated
from onefold_workers.errors import TooLargeError
from onefold_workers.queue.status import JobStatus
from onefold_workers.store import Store

T = TypeVar("T")

_KEPT = 3


class Shelf:
    """`answers` is where people's answers go, and `run_of` gives a job's run without repeating it.

    A result of more than `most_rows` is refused, since it would be held in this process.
    """

    def __init__(
        self,
        jobs: Jobs,
        most_rows: int,
        answers: Store | None = None,
        run_of: Callable[[JobStatus], Run] | None = None,
    ) -> None:
        self.jobs, self.most_rows, self.answers, self.run_of = jobs, most_rows, answers, run_of
        self._opened, self._lock = lru_cache(_KEPT)(self._open), threading.Lock()

    def open(self, job: str) -> "Opened":
        key = self.jobs.file_key(job)
        with self._lock:
            return self._opened(job, key)

    def _open(self, job: str, key: str) -> "Opened":
        status = self.jobs.status(job)
        counts = (status.summary or {}).get("counts", {})
        if sum(n for name, n in counts.items() if name.endswith("rows")) > self.most_rows:
            raise TooLargeError(
                f"this job has more than {self.most_rows:,} rows; --review-rows raises the limit"
            )
        return Opened(self, status, key)


class Opened:
    """The sheet needs only the output, so it can be shown while the evidence is worked out."""

    def __init__(self, shelf: Shelf, status: JobStatus, key: str) -> None:
        self.status, self._shelf, self._key = status, shelf, key
        self.sheet, self.evidence = _once(self._sheet), _once(self._evidence)
        self.answers, self.finder = _once(self._answers), _once(self._finder)

    def _sheet(self) -> Sheet:
        with tempfile.TemporaryDirectory(prefix="onefold-") as scratch:
            path = located(self._shelf.jobs.store.copying_to(Path(scratch)), self._key)
            return sheet_of(read_table(path, "the result", rows_needed=False))

    def _evidence(self) -> Evidence:
        if not has_evidence(self.status):
            raise SpecError("only a dedupe or link job that ran here has pairs to look into")
        if self._shelf.run_of:
            return Evidence(self._shelf.run_of(self.status), self.sheet())
        with tempfile.TemporaryDirectory(prefix="onefold-") as scratch:
            run = repeated(self._shelf.jobs.store.copying_to(Path(scratch)), self.status)
        return Evidence(run, self.sheet())

    def _answers(self) -> Answers:
        store, evidence = self._shelf.answers or self._shelf.jobs.store, self.evidence()
        return Answers(store, evidence.tables, evidence.in_order(evidence.run.decisions))

    def _finder(self) -> Finder:
        if self.status.spec.job != "dedupe":
            raise SpecError("records can be looked up only in the result of a dedupe")
        return Finder(self.evidence().run.done, self.sheet().frame["cluster_id"])


def has_evidence(status: JobStatus) -> bool:
    return status.spec.job in ("dedupe", "link") and "stages" in (status.summary or {})


def _once(make: Callable[[], T]) -> Callable[[], T]:
    """Requests that come together wait for one call, which `functools.cache` does not promise."""
    cached, lock = cache(make), threading.Lock()

    def made() -> T:
        with lock:
            return cached()

    return made
