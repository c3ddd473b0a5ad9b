"""Reads rows from outside as the index's own were read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.formats import flat
from onefold.files.metadata import NUMBER_CELL
from onefold.files.table import Table, find_column
from onefold.index import keys
from onefold.index.segment import NUMBERS, ORIGINAL, prefixed
from onefold.index.snapshot import Snapshot
from onefold.index.stages import IndexFacts
from onefold.master_data.previous import RESULT_COLUMNS
from onefold.plugin.data import Records
from onefold.plugin.fields import Field
from onefold.plugin.frozen import Postings
from onefold.records.encode import encode
from onefold.records.profile import cells

# So many of the first rows' cells are normalised beside new ones. They show how the table writes
# dates and decimals, unless the new ones outvote them.
_CONTEXT, _CONTEXT_ROWS = 32, 2000


@dataclass(frozen=True)
class Normalised:
    """`records` have the stored fields, a record to a row. `placeholders` mark dropped values."""

    records: Records
    placeholders: list[Postings]

    def values(self) -> pl.DataFrame:
        return pl.DataFrame([_by_row(field) for field in self.records.fields])

    def postings(self, facts: IndexFacts) -> Iterator[Postings]:
        words = facts.featurizer.postings(self.records) if facts.featurizer else None
        return facts.keys.postings(self.records, words)


def context_of(snapshot: Snapshot) -> dict[str, pl.Series]:
    first = snapshot.cells(np.flatnonzero(~snapshot.dead[:-1][:_CONTEXT_ROWS]))
    return {
        reading.name: cells(first, reading.columns[0]).drop_nulls().head(_CONTEXT)
        for reading, _ in snapshot.stages.readings
    }


def normalised(
    snapshot: Snapshot, frame: pl.DataFrame, context: dict[str, pl.Series]
) -> Normalised:
    fields, placeholders = [], []
    for reading, kind in snapshot.stages.readings:
        if not (texts := cells(frame, reading.columns[0])).count():
            fields.append(
                Field.of(reading.name, kind, np.full(len(frame), -1, np.int32), texts[:0])
            )
            continue
        field = encode(reading.name, kind, [pl.concat([texts, context[reading.name]])])
        field = replace(field, codes=field.codes[: len(frame)].copy())
        if kind.personal:
            terms = keys.placeholder_terms(field)
            rows = np.flatnonzero((snapshot.counts(terms) > 0) & (field.codes >= 0))
            placeholders.append(Postings(rows, terms[rows]))
            field.codes[rows] = -1
        fields.append(field)
    records = Records(len(frame), tuple(fields), survey=snapshot.stages.survey)
    if frozen := snapshot.stages.facts.featurizer:
        records = replace(records, fields=frozen.fields(records))
    return Normalised(records, placeholders)


def _by_row(field: Field) -> pl.Series:
    padded = field.values.clone().append(field.values.clear(1))
    return padded.gather(field.codes % len(padded)).alias(field.name)


@dataclass(frozen=True)
class Incoming:
    """A table in the index's columns, of which it lacks the `missing` ones. Its `ids` are null if
    rows are only counted, and `extras` are what a writer needs of a workbook or of references."""

    cells: pl.DataFrame
    ids: pl.Series
    extras: list[pl.Series]
    missing: list[str]

    @classmethod
    def of(cls, table: Table, snapshot: Snapshot) -> Incoming:
        header, size = snapshot.manifest.headers[0], len(table.frame)
        found = _matched_columns(table, snapshot)
        types = snapshot.cells([]).schema
        given = {name: _as_type(table.frame[own], types[name]) for name, own in found.items()}
        if header.source_column and header.source_column not in given:
            given[header.source_column] = pl.repeat(PurePath(table.name).name, size, eager=True)
        frame = pl.DataFrame(
            given.get(name, pl.Series(dtype=dtype).clear(size)).alias(name)
            for name, dtype in types.items()
        )
        ids = pl.Series(dtype=pl.String).clear(size)
        if header.id_column in found:
            ids = frame[str(header.id_column)].cast(pl.String)
        if header.qualified:
            ids = frame[str(header.source_column)] + ":" + ids
        none = pl.Series(dtype=NUMBER_CELL).clear(size)
        numbers = {n: table.metadata.numbers.get(found.get(n, ""), none) for n in snapshot.numbered}
        missing = [name for name in types if name not in given]
        extras, originals = prefixed(NUMBERS, pl.DataFrame(numbers)), table.metadata.originals
        if snapshot.has(ORIGINAL):
            extras.append((ids.clear(size) if originals is None else originals).alias(ORIGINAL))
        return cls(frame, ids, extras, missing)

    def __getitem__(self, rows: pl.Series) -> Incoming:
        extras = [column.filter(rows) for column in self.extras]
        return Incoming(self.cells.filter(rows), self.ids.filter(rows), extras, self.missing)


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    return flat(frame).cast(pl.String)


def _matched_columns(table: Table, snapshot: Snapshot) -> dict[str, str]:
    """The table's name for each of the index's columns that it has."""
    header, own = snapshot.manifest.headers[0], table.frame.columns
    found = {name: match for name in header.columns if (match := find_column(name, own))}
    strays = [name for name in own if name not in (*found.values(), *RESULT_COLUMNS)]
    if strays:
        raise InputError(
            f"{table.name} has the column {strays[0]!r}, which the index lacks"
            f" (it has: {', '.join(header.columns[:50])})"
        )
    return found


def _as_type(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """In the index's type if that loses nothing, and else as text, which any column can become."""
    if column.dtype == dtype:
        return column
    with suppress(pl.exceptions.PolarsError):
        cast = column.cast(dtype, strict=False)
        if cast.cast(column.dtype, strict=False).equals(column):
            return cast
    if dtype.is_nested() or dtype == pl.Binary:
        raise InputError(f"the column {column.name!r} holds {column.dtype}, and the index {dtype}")
    return as_text(column.to_frame()).to_series()
