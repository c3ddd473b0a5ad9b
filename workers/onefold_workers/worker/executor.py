"""One process's turn at one job: it claims units until none is left, or others have waited.

A small job is one claim, which runs as it would locally. In a large one, the holder of the lead
runs on until a step has several parts, then stores what later steps need and shares those parts.
"""

import json
import logging
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from onefold.errors import OnefoldError
from onefold.files.location import Location
from onefold.pairwise.job import PairJob
from onefold.pipeline.job import Job, job_for
from onefold.pipeline.local import compute, run_together, write_outputs
from onefold.pipeline.model import saved_stages
from onefold.pipeline.result import Result
from onefold.pipeline.steps import Schedule, Step, Value
from onefold.spec import READS, JobSpec
from onefold_workers.confinement import (
    JOB_INDEX,
    check_paths,
    check_urls,
    index_key,
    is_remote,
    stored_keys,
    with_path,
    written,
)
from onefold_workers.errors import UnavailableError
from onefold_workers.logs import describe, log
from onefold_workers.queue import keys
from onefold_workers.queue.ledger import LEAD, Claim, Lease
from onefold_workers.queue.references import folders_of
from onefold_workers.settings import MEGABYTE
from onefold_workers.store import files_in
from onefold_workers.worker.context import WorkerContext
from onefold_workers.worker.parts import Outputs

# A large job goes to the back of the queue after this long, if anything else is waiting.
_TURN_SECONDS = 1.0
_PROGRESS_SECONDS = 0.2
# Of a lease: how long a process that found the store away takes no work.
_OUTAGE_PAUSE = 1 / 3


