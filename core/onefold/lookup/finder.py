"""`Finder`, for many look-ups in one index or result."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import polars as pl

from onefold.files.content import EncodedPath
from onefold.files.table import find_column
from onefold.index.build import Clustering, built
from onefold.index.entities import Index
from onefold.index.lookup import Match
from onefold.index.snapshot import Snapshot
from onefold.jobs.dedupe import Dedupe
from onefold.kinds import check_spec
from onefold.lookup.memory import quickest_reader
from onefold.master_data.previous import Previous, read_previous
from onefold.pairwise.inputs import Inputs
from onefold.pairwise.work import Fitted, Work
from onefold.pipeline.local import Progress, compute, spec_for
from onefold.pipeline.result import Result
from onefold.pipeline.steps import apply
from onefold.plugin.fields import Field


class Finder:
    """It keeps the state that it opened. Any threads may call `match`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._reader = quickest_reader(snapshot)

    @classmethod
    def open(cls, source: Any, progress: Progress | None = None, **settings: Any) -> Self:
        """From an index, or else from a `Result`, or its file or frame.

        For a result, give the `settings` that the dedupe had. The matcher is learned from its rows
        again, unless a `model` is given.
        """
        index = source if isinstance(source, Index) else Index.found_at(source, settings)
        return cls(index.reader().snapshot if index else index_of(source, progress, settings))

    @property
    def columns(self) -> list[str]:
        """The columns that count as evidence."""
        return self._reader.columns

    def match(self, record: Mapping[str, Any], top: int = 5) -> list[Match]:
        """The likeliest entities, best first. Any of the record's fields may be missing."""
        return self._reader.match(record, top)


def index_of(result: Any, progress: Progress | None, settings: Mapping[str, Any]) -> Snapshot:
    """An index in memory, with a result's clusters and no scored pairs."""
    source = result.frame if isinstance(result, Result) else result
    path = isinstance(source, str | os.PathLike)
    name = str(source) if path else "the result"
    spec, attached = spec_for("dedupe", [name], settings)
    finished = read_previous(EncodedPath(name, spec.encoding) if path else source, name)
    check_spec(spec)
    job = Dedupe(spec, {**attached, name: _named_rows(finished, spec.id)})

    def index(inputs: Inputs, fields: Sequence[Field], fitted: Fitted) -> Snapshot:
        given = Clustering(finished.cluster, finished.confidence, finished.last_id, None, fields)
        return built(job.spec, Work(inputs, fitted, (), ()), given)

    learned = job.read.output, job.normalise.outputs, job.fitted()
    return compute(apply(index, *learned), spec.threads, progress)


def _named_rows(finished: Previous, id_column: str | None) -> pl.DataFrame:
    """The result's rows. Where the ids of several inputs clash, each gets its source before it."""
    frame = finished.frame
    found = find_column(id_column or "id", frame.columns)
    sources = [name for name in frame.columns if name.partition("_")[0] == "source"]
    if not (found and sources) or not (
        frame[found].has_nulls() or frame[found].is_duplicated().any()
    ):
        return frame
    source, ids = pl.col(sources[-1]), pl.col(found).cast(pl.String)
    numbers = pl.int_range(1, pl.len() + 1).over(source).cast(pl.String)
    return frame.with_columns((source + ":" + ids.fill_null(numbers)).alias(found)).drop(
        sources[-1]
    )
