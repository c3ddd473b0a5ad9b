"""Finds a stored job's inputs again, and gives an index to a job that was stored without one.

The inputs may have been rewritten since. The result holds their rows, and is the proof.
"""

import tempfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import cast

import polars as pl

from onefold.errors import InputError
from onefold.files.content import EncodedPath
from onefold.files.labels import read_answers
from onefold.files.location import Location
from onefold.files.read import read_table
from onefold.files.table import Table
from onefold.files.write import write_table
from onefold.index.place import place_of
from onefold.index.snapshot import Snapshot
from onefold.index.storage import load
from onefold.pairwise.decided_rows import cell_columns, current_answers, with_cells
from onefold.pairwise.job import PairJob
from onefold.pipeline.job import job_for
from onefold.pipeline.local import compute
from onefold.pipeline.result import Result
from onefold.spec import READS, JobSpec
from onefold_api.review.answers import SCHEMA
from onefold_api.review.evidence import JobEvidence
from onefold_api.review.sheet import as_text
from onefold_workers.confinement import is_remote, with_path
from onefold_workers.errors import ConflictError
from onefold_workers.store import Store


def located(store: Store, source: str) -> str:
    """A source of a spec that has been confined already, as this machine finds it."""
    if is_remote(source):
        return source
    location = Location.parse(source)
    return with_path(location, str(store.local(location.path)))


def staged(store: Store, spec: JobSpec) -> JobSpec:
    return spec.with_paths(READS, partial(located, store)).model_copy(update={"index": None})


def tables_now(store: Store, spec: JobSpec) -> list[Table]:
    return cast(PairJob, job_for(staged(store, spec))).tables()


def given_decisions(path: str, spec: JobSpec, tables: list[Table]) -> pl.DataFrame:
    """A job's decisions, by the ids that the tables have."""
    source = _with_cells(path, spec, tables)
    return current_answers(source, path, tables).cast(SCHEMA)


def repeated(store: Store, spec: JobSpec) -> Snapshot:
    """The index of a job that an earlier release ran."""
    here, attached = staged(store, spec), {}
    if (path := here.decisions) is not None:
        attached[path] = _with_cells(path, here, tables_now(store, spec))
    job = cast(PairJob, job_for(here, attached))
    job.indexed = True
    return index_of(compute(job.result(), spec.threads))


def index_of(result: Result) -> Snapshot:
    """Its files are deleted at once, and last for as long as they are mapped."""
    with tempfile.TemporaryDirectory(prefix="onefold-", ignore_cleanup_errors=True) as folder:
        result.files["index"](folder)
        return load(place_of(folder))[0]


def _with_cells(path: str, spec: JobSpec, tables: list[Table]) -> pl.DataFrame | str:
    """A stored job's decisions may be bare row numbers, which hold for the rows that it had."""
    source = EncodedPath(path, spec.encoding)
    answers = read_answers(source, path)
    return source if cell_columns(answers, "left", tables[0]) else with_cells(answers, tables)


def changed() -> ConflictError:
    return ConflictError("the inputs have changed since this job ran; run it again")


def check_rows(evidence: JobEvidence, result_key: str) -> None:
    """Refuse evidence that is about other rows than those of the result."""
    try:
        rows = evidence.rows_of_result()
    except InputError as error:
        raise changed() from error
    whole, verdicts = evidence.sheet.frame, evidence.sheet.verdicts
    if len(rows) != len(whole):
        raise changed()
    stored = as_text(whole.drop(verdicts))
    if not as_text(rows).equals(stored):
        # The result's format may spell the same cells in another way.
        written = _read_back(whole.select(verdicts).hstack(rows), result_key)
        if not as_text(written.drop(verdicts)).equals(stored):
            raise changed()


def _read_back(frame: pl.DataFrame, key: str) -> pl.DataFrame:
    with tempfile.TemporaryDirectory(prefix="onefold-") as folder:
        write_table(frame, path := str(Path(folder, PurePosixPath(key).name)))
        return read_table(path, "the result", rows_needed=False)