class JobExecutor:
    def __init__(self, context: WorkerContext, job_id: str) -> None:
        self._context, self._id = context, job_id
        self._store = context.store.copying_to(context.copies / job_id)
        self._ledger, self._worker = context.ledger, context.worker
        self._outputs = Outputs(self._store)
        self._finished: dict[Step[object], Sequence[object]] = {}
        self._job: tuple[Job, Value[Result]] | None = None
        self._large = False
        self._reported = time.monotonic()

    def work(self) -> None:
        started, worker = time.monotonic(), self._worker
        claim = partial(self._ledger.claim, self._id, worker.id, os.getpid(), worker.profile)
        while claimed := claim(most=worker.threads):
            if not self._attempt(claimed):
                return
            if time.monotonic() - started > _TURN_SECONDS and self._should_give_way():
                self._context.broker.send(self._id, worker.profile)
                return

    def _should_give_way(self) -> bool:
        leaving = self._worker not in self._context.fleet.workers()
        return leaving or self._context.broker.waiting(self._worker.profile) > 0

    def _attempt(self, claim: Claim) -> bool:
        """Do a claim's work and settle it. True if the job may have more for this process."""
        started = time.monotonic()
        try:
            with self._blaming_store():
                return self._run(claim)
        except UnavailableError as error:
            self._postpone(claim.lease, error, time.monotonic() - started)
        except OnefoldError as error:
            log(
                "job cannot run",
                logging.WARNING,
                job=self._id,
                **describe(error.__cause__ or error),
            )
            self._finish(claim.lease, "failed", error=str(error))
        except MemoryError as error:
            self._give_back(claim.lease, error, "the worker ran out of memory")
        except BaseException as error:
            # Also a panic in a Rust library, or a plugin's sys.exit.
            reason = str(error).partition("\n")[0][:300]
            self._give_back(claim.lease, error, f"the job raised {type(error).__name__}: {reason}")
        return False

    def _run(self, claim: Claim) -> bool:
        if self._job is None:
            spec = self._staged(JobSpec.parse(json.loads(claim.spec)))
            if self._needs_another_worker(spec, claim.lease):
                return False
            job = job_for(spec)
            if isinstance(job, PairJob):
                job.indexed = True
            self._job = job, job.result()
        return (self._lead if claim.units == [LEAD] else self._help)(*self._job, claim)

    @contextmanager
    def _blaming_store(self) -> Iterator[None]:
        """A store that goes away under a job can show as any error, so each is checked for that."""
        try:
            yield
        except UnavailableError:
            raise
        except BaseException:
            self._store.check()
            raise

    def _needs_another_worker(self, spec: JobSpec, lease: Lease) -> bool:
        """A saved model may name stages that the spec did not show."""
        if not spec.model:
            return False
        saved = saved_stages(spec.model, spec.job)
        spec = spec.model_copy(update={k: getattr(spec, k) or name for k, name in saved.items()})
        if not self._context.profile.lacks(spec):
            return False
        self._ledger.reroute(lease, spec.model_dump_json())
        return True

    def _staged(self, spec: JobSpec) -> JobSpec:
        """The spec, confined, with its files on this machine."""
        settings = self._context.settings
        check_paths(spec)
        check_urls(spec, settings.allow_url)
        # In order, so that a folder is fetched before any file inside it.
        paths = [self._store.local(key) for key in sorted(stored_keys(spec))]
        files = [file for path in paths for file in files_in(path)]
        size = sum(file.stat().st_size for file in files)
        remote = any(map(is_remote, spec.inputs))
        self._large = remote or size > settings.split_above * MEGABYTE
        threads = min(spec.threads or settings.threads, settings.threads)
        index = spec.index and self._store.place(index_key(spec.index))
        staged = spec.with_paths(READS, self._located)
        return staged.model_copy(update={"threads": threads, "index": index})

    def _located(self, source: str) -> str:
        if is_remote(source):
            return source
        location = Location.parse(source)
        return with_path(location, str(self._store.root / location.path))

    def _lead(self, job: Job, goal: Value[Result], claim: Claim) -> bool:
        lease, threads = claim.lease, job.spec.threads
        report = partial(self._report, lease)
        if not (self._large or claim.shared):
            with self._timed("whole"):
                return self._deliver(job, lease, compute(goal, threads, report))
        self._catch_up(Schedule.of(goal).steps)
        made: list[Step[object]] = []
        while (schedule := Schedule.of(goal, self._finished)).rounds:
            parts = {step: step.parts.get(self._finished) for step in schedule.rounds[0]}
            if not (lone := [step for step, count in parts.items() if count <= 1]):
                step, needed = schedule.rounds[0][0], schedule.needed()
                return self._share(lease, [s for s in made if s in needed], step, parts[step])
            with self._timed(", ".join(step.name for step in lone)):
                self._finished |= run_together(lone, self._finished, threads, report)
            made += lone
        self._ledger.progress(lease, "result", 0, 1)
        with self._timed("result"):
            return self._deliver(job, lease, goal.get(self._finished))

    def _share(
        self, lease: Lease, made: list[Step[object]], step: Step[object], parts: int
    ) -> bool:
        with self._timed("share"):
            outputs = dict(
                self._save(lease, earlier, part, output)
                for earlier in made
                for part, output in enumerate(self._finished[earlier])
            )
        profile = self._worker.profile
        if not self._ledger.share(lease, outputs, step.name, parts, profile):
            return self._discard_if_over(lease)
        slots = sum(w.slots for w in self._context.fleet.workers() if w.profile == profile)
        for _ in range(min(parts, slots) - 1):
            self._context.broker.send(self._id, profile)
        return True

    def _help(self, job: Job, goal: Value[Result], claim: Claim) -> bool:
        [step] = (step for step in Schedule.of(goal).steps if step.name == claim.shared)
        self._catch_up(step.needs)
        # A step of no parts has stored nothing.
        finished = {need: self._finished.get(need, ()) for need in step.needs}

        def run(part: int) -> tuple[str, str]:
            with self._timed(step.name, part):
                return self._save(claim.lease, step, part, step.run(finished, part))

        with ThreadPoolExecutor(len(claim.units)) as pool:
            outputs = dict((pool.map if len(claim.units) > 1 else map)(run, claim.units))
        return self._ledger.hand_in(claim.lease, outputs) or self._discard_if_over(claim.lease)

    def _catch_up(self, steps: Iterable[Step[object]]) -> None:
        """Learn where the outputs of those steps are, if other processes have stored any."""
        if unknown := [step for step in steps if step not in self._finished]:
            stored = self._ledger.outputs(self._id)
            for step in unknown:
                if count := sum(entry.rpartition("/")[0] == step.name for entry in stored):
                    files = [stored[f"{step.name}/{part}"] for part in range(count)]
                    self._finished[step] = self._outputs.stored(files)

    def _save(self, lease: Lease, step: Step[object], part: int, output: object) -> tuple[str, str]:
        name = f"{step.name}/{part}"
        key = f"work/{self._id}/{lease.token}/{name}"
        self._outputs.save(output, key)
        return name, key

    def _deliver(self, job: Job, lease: Lease, result: Result) -> bool:
        """Each attempt writes to a folder of its own, so one that lost its lease spoils nothing."""
        key = f"results/{self._id}/{lease.token}"
        names = {setting: f"{setting}/{name}" for setting, name in written(job.spec).items()}
        with self._store.writing(key) as folder:
            for setting in names:
                (folder / setting).mkdir()
            paths = {setting: str(folder / name) for setting, name in names.items()}
            self._keep_evidence(result, folder)
            write_outputs(result, job.spec.model_copy(update=paths))
        files = {setting: f"{key}/{Location.parse(name).path}" for setting, name in names.items()}
        if not self._finish(lease, "done", files=files, summary=result.summary):
            self._discard(lease)
        return False

    def _keep_evidence(self, result: Result, folder: Path) -> None:
        """A table job's index, for the review page. A stage that cannot be saved fails no job."""
        if write := result.files.get("index"):
            try:
                write(str(folder / JOB_INDEX))
            except OnefoldError as error:
                log("kept no index", logging.WARNING, job=self._id, **describe(error))

    def _discard_if_over(self, lease: Lease) -> bool:
        """While the job is open, parts may have been accepted in a call whose reply was lost."""
        if self._ledger.redis.zscore(keys.OPEN, self._id) is None:
            self._discard(lease)
        return False

    def _discard(self, lease: Lease) -> None:
        """Have the sweep remove what an attempt wrote in vain."""
        folders = (f"{area}/{self._id}/{lease.token}" for area in ("work", "results"))
        self._ledger.redis.sadd(keys.SPENT, *folders)

    def _finish(self, lease: Lease, state: str, **outcome: Any) -> bool:
        # Messages name files as the spec does, not by their place on this machine.
        root = json.dumps(f"{self._store.root}/")[1:-1]
        made = folders_of(outcome.get("files", {}).values())
        if owned := self._ledger.finish(lease, state, json.dumps(outcome).replace(root, ""), made):
            log(f"job {state}", job=self._id)
        return owned

    def _postpone(self, lease: Lease, error: UnavailableError, seconds: float) -> None:
        log("the store is away", logging.WARNING, job=self._id, **describe(error))
        reason = f"the store ({str(error).partition(': ')[2]})"
        if self._ledger.postpone(lease, reason, seconds):
            # A worker on another machine may still have it.
            self._context.broker.send(self._id, self._worker.profile)
            self._discard(lease)
        time.sleep(self._context.settings.lease * _OUTAGE_PAUSE)

    def _give_back(self, lease: Lease, error: BaseException, fault: str) -> None:
        log("attempt failed", logging.ERROR, job=self._id, **describe(error))
        if self._ledger.release(lease, fault):
            self._context.broker.send(self._id, self._worker.profile)

    def _report(self, lease: Lease, step: str, done: int, parts: int) -> None:
        if time.monotonic() - self._reported > _PROGRESS_SECONDS or done == 0:
            self._reported = time.monotonic()
            self._ledger.progress(lease, step, done, parts)

    @contextmanager
    def _timed(self, step: str, part: int | None = None) -> Iterator[None]:
        started = time.perf_counter()
        yield
        seconds = round(time.perf_counter() - started, 4)
        log("ran", job=self._id, step=step, part=part, seconds=seconds)
