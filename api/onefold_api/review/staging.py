"""Repeats a queued job in this process, since workers keep a job's result but not its evidence."""

from functools import partial

from onefold.files.location import Location
from onefold.spec import READS
from onefold_api.review.evidence import Run
from onefold_workers.confinement import is_remote, with_path
from onefold_workers.errors import ConflictError
from onefold_workers.queue.status import JobStatus
from onefold_workers.store import Store


def located(store: Store, source: str) -> str:
    """A source of a spec that has been confined already, as this machine finds it."""
    if is_remote(source):
        return source
    location = Location.parse(source)
    return with_path(location, str(store.local(location.path)))


def repeated(store: Store, status: JobStatus) -> Run:
    """A job gives the same result each time, so any other shows that its inputs have changed."""
    run = Run.of(status.spec.with_paths(READS, partial(located, store)))
    if status.summary is None or run.result.summary["counts"] != status.summary["counts"]:
        raise ConflictError("the inputs or plugins have changed since this job ran; run it again")
    return run
