"""Runs a job of the command line on the queue: uploads its files, waits, and fetches the result."""

import io
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO, Any

import click

from onefold.cli.jobs import Queued
from onefold.cli.progress import progress_bars
from onefold.errors import SpecError
from onefold.files.content import Content
from onefold.files.location import Location
from onefold.files.metadata import Metadata
from onefold.files.read import read_table
from onefold.files.table import find_column
from onefold.files.transaction import transaction
from onefold.files.write import write_table
from onefold.pipeline.local import NO_RESULT_YET, check_outputs, is_first_run
from onefold.spec import READS, JobSpec
from onefold_workers.client import Client
from onefold_workers.confinement import is_remote, with_path, written
from onefold_workers.queue.status import JobStatus

_OUTAGE_SECONDS = 300


def run_queued(spec: JobSpec, how: Queued, quiet: bool) -> dict[str, Any] | None:
    """Returns the job's summary, or nothing if it is left to run detached."""
    client, targets = Client(how.queue, how.store or ""), written(spec)
    if not how.detach:
        check_outputs(spec)
    names = {setting: _stored_name(target) for setting, target in targets.items()}
    if is_first_run(spec):
        spec = spec.model_copy(update={"previous": None})
        names["previous"] = _upload_stream(client, io.BytesIO(NO_RESULT_YET.data), "previous.csv")
    queued = _uploaded(client, spec).model_copy(update=names)
    job = client.submit(queued, how.key, how.time_limit)
    if how.detach:
        click.echo(job)
        return None
    client = Client(how.queue, how.store or "", patience=_OUTAGE_SECONDS)
    try:
        status = follow(client, job, quiet).check()
    except KeyboardInterrupt:
        client.cancel(job)
        raise
    with transaction():
        for setting, target in targets.items():
            _deliver(client, job, setting, target)
    return status.summary


def follow(client: Client, job: str, quiet: bool) -> JobStatus:
    """Show a job's progress, and what it is waiting for, until it is over."""
    told = None
    with progress_bars(quiet) as progress:
        for status in client.watch(job):
            if status.waiting_for not in (None, told):
                click.echo(f"Job {job} is waiting for {status.waiting_for}.", err=True)
            told = status.waiting_for
            progress(status.step or status.state, status.done, status.parts or 1)
    return status


def _stored_name(target: str) -> str:
    location = Location.parse(target)
    if location.kind == "stream":
        return "result.csv"
    if location.is_database:
        return "result.parquet"
    return with_path(location, Path(location.path).name)


def _deliver(client: Client, job: str, setting: str, target: str) -> None:
    if not Location.parse(target).is_database:
        client.fetch(job, target, setting)
        return
    with client.store.open(client.file_key(job, setting)) as stored:
        frame = read_table(Content("the result", stored.read()), "the result", rows_needed=False)
    key = find_column(client.status(job).spec.id or "id", frame.columns)
    write_table(frame, target, Metadata((key,) if key else ()))


def _uploaded(client: Client, spec: JobSpec) -> JobSpec:
    """The spec with this machine's files in the store. The workers read URLs themselves."""
    places = {
        source: Location.parse(source) for source in spec.paths(READS) if not is_remote(source)
    }
    if strays := [place.path for place in places.values() if place.kind == "unknown"]:
        raise SpecError(f"cannot read {strays[0]}: it is not a file, an s3:// URL or a database")
    files = [place.path for place in places.values() if place.is_local]
    stored = dict(zip(files, client.upload_together(files) if files else (), strict=True))
    if "-" in places:
        stored["-"] = _upload_stream(client, sys.stdin.buffer, "standard input")
    moved = {source: with_path(place, stored[place.path]) for source, place in places.items()}
    return spec.with_paths(READS, lambda source: moved.get(source, source))


def _upload_stream(client: Client, stream: IO[bytes], name: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        with (copy := Path(folder, name)).open("wb") as file:
            shutil.copyfileobj(stream, file)
        return client.upload(copy)
