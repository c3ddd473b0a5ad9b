"""Stands in for the queue when there is no Redis: jobs run one at a time, in this process."""

import os
import secrets
import threading
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import polars as pl

from onefold.errors import InputError, OnefoldError, SpecError
from onefold.files.location import Location, shown
from onefold.files.read import read_table
from onefold.files.write import write_table
from onefold.index.entities import Index, result_of
from onefold.index.snapshot import Snapshot
from onefold.pairwise.job import PairJob
from onefold.pipeline.job import job_for
from onefold.pipeline.local import compute, usable_cores, write_outputs
from onefold.spec import READS, WRITES, JobSpec
from onefold_api.review.sheet import LinkSheet, kind_of, sheet_of
from onefold_api.review.staging import index_of, located
from onefold_workers.confinement import JOB_INDEX, check_paths, check_urls, written
from onefold_workers.errors import ConflictError, JobError, NotFoundError
from onefold_workers.queue.fleet import Worker
from onefold_workers.queue.status import JobStatus, QueueStatus
from onefold_workers.store import FolderStore


class LocalQueue:
    """Requests reach only `folder`, and the files that the command line named."""

    def __init__(self, folder: Path) -> None:
        self.store = FolderStore(folder)
        self.store.create()
        self._jobs: dict[str, JobStatus] = {}
        self._named: dict[str, tuple[str, object]] = {}
        self._attached: dict[str, Any] = {}
        self._finished: dict[str, Any] = {}
        # By job, the index behind a result or an index that the command line named.
        self.shown: dict[str, Snapshot] = {}
        self._waiting: SimpleQueue[str] = SimpleQueue()
        self._lock = threading.Lock()
        threading.Thread(target=self._work, daemon=True).start()

    def open(self, spec: JobSpec) -> str:
        """Queue the command line's job. If its one input is a result, that is what is shown."""
        if "-" in spec.paths(READS):
            raise SpecError("a review reads its input again at each rerun, so give it as a file")
        self._named |= {shown(source): (source, _stamp(source)) for source in spec.paths(READS)}
        job, first = secrets.token_hex(8), spec.inputs[0]
        settings = spec.model_dump(exclude={"job", "inputs", "threads"}, exclude_defaults=True)
        if index := Index.found_at(first, settings) if len(spec.inputs) == 1 else None:
            spec = self._showing(job, index.reader().snapshot, first)
        elif len(spec.inputs) == 1 and (result := _as_result(first, spec.job)) is not None:
            self._finished[job] = result
            self._attached[first] = result.drop("cluster_id", "confidence", strict=False)
            if kind_of(result.columns) is LinkSheet and spec.job != "align":
                spec = spec.model_copy(update={"job": "link"})
        else:
            job_for(spec)
        path = Path(Location.parse(shown(first)).path)
        suffix = path.suffix if path.suffix in (".xlsx", ".parquet") else ".csv"
        outputs = dict.fromkeys(written(spec)) | {"output": f"{path.stem[:40]}-result{suffix}"}
        return self._enqueue(job, spec.with_paths(READS, shown).model_copy(update=outputs))

    def _showing(self, job: str, snapshot: Snapshot, path: str) -> JobSpec:
        """A rerun is a dedupe of the index's rows with its settings, and leaves the index alone."""
        self.shown[job], self._finished[job] = (
            snapshot,
            result_of(snapshot, snapshot.alive(), {}).frame,
        )
        self._attached[path] = self._finished[job].drop("cluster_id", "confidence")
        fitted, left_out = snapshot.manifest.spec, ("index", "clean", "rules", "prefer")
        files = [
            name
            for name, field in JobSpec.model_fields.items()
            if {READS, WRITES} & set(field.metadata)
        ]
        settings = fitted.model_dump(exclude={*files, *left_out}, exclude_defaults=True)
        return JobSpec.parse(settings | {"inputs": [path]})

    def close(self) -> None:
        for job in list(self._jobs):
            self.cancel(job)

    def upload(self, path: str | os.PathLike[str]) -> str:
        key = f"uploads/{secrets.token_hex(16)}/{Path(path).name}"
        self.store.add(key, Path(path))
        return key

    def submit(self, spec: JobSpec, key: str | None = None, time_limit: float | None = None) -> str:
        if key or time_limit:
            raise SpecError("idempotency keys and time limits need `onefold serve`")
        if spec.index:
            raise SpecError("named indexes need `onefold serve`")
        foreign = spec.with_paths(READS, lambda path: "named" if path in self._named else path)
        check_paths(foreign)
        check_urls(foreign, ())
        return self._enqueue(secrets.token_hex(8), spec)

    def status(self, job: str) -> JobStatus:
        if job not in self._jobs:
            raise NotFoundError(f"there is no job {job[:40]!r}")
        return self._jobs[job]

    def jobs(self, state: str | None = None, limit: int = 50) -> list[JobStatus]:
        return [job for job in [*self._jobs.values()][::-1] if state in (None, job.state)][:limit]

    def cancel(self, job: str) -> JobStatus:
        self._end(self.status(job).id, "cancelled", error="the job was cancelled")
        return self.status(job)

    def file_key(self, job: str, setting: str = "output") -> str:
        status = self.status(job)
        if status.state != "done":
            raise ConflictError(f"job {job} has no result, since it is {status.state}")
        if setting not in status.files:
            raise NotFoundError(f"job {job} has these files only: {', '.join(status.files)}")
        return status.files[setting]

    def queue_status(self) -> QueueStatus:
        states = [job.state for job in self.jobs(limit=len(self._jobs)) if not job.over]
        me = Worker(id="local", host="this computer", profile="", slots=1, threads=usable_cores())
        return QueueStatus(
            open_jobs=len(states),
            backlog=len(states),
            busy_slots=states.count("running"),
            workers=[me],
            totals={},
        )

    def _enqueue(self, job: str, spec: JobSpec) -> str:
        spec = spec.model_copy(update={"output": spec.output or "result.csv"})
        now = datetime.now(UTC)
        self._jobs[job] = JobStatus(id=job, state="queued", spec=spec, submitted=now, time_limit=0)
        self._waiting.put(job)
        return job

    def _work(self) -> None:
        while job := self._waiting.get():
            try:
                self._update(job, state="running", started=datetime.now(UTC))
                self._end(job, "done", **self._carry_out(job, self._jobs[job].spec))
            except BaseException as error:
                # A plugin's fault, or a panic in a library, must not end the only worker.
                kind = "" if isinstance(error, OnefoldError) else f"{type(error).__name__}: "
                reason = str(error).partition("\n")[0].replace(f"{self.store.root}/", "")
                self._end(job, "failed", error=kind + reason)

    def _carry_out(self, job: str, spec: JobSpec) -> dict[str, Any]:
        names = {setting: f"{setting}/{name}" for setting, name in written(spec).items()}
        with self.store.writing(key := f"results/{job}") as folder:
            for setting in names:
                (folder / setting).mkdir()
            paths = {setting: str(folder / name) for setting, name in names.items()}
            summary = self._produce(job, self._staged(spec).model_copy(update=paths), folder)
        files = {setting: f"{key}/{Location.parse(name).path}" for setting, name in names.items()}
        return {"files": files, "summary": summary}

    def _produce(self, job: str, spec: JobSpec, folder: Path) -> dict[str, Any]:
        given, summary = self._finished.pop(job, None), dict[str, Any]()
        if job in self.shown:
            snapshot = self.shown[job]
            summary = {
                "columns": snapshot.manifest.columns,
                "stages": snapshot.stages.plan.provenance(),
            }
        elif given is None or spec.job == "dedupe":
            work = job_for(spec, self._attached)
            if isinstance(work, PairJob):
                work.indexed = True
            result = compute(work.result(), spec.threads, partial(self._report, job))
            if given is None:
                write_outputs(result, spec.model_copy(update={"index": str(folder / JOB_INDEX)}))
                return result.summary
            self.shown[job], summary = index_of(result), result.summary
        write_table(given, str(spec.output))
        sheet = sheet_of(given)
        return summary | {"counts": {"rows": len(given), sheet.kind: len(sheet.sizes)}}

    def _staged(self, spec: JobSpec) -> JobSpec:
        return spec.with_paths(READS, self.located)

    def located(self, source: str) -> str:
        if source not in self._named:
            return located(self.store, source)
        place, stamp = self._named[source]
        if place not in self._attached and _stamp(place) != stamp:
            raise InputError(f"{source} has changed since the review began; start it again")
        return place

    def _report(self, job: str, step: str, done: int, parts: int) -> None:
        self._update(job, step=step, done=done, parts=parts)

    def _update(self, job: str, **changes: Any) -> None:
        with self._lock:
            if self._jobs[job].over:
                raise JobError("the job is over")
            self._jobs[job] = self._jobs[job].model_copy(update=changes)

    def _end(self, job: str, state: str, **outcome: Any) -> None:
        with suppress(JobError):
            self._update(job, state=state, finished=datetime.now(UTC), **outcome)


def _as_result(source: str, job: str) -> pl.DataFrame | None:
    """Papers and forms are not tables, so for their jobs an unreadable table is just an input."""
    try:
        frame = read_table(source, source)
    except InputError:
        if job in ("authors", "sources"):
            return None
        raise
    return frame if kind_of(frame.columns) else None


def _stamp(source: str) -> object:
    location = Location.parse(source)
    if not (location.is_local and Path(location.path).is_file()):
        return None
    status = Path(location.path).stat()
    return status.st_mtime_ns, status.st_size
