"""Keeps the results that people are looking at in memory, and opens each of them once."""

import gc
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from pathlib import Path
from typing import Any

import polars as pl

from onefold.errors import SpecError
from onefold.files.read import read_table
from onefold.lookup.finder import Finder
from onefold.pairwise.decided_rows import with_cells
from onefold_api.dependencies import Jobs
from onefold_api.review.answer_log import AnswerLog, folder_for
from onefold_api.review.answers import Answers, decisions_in
from onefold_api.review.evidence import Evidence, Run
from onefold_api.review.sheet import Sheet, sheet_of
from onefold_api.review.staging import changed, check_rows, located, repeated, tables_now
from onefold_workers.client import Client
from onefold_workers.errors import TooLargeError
from onefold_workers.queue.status import JobStatus
from onefold_workers.store import Store

_KEPT = 3


class ResultCache:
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
        self._opened: dict[str, OpenResult] = {}
        self._lock = threading.Lock()
        # Jobs are repeated one at a time, so that many requests at once take no more memory.
        self.repeating = threading.Lock()

    def open(self, job: str) -> OpenResult:
        key = self.jobs.file_key(job)
        with self._lock:
            known = self._opened.pop(job, None)
            opened = self._opened[job] = known or self._open(job, key)
            surplus = list(self._opened)[:-_KEPT]
        for old in surplus:
            self.close(old)
        return opened

    def close(self, job: str) -> None:
        with self._lock:
            self._opened.pop(job, None)
        # The collector counts objects and not bytes, so a cycle of a few large arrays could last.
        gc.collect()

    def _open(self, job: str, key: str) -> OpenResult:
        status = self.jobs.status(job)
        counts = (status.summary or {}).get("counts", {})
        if sum(n for name, n in counts.items() if name.endswith("rows")) > self.most_rows:
            raise TooLargeError(
                f"this job has more than {self.most_rows:,} rows; --review-rows raises the limit"
            )
        return OpenResult(self, status, key)


def _once[T](make: Callable[[OpenResult], T]) -> Callable[[OpenResult], T]:
    """Requests that come together wait for one call, which `functools.cache` does not promise."""

    @wraps(make)
    def made(result: OpenResult) -> T:
        with result.locks.setdefault(make, threading.Lock()):
            if make not in result.made:
                result.made[make] = make(result)
            value: T = result.made[make]
        return value

    return made


class OpenResult:
    """The sheet needs only the output, so it can be shown while the evidence is worked out."""

    def __init__(self, cache: ResultCache, status: JobStatus, key: str) -> None:
        self.status, self._cache, self._key = status, cache, key
        self.locks: dict[object, threading.Lock] = {}
        self.made: dict[object, Any] = {}
        self._answers: Answers | None = None

    @_once
    def sheet(self) -> Sheet:
        with self._store() as store:
            return sheet_of(read_table(located(store, self._key), "the result", rows_needed=False))

    @_once
    def evidence(self) -> Evidence:
        if not has_evidence(self.status):
            raise SpecError("only a dedupe or link job that ran here has pairs to look into")
        with self._cache.repeating, self._store() as store:
            run_of = self._cache.run_of
            run = run_of(self.status) if run_of else repeated(store, self.status.spec)
        evidence = Evidence(run, self.sheet())
        check_rows(evidence, self._key)
        return evidence

    @_once
    def finder(self) -> Finder:
        if self.status.spec.job != "dedupe":
            raise SpecError("records can be looked up only in the result of a dedupe")
        run = self.evidence().run
        return Finder(
            run.work.inputs, run.fields, run.work.fitted, self.sheet().frame["cluster_id"]
        )

    @_once
    def log(self) -> AnswerLog:
        jobs = self._cache.jobs
        keep = partial(jobs.keep_answers, self.status) if isinstance(jobs, Client) else None
        return AnswerLog(self._cache.answers or jobs.store, self.evidence().tables, keep)

    def answers(self) -> Answers:
        """As they stand now, with those that other processes have taken."""
        evidence, entries, known = self.evidence(), self.log().entries(), self._answers
        if known is None or known.entries != entries:
            given = evidence.in_order(evidence.run.decisions)
            known = self._answers = Answers(entries, given, evidence.check)
        return known

    def decisions(self) -> pl.DataFrame:
        """The answers as `--decisions` takes them. Since a previous result, ids may have moved."""
        always = self.status.spec.previous is not None
        return with_cells(decisions_in(self.answers().decided), self.evidence().tables, always)

    def check_inputs(self) -> None:
        """Answers name rows by id, so they must not go to a job whose inputs were rewritten."""
        # The local queue watches its own files.
        if self._cache.run_of is None:
            with self._store() as store:
                if folder_for(tables_now(store, self.status.spec)) != self.log().folder:
                    raise changed()

    @contextmanager
    def _store(self) -> Iterator[Store]:
        with tempfile.TemporaryDirectory(prefix="onefold-") as scratch:
            yield self._cache.jobs.store.copying_to(Path(scratch))


def has_evidence(status: JobStatus) -> bool:
    return status.spec.job in ("dedupe", "link") and "stages" in (status.summary or {})
