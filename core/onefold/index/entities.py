"""`Index`, the entity index as a program uses it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from onefold.errors import SpecError
from onefold.files.content import EncodedPath
from onefold.files.table import load_table
from onefold.index.lookup import Match, Reader
from onefold.index.place import is_index, place_of
from onefold.index.snapshot import Snapshot
from onefold.index.storage import Writer, load, writing
from onefold.master_data.previous import Previous
from onefold.pipeline.explanation import Explanation
from onefold.pipeline.result import Result
from onefold.toolkit.arrays import Ints

if TYPE_CHECKING:
    from onefold.index.update import Transition


@dataclass(frozen=True)
class Update:
    """`result` has the given rows with their clusters. `changes` lists the merges, splits, and new
    and removed entities. `summary` has `counts` and `warnings`."""

    result: Result
    changes: pl.DataFrame

    @property
    def summary(self) -> dict[str, Any]:
        return self.result.summary


class Index:
    """Each call sees the last change that anyone has committed. Threads may share one."""

    def __init__(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        """Reads nothing yet. Messages call the index by its `name`, or else by its path."""
        self._place = place_of(path)
        self._place.name = name or self._place.name
        self._opened: tuple[Reader, bytes] | None = None

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """The index in a folder or under an s3:// prefix."""
        index = cls(path)
        index.reader()
        return index

    @classmethod
    def found_at(cls, source: object, settings: Mapping[str, object]) -> Self | None:
        """For whatever takes an index or a file, and a job's `settings` for the file."""
        if not (isinstance(source, str | os.PathLike) and is_index(source)):
            return None
        for setting in settings:
            raise SpecError(f"an index keeps the settings of its dedupe: leave out {setting!r}")
        return cls.open(source)

    def reader(self) -> Reader:
        """The index as it is now."""
        opened = self._opened
        if opened is None or opened[1] != self._place.manifest():
            snapshot, manifest = load(self._place)
            if snapshot.manifest.split is not None:
                raise SpecError(
                    f"{self._place.name} is a link's index, which only its job's page reads"
                )
            opened = self._opened = Reader(snapshot), manifest
        return opened[0]

    @property
    def columns(self) -> list[str]:
        """The columns that count as evidence."""
        return self.reader().columns

    def match(self, record: Mapping[str, Any], top: int = 5) -> list[Match]:
        """The likeliest entities, best first. Any of the record's fields may be missing."""
        return self.reader().match(record, top)

    def explain(self, one_id: object, other_id: object) -> Explanation:
        """Why two rows did or did not match, field by field."""
        reader = self.reader()
        rows = reader.snapshot.named_rows([one_id, other_id], self._place.name)
        one, other = reader.snapshot.clusters(rows)[0]
        return reader.explain(int(rows[0]), int(rows[1]), bool(one == other))

    def export(self) -> Result:
        """Every row with its cluster, as a dedupe gives them."""
        snapshot = self.reader().snapshot
        counts = {"rows": snapshot.manifest.rows, "entities": snapshot.manifest.entities}
        return result_of(snapshot, snapshot.alive(), {"counts": counts})

    def as_previous(self) -> Previous:
        """For a dedupe that is to keep this index's cluster ids."""
        frame, last_id = self.export().frame, self.reader().snapshot.manifest.last_id
        cluster, confidence = (frame[name].to_numpy() for name in ("cluster_id", "confidence"))
        return Previous(self._place.name, frame, cluster, confidence, last_id)

    def add(self, rows: Any, encoding: str | None = None) -> Update:
        """Add the rows of a file or a frame. One whose id is there already is updated."""
        from onefold.index.update import added

        path = os.fspath(rows) if isinstance(rows, str | os.PathLike) else None
        with self._changing() as (writer, before):
            header = before.manifest.headers[0]
            source = rows if path is None else EncodedPath(path, encoding)
            table = load_table(
                source, path or "the input", None if header.qualified else header.id_column
            )
            step, ids = added(before, table)
            if step.snapshot is not before:
                writer.stage(step.snapshot)
            return _update(step, step.snapshot.rows_of(ids), table.notes)

    def remove(self, *ids: object) -> Update:
        """Erase rows from every file of the index, and split what they held together."""
        from onefold.index.update import removed

        if not ids:
            raise SpecError("give the ids of the rows to remove")
        with self._changing() as (writer, before):
            step = removed(before, before.named_rows(ids, self._place.name))
            writer.stage(step.snapshot)
            return _update(step, np.empty(0, np.int64), ())

    @contextmanager
    def _changing(self) -> Iterator[tuple[Writer, Snapshot]]:
        self.reader()  # so that no folder is made where there is no index
        with writing(self._place) as writer:
            yield writer, writer.load()


def result_of(snapshot: Snapshot, rows: Ints, summary: dict[str, Any]) -> Result:
    table, (cluster, confidence) = snapshot.exported(rows), snapshot.clusters(rows)
    added = [pl.Series("cluster_id", cluster), pl.Series("confidence", confidence.round(4))]
    result = Result(table.with_results(*added), summary)
    return replace(result, metadata=table.metadata_with(*added))


def _update(step: Transition, rows: Ints, notes: tuple[str, ...]) -> Update:
    summary = {"counts": step.counts, "notes": list(notes), "warnings": step.warnings}
    return Update(result_of(step.snapshot, rows, summary), step.changes)
