"""Reads an earlier result, and finds today's rows in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.content import name_of
from onefold.files.ids import id_text
from onefold.files.read import read_table
from onefold.files.table import Table, find_column
from onefold.plugin.state import Stored
from onefold.records.profile import cells
from onefold.toolkit.arrays import Flags, Floats, Ints, mix
from onefold.toolkit.hashing import text_hashes

# The column that remembers the highest id ever given, which may since have been retired.
LAST_ID = "last_cluster_id"
RESULT_COLUMNS = ("cluster_id", "confidence", LAST_ID)
# A spreadsheet keeps 15 digits.
_LARGEST_ID = 10**15 - 1


@dataclass(frozen=True)
class Previous(Stored):
    """The rows of a result that have a cluster."""

    name: str
    frame: pl.DataFrame
    cluster: Ints
    confidence: Floats
    last_id: int


@dataclass(frozen=True)
class History(Stored):
    """For each of today's rows, its `row` in the previous result or -1, and whether its evidence
    is `unchanged`."""

    row: Ints
    unchanged: Flags

    def carried(self, values: Any, otherwise: float) -> Any:
        """A value for each of today's rows, from one for each previous row."""
        return np.append(values, otherwise)[self.row]

    def counts(self, previous: Previous) -> dict[str, int]:
        found = int((self.row >= 0).sum())
        return {
            "rows added": len(self.row) - found,
            "rows changed": found - int(self.unchanged.sum()),
            "rows removed": len(previous.frame) - found,
        }


def read_previous(source: Any, name: str) -> Previous:
    frame, name = read_table(source, name), name_of(name)
    cluster_column, confidence_column, last_column = (
        find_column(column, frame.columns) for column in RESULT_COLUMNS
    )
    if cluster_column is None:
        raise InputError(f"{name} is not the result of a dedupe: it has no cluster_id column")
    cluster = whole_numbers(frame[cluster_column], name)
    lasts = [cluster, *([whole_numbers(frame[last_column], name)] if last_column else [])]
    if cluster.has_nulls():
        frame, cluster = frame.filter(cluster.is_not_null()), cluster.drop_nulls()
    confidence = np.full(len(frame), np.nan)
    if confidence_column:
        confidence = cells(frame, [confidence_column]).cast(pl.Float64, strict=False).to_numpy()
    last_id = max(int(ids.drop_nulls().to_numpy().max(initial=0)) for ids in lasts)
    return Previous(name, frame, cluster.to_numpy(), confidence, last_id)


def whole_numbers(column: pl.Series, name: str) -> pl.Series:
    """Cluster ids, also as pandas writes those that have gaps."""
    numbers = column.cast(pl.Int64, strict=False) if column.dtype == pl.String else None
    if numbers is None or numbers.has_nulls():
        column = (
            column if column.dtype.is_integer() else id_text(column, name).str.strip_suffix(".0")
        )
        numbers = column.cast(pl.Int64, strict=False)
    odd = column.is_not_null() & ~numbers.is_between(0, _LARGEST_ID).fill_null(False)
    if odd.any():
        row = odd.arg_true()[0]
        raise InputError(f"{name}, row {row + 1}: {column[row]!r:.80} is no {column.name}")
    return numbers


def history(table: Table, evidence: Sequence[str], previous: Previous) -> History:
    """Pairs the rows that agree in id and evidence, then in evidence, then in id.

    So a row is found again if its id is renumbered or its cells are edited, though not both.
    """
    keys, content = _keys(table, previous), _shared(table, previous, evidence)
    comparable = len(content) == len(evidence)
    row, unchanged = np.full(len(table.frame), -1, np.int32), np.zeros(len(table.frame), bool)
    if keys or content:
        same = _in_place(keys + content)
        row[same], unchanged[same] = same, comparable
    for columns, alike in ((keys + content, True), (content, True), (keys, False)):
        if columns and (found := _paired(columns, row, table.ids)) is not None:
            row[found[0]], unchanged[found[0]] = found[1], alike and comparable
    if row.max() < 0:
        raise InputError(f"{previous.name} has no row of {table.name}, by id or by content")
    return History(row, unchanged)


# Columns as text: today's, and the previous result's.
_Both = list[tuple[pl.Series, pl.Series]]


def _shared(table: Table, previous: Previous, columns: Sequence[str]) -> _Both:
    both = []
    for column in columns:
        written = f"input_{column}" if column in RESULT_COLUMNS else column
        if found := find_column(written, previous.frame.columns):
            both.append((cells(table.frame, [column]), cells(previous.frame, [found])))
    return both


def _keys(table: Table, previous: Previous) -> _Both:
    """What names a row in both. Row numbers do not, since they shift."""
    keys = _shared(table, previous, [table.id_column] if table.id_column else [])
    if keys and table.qualified_ids is not None:
        source = _shared(table, previous, [str(table.source_column)])
        return keys + source if source else []
    return keys


def _in_place(columns: _Both) -> Ints:
    """The rows that are just where they were: nearly all, when rows are only added at the end."""
    size = min(map(len, columns[0]))
    same = np.ones(size, bool)
    for now, then in columns:
        same &= now.head(size).eq_missing(then.head(size)).to_numpy()
    return np.flatnonzero(same)


def _paired(columns: _Both, row: Ints, ids: pl.Series) -> tuple[Ints, Ints] | None:
    """Unpaired rows of each side that agree in the columns. Repeats pair off in turn."""
    free = np.ones(len(columns[0][1]), bool)
    free[row[row >= 0]] = False
    now, then = np.flatnonzero(row < 0), np.flatnonzero(free)
    if not (len(now) and len(then)):
        return None
    sides = []
    for side, rows in enumerate((now[ids[now].arg_sort().to_numpy()], then)):
        # A CSV result has an apostrophe before what a spreadsheet would run.
        texts = (both[side][rows].str.strip_chars("' ").fill_null("") for both in columns)
        hashes = reduce(mix, map(text_hashes, texts), np.zeros(len(rows), np.uint64))
        frame = pl.DataFrame({"hash": hashes, f"row {side}": rows})
        repeats = frame["hash"].n_unique() < len(frame)
        turn = pl.int_range(pl.len()).over("hash") if repeats else pl.lit(0, pl.Int64)
        sides.append(frame.with_columns(turn=turn))
    found = sides[0].join(sides[1], ["hash", "turn"])
    return found["row 0"].to_numpy(), found["row 1"].to_numpy()
