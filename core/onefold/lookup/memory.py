"""Look-ups among rows that are held in memory, with every spelling of every cell.

Most of a look-up in the mapped files goes to polars' overhead on each call, which this avoids.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np
import polars as pl

from onefold.index.lookup import Described, Reader
from onefold.index.snapshot import Snapshot
from onefold.lookup.shortlist import Shortlist
from onefold.pairwise.work import Assembled
from onefold.plugin.data import Features, Records
from onefold.plugin.fields import Field
from onefold.records.assemble import assemble
from onefold.records.encode import encode
from onefold.records.profile import cells
from onefold.toolkit.arrays import Ints
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.lookup import Lookup
from onefold.toolkit.text import fold, fold_one

# Given the query record's normalised values by field, and the records to compare it with.
type Comparer = Callable[[Mapping[str, str], Ints], Features]

# Cells that are normalised beside a new one, to show how the table writes dates and decimals.
_CONTEXT = 16


@runtime_checkable
class ComparesQueries(Protocol):
    """A fitted featurizer that may have a quick way with records from outside."""

    def for_newcomers(self, records: Records) -> Comparer | None: ...


def quickest_reader(snapshot: Snapshot) -> Reader:
    featurizer, survey = snapshot.stages.plan.new("featurizer"), snapshot.stages.survey
    # A featurizer that has weighed terms is slow to fit, and the default one has no quick way then.
    weighed, rows = len(snapshot.weights["term"]) > 0, snapshot.alive()
    if weighed or not len(rows) or not isinstance(featurizer, ComparesQueries):
        return Reader(snapshot)
    frame, readings = snapshot.cells(rows), snapshot.stages.readings
    texts = [cells(frame, reading.columns[0]).rechunk() for reading, _ in readings]
    fields = [encode(r.name, kind, [own]) for (r, kind), own in zip(readings, texts, strict=True)]
    records, record_of_row = assemble(fields, [len(rows)])
    assembled = Assembled(replace(records, survey=survey), record_of_row, None)
    featurizer.fit(assembled.records)
    if (compare := featurizer.for_newcomers(assembled.records)) is None:
        return Reader(snapshot)
    scorer = snapshot.stages.scorer(featurizer)
    columns = list(map(_Column, texts, fields, strict=True))
    return _InMemory(snapshot, columns, assembled, lambda *pairs: scorer.arranged(compare(*pairs)))


class _Column:
    """`texts` and `field` are by row."""

    def __init__(self, texts: pl.Series, field: Field) -> None:
        self.field, self.cells = field, texts
        distinct, places = hashed_dictionary(texts)
        self.codes = np.full(len(distinct) + 1, -1, np.int32)
        self.codes[places] = field.codes
        self.spellings, self.meanings = Lookup(distinct), Lookup(field.values)
        self.context = fold(distinct.filter(self.codes[:-1] >= 0).head(_CONTEXT)).to_list()

    def read(self, text: str) -> tuple[str | None, int]:
        """The normalised value, and its code or -1."""
        if (place := self.spellings.place(text)) is not None:
            code = int(self.codes[place])
            return self.field.values[code] if code >= 0 else None, code
        folded = fold_one(text)
        value = folded and self.field.type.normalise(pl.Series([folded, *self.context]))[0]
        if value and not value.isascii() and self.meanings.place(value) is None:
            beside = pl.Series([value]).append(self.field.values.head(_CONTEXT))
            value = self.field.type.reconcile(beside)[0]
        known = self.meanings.place(value) if value else None
        return value, -1 if known is None else known


class _InMemory(Reader):
    """Its rows are numbered as in an export."""

    def __init__(
        self,
        snapshot: Snapshot,
        columns: Sequence[_Column],
        assembled: Assembled,
        compare: Comparer,
    ) -> None:
        super().__init__(snapshot)
        self._columns, self._compare = {column.field.name: column for column in columns}, compare
        self._shortlist, self._row = Shortlist(assembled.records), assembled.row_of_record()
        rows = snapshot.alive()
        self._ids, self._cluster = snapshot.ids(rows).rechunk(), snapshot.clusters(rows)[0]
        _, entity, sizes = np.unique(self._cluster, return_inverse=True, return_counts=True)
        self._size = sizes[entity]

    def _compared(self, texts: Mapping[str, str], count: int) -> tuple[Ints, Ints, Features] | None:
        read = {name: self._columns[name].read(text) for name, text in texts.items()}
        if not (values := {name: value for name, (value, _) in read.items() if value}):
            raise self._no_value()
        codes = {name: code for name, (_, code) in read.items() if code >= 0}
        if not len(found := self._shortlist.best(values, codes, count)):
            return None
        return self._row[found], self._cluster[self._row[found]], self._compare(values, found)

    def _described(self, rows: Ints) -> list[Described]:
        return [
            (
                int(self._size[row]),
                self._ids[row],
                {n: c.cells[row] for n, c in self._columns.items()},
            )
            for row in rows.tolist()
        ]
