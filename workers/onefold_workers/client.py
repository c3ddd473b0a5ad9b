"""The queue from Python. The command line, the stream and the HTTP API all go through it."""

import hashlib
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from onefold.errors import InputError, SpecError
from onefold.files.failures import reported
from onefold.kinds import check_spec, job_kinds
from onefold.spec import JobSpec
from onefold_workers.confinement import check_paths
from onefold_workers.deletion import delete_job
from onefold_workers.errors import (
    ConflictError,
    NotFoundError,
    QueueFullError,
    TooLargeError,
)
from onefold_workers.queue import keys
from onefold_workers.queue.broker import Broker
from onefold_workers.queue.connection import connect, reaching
from onefold_workers.queue.fleet import Fleet, waiting_for
from onefold_workers.queue.ledger import Ledger
from onefold_workers.queue.migration import migrate
from onefold_workers.queue.references import inputs_node, used_by
from onefold_workers.queue.status import JobStatus, QueueStatus, routed_spec
from onefold_workers.settings import LARGEST_SPEC
from onefold_workers.store import Store, attach, check_key, files_in, open_store

LONGEST_KEY = 200
_POLL_MILLISECONDS = 250
_PAGE = 1000


class Client:
    """`queue` is Redis's URL, and `store` the workers' folder or s3:// URL.

    Calls keep trying for `patience` seconds while Redis is away. Threads may share a client.
    """

    def __init__(self, queue: str, store: str | os.PathLike[str] = "", patience: float = 0) -> None:
        self.redis = connect(queue, patience)
        self.ledger = Ledger(self.redis)
        self.fleet = Fleet(self.redis)
        self.broker = Broker(queue, self.redis)
        self._store = open_store(os.fspath(store)) if store else None

    @cached_property
    def store(self) -> Store:
        if self._store is None:
            raise SpecError("this needs the store: give --store, or set ONEFOLD_STORE")
        with reaching():
            return attach(self._store, self.redis)

    def upload(self, path: str | os.PathLike[str]) -> str:
        """Copy a file or folder into the store, and return its key."""
        return self.upload_together([path])[0]

    def upload_together(self, paths: Sequence[str | os.PathLike[str]]) -> list[str]:
        """Upload under the folder names that tell the paths apart, since results may show those.

        The keys depend only on names and contents, so a repeated request has the same spec.
        """
        sources = [Path(os.path.normpath(Path(path).absolute())) for path in paths]
        common = os.path.commonpath([source.parent for source in sources])
        names = [check_key(source.relative_to(common).as_posix()) for source in sources]
        files: dict[Path, Path] = {}
        digests = []
        for given, source in zip(paths, sources, strict=True):
            with reported(InputError, f"cannot read {given}"):
                found = {file.relative_to(common): file for file in files_in(source)}
                digests += [_digest(name, file) for name, file in found.items()]
            if not found:
                raise InputError(f"{given} is an empty folder")
            files |= found
        folder = f"uploads/{hashlib.sha256(b''.join(digests)).hexdigest()[:32]}"
        with reaching():
            self.ledger.touch(folder)
        for name, file in files.items():
            self.store.add(f"{folder}/{name.as_posix()}", file)
        return [f"{folder}/{name}" for name in names]

    @reaching()
    def submit(
        self,
        spec: JobSpec | Mapping[str, Any],
        key: str | None = None,
        time_limit: float | None = None,
    ) -> str:
        """Queue a job whose paths are keys in the store, and return its id.

        Submitting again with the same `key` returns the same job.
        """
        spec, limits = self._admitted(spec), self.ledger.limits()
        if key and (len(key) > LONGEST_KEY or not key.isprintable()):
            raise SpecError(f"an idempotency key has at most {LONGEST_KEY} printable characters")
        if time_limit is not None and not 0 < time_limit <= limits.time_limit:
            raise SpecError(f"the time limit must be above 0 and at most {limits.time_limit:g} s")
        new, text = secrets.token_hex(8), _serialised(spec)
        seconds = time_limit or limits.time_limit
        job = self.ledger.submit(new, text, key or "", seconds, limits.max_jobs, used_by(spec))
        if job is None:
            raise QueueFullError(f"the queue is at its limit of {limits.max_jobs:,} open jobs")
        if job == new:
            for profile in self.fleet.able(spec):
                self.broker.send(job, profile)
        elif self.status(job).spec != spec:
            raise ConflictError(f"the key {key!r} belongs to job {job}, which has another spec")
        return job

    @reaching()
    def status(self, job: str) -> JobStatus:
        if found := re.fullmatch(r"[0-9a-f]{16}", job) and self._statuses([job]):
            return found[0]
        raise NotFoundError(f"there is no job {job[:40]!r}")

    @reaching()
    def jobs(self, state: str | None = None, limit: int = 50) -> list[JobStatus]:
        """The latest jobs, newest first."""
        index = keys.OPEN if state in ("queued", "running") else keys.ALL
        found: dict[str, None] = {}
        for start in range(0, self.redis.zcard(index), _PAGE):
            page = self.redis.zrevrange(index, start, start + _PAGE - 1)
            states = (record.get("state") for record in self.ledger.records(page, "state"))
            found |= {
                job: None for job, has in zip(page, states, strict=True) if state in (None, has)
            }
            if len(found) >= limit:
                break
        return self._statuses(list(found)[:limit])

    def watch(self, job: str, timeout: float | None = None) -> Iterator[JobStatus]:
        """The job's status a few times a second, and at once when it is over, which ends this."""
        started = time.monotonic()
        while not (status := self.status(job)).over:
            yield status
            if timeout is not None and time.monotonic() - started > timeout:
                raise TimeoutError(f"job {job} is still {status.state}")
            with reaching():
                self.redis.xread({keys.job(job, "over"): 0}, block=_POLL_MILLISECONDS)
        yield status

    def wait(self, job: str, timeout: float | None = None) -> JobStatus:
        """The job's last status, however it ended."""
        return next(status for status in self.watch(job, timeout) if status.over)

    @reaching()
    def cancel(self, job: str) -> JobStatus:
        """Stop a job. One that is already over stays as it is."""
        self.ledger.cancel(self.status(job).id)
        return self.status(job)

    @reaching()
    def delete(self, job: str) -> JobStatus:
        """Erase a job, with the uploads, results and review answers that no other job uses.

        An open job is cancelled first. Returns its last status.
        """
        self.store.check()
        migrate(self.ledger, self.store)
        status = self.cancel(job)
        # Its processes may write until their workers have stopped them.
        while any(held.job == job and left > 0 for held, left in self.ledger.leases().items()):
            time.sleep(_POLL_MILLISECONDS / 1000)
        delete_job(self.ledger, self.store, status)
        return status

    @reaching()
    def keep_answers(self, status: JobStatus, folder: str) -> None:
        """Keep a folder of review answers for as long as any job with this one's inputs."""
        self.ledger.touch(folder)
        self.ledger.use(status.id, inputs_node(status.spec), folder)

    def file_key(self, job: str, setting: str = "output") -> str:
        """Where the store holds a finished job's output, or its "save_model" file."""
        status = self.status(job)
        if status.state != "done":
            reason = f": {status.error}" if status.error else ""
            raise ConflictError(f"job {job} has no result, since it is {status.state}{reason}")
        if setting not in status.files:
            raise NotFoundError(f"job {job} has these files only: {', '.join(status.files)}")
        return status.files[setting]

    def fetch(self, job: str, path: str | os.PathLike[str], setting: str = "output") -> None:
        """Copy a finished job's file to `path`, whole or not at all."""
        from onefold.files.write import replacing
        from onefold_workers.destination import check_destination

        key = self.file_key(job, setting)
        check_destination(os.fspath(path), self.status(job).spec, self.store, setting, key)
        stored = self.store.open(key)
        with stored, replacing(os.fspath(path)) as scratch, scratch.open("wb") as copy:
            shutil.copyfileobj(stored, copy)

    @reaching()
    def queue_status(self) -> QueueStatus:
        return QueueStatus.of(self.redis)

    def _statuses(self, jobs: Sequence[str]) -> list[JobStatus]:
        records = [record for record in self.ledger.records(jobs) if record]
        statuses, profiles = (
            [JobStatus.of(record) for record in records],
            cache(self.fleet.profiles),
        )
        for status, record in zip(statuses, records, strict=True):
            if not status.over:
                status.waiting_for = (
                    waiting_for(routed_spec(record), profiles()) or status.waiting_for
                )
        return statuses

    def _admitted(self, given: JobSpec | Mapping[str, Any]) -> JobSpec:
        spec = given if isinstance(given, JobSpec) else JobSpec.parse(given)
        spec = spec.model_copy(update={"output": spec.output or "result.csv"})
        # A kind of job that only workers have is checked when one of them takes it.
        if spec.job in job_kinds() or not any(p.runs(spec.job) for p in self.fleet.past_profiles()):
            check_spec(spec)
        check_paths(spec)
        return spec


def _serialised(spec: JobSpec) -> str:
    with reported(SpecError, "the spec is not valid JSON"):
        fields = spec.model_dump(exclude_defaults=True)
        text = json.dumps(fields, ensure_ascii=False, allow_nan=False)
        size = len(text.encode())
        JobSpec.model_validate_json(text)
    if size > LARGEST_SPEC:
        raise TooLargeError(f"the spec is larger than the limit of {LARGEST_SPEC:,} bytes")
    return text


def _digest(name: Path, file: Path) -> bytes:
    with file.open("rb") as stream:
        return bytes(name) + b"\0" + hashlib.file_digest(stream, "sha256").digest()
