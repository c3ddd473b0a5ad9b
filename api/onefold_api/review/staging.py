"""Workers keep a job's result but not its evidence, so this process repeats the job.

The inputs may have been rewritten since. The result holds their rows, and is the proof.
"""

import tempfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import cast

import polars as pl

from onefold.errors import InputError
from onefold.files.labels import read_answers
from onefold.files.location import Location
from onefold.files.read import read_table
from onefold.files.table import Table
from onefold.files.write import write_table
from onefold.pairwise.decided_rows import cell_columns, with_cells
from onefold.pairwise.job import PairJob
from onefold.pipeline.job import job_for
from onefold.spec import READS, JobSpec
from onefold_api.review.evidence import Evidence, Run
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
    return spec.with_paths(READS, partial(located, store))


def tables_now(store: Store, spec: JobSpec) -> list[Table]:
    return cast(PairJob, job_for(staged(store, spec))).tables()


def repeated(store: Store, spec: JobSpec) -> Run:
    """A stored job's decisions may be bare row numbers, which hold for the rows that it had."""
    here, attached = staged(store, spec), {}
    if (path := here.decisions) is not None:
        tables, answers = tables_now(store, spec), read_answers(job_for(here).source(path), path)
        if not cell_columns(answers, "left", tables[0]):
            attached[path] = with_cells(answers, tables)
    return Run.of(here, attached)


def changed() -> ConflictError:
    return ConflictError("the inputs have changed since this job ran; run it again")


def check_rows(evidence: Evidence, result_key: str) -> None:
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
