"""Keeps the results that people are looking at in memory, and opens each of them once."""

import gc
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from onefold.errors import SpecError
from onefold.files.read import read_table
from onefold.index.entities import result_of
from onefold.index.place import is_index, place_of
from onefold.index.snapshot import Snapshot
from onefold.index.storage import load
from onefold.lookup.finder import Finder
from onefold.master_data.previous import whole_numbers
from onefold.pairwise.decided_rows import with_cells
from onefold_api.dependencies import Jobs
from onefold_api.review.answer_log import AnswerLog, folder_for
from onefold_api.review.answers import Answers, decisions_in
from onefold_api.review.evidence import JobEvidence
from onefold_api.review.local import LocalQueue
from onefold_api.review.sheet import Sheet, sheet_of
from onefold_api.review.staging import (
    changed,
    check_rows,
    given_decisions,
    located,
    repeated,
    tables_now,
)
from onefold_workers.client import Client
from onefold_workers.confinement import JOB_INDEX
from onefold_workers.errors import TooLargeError
from onefold_workers.queue.status import JobStatus
from onefold_workers.store import Store

_KEPT = 3


class ResultCache:
    """`answers` is where people's answers go.

    A result of more than `most_rows` is refused, since it would be held in this process.
    """

    def __init__(self, jobs: Jobs, most_rows: int, answers: Store | None = None) -> None:
        self.jobs, self.most_rows, self.answers = jobs, most_rows, answers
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
        if self.status.spec.job == "dedupe" and (own := self._own_index()):
            return sheet_of(result_of(own, own.alive(), {}).frame)
        with self._store() as store:
            return sheet_of(read_table(located(store, self._key), "the result", rows_needed=False))

    @_once
    def evidence(self) -> JobEvidence:
        return JobEvidence(self._snapshot(), self.sheet())

    @_once
    def finder(self) -> Finder:
        """For look-ups, in the clusters that the sheet shows."""
        if self.status.spec.job != "dedupe":
            raise SpecError("records can be looked up only in the result of a dedupe")
        snapshot = self._snapshot()
        if self._own_index() is None:
            ids = whole_numbers(self.sheet().frame["cluster_id"], "the result")
            snapshot = snapshot.with_clusters(snapshot.alive(), ids.fill_null(-1).to_numpy())
        return Finder(snapshot)

    @_once
    def _own_index(self) -> Snapshot | None:
        path = self._cache.jobs.store.place(str(PurePosixPath(self._key).parents[1] / JOB_INDEX))
        return load(place_of(path))[0] if is_index(path) else None

    @_once
    def _snapshot(self) -> Snapshot:
        jobs, has_run = self._cache.jobs, "stages" in (self.status.summary or {})
        if own := self._own_index():
            return own
        if isinstance(jobs, LocalQueue) and self.status.id in jobs.shown:
            return jobs.shown[self.status.id]
        if self.status.spec.job not in ("dedupe", "link") or not has_run:
            raise SpecError("only a dedupe or link job that ran here has pairs to look into")
        with self._cache.repeating, self._store() as store:
            snapshot = repeated(store, self.status.spec)
        check_rows(JobEvidence(snapshot, self.sheet()), self._key)
        return snapshot

    @_once
    def _given(self) -> pl.DataFrame:
        """The decisions that the job had."""
        evidence, jobs, spec = self.evidence(), self._cache.jobs, self.status.spec
        if spec.decisions is None:
            return evidence.in_order(evidence.kept_decisions())
        with self._store() as store:
            locate = jobs.located if isinstance(jobs, LocalQueue) else partial(located, store)
            return evidence.in_order(given_decisions(locate(spec.decisions), spec, evidence.tables))

    @_once
    def log(self) -> AnswerLog:
        jobs = self._cache.jobs
        keep = partial(jobs.keep_answers, self.status) if isinstance(jobs, Client) else None
        return AnswerLog(self._cache.answers or jobs.store, self.evidence().tables, keep)

    def answers(self) -> Answers:
        """As they stand now, with those that other processes have taken."""
        evidence, entries, known = self.evidence(), self.log().entries(), self._answers
        if known is None or known.entries != entries:
            known = self._answers = Answers(entries, self._given(), evidence.check)
        return known

    def decisions(self) -> pl.DataFrame:
        """The answers as `--decisions` takes them. Since a previous result, ids may have moved."""
        always = self.status.spec.previous is not None
        return with_cells(decisions_in(self.answers().decided), self.evidence().tables, always)

    def check_inputs(self) -> None:
        """Answers name rows by id, so they must not go to a job whose inputs were rewritten."""
        # The local queue watches its own files.
        if not isinstance(self._cache.jobs, LocalQueue):
            with self._store() as store:
                if folder_for(tables_now(store, self.status.spec)) != self.log().folder:
                    raise changed()

    @contextmanager
    def _store(self) -> Iterator[Store]:
        with tempfile.TemporaryDirectory(prefix="onefold-") as scratch:
            yield self._cache.jobs.store.copying_to(Path(scratch))
