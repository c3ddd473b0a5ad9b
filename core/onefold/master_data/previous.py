"""Reads an earlier result, and finds today's rows in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.content import name_of
from onefold.files.ids import id_text
from onefold.files.read import read_table
from onefold.files.table import Table, find_column
from onefold.pairwise.decided_rows import CELLS_ADVICE
from onefold.pairwise.tracking import ALIKE, ALIKE_IF_EXPECTED, Columns, Tracker, counts_rows
from onefold.plugin.fields import Role
from onefold.plugin.state import Stored
from onefold.records.profile import cells
from onefold.toolkit.arrays import Flags, Floats, Ints

# The column that remembers the highest id ever given, which may since have been retired.
LAST_ID = "last_cluster_id"
RESULT_COLUMNS = ("cluster_id", "confidence", LAST_ID)
# A spreadsheet keeps 15 digits.
_LARGEST_ID = 10**15 - 1
# Enough pairs of rows with one id to tell whether the ids last.
_CHECKED_IDS = 1000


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
    """A bare header, cluster_id, says that there has been no run yet."""
    frame, name = read_table(source, name, rows_needed=False), name_of(name)
    if frame.is_empty() and frame.columns != ["cluster_id"]:
        raise InputError(f"{name} has no rows")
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


def history(table: Table, evidence: Mapping[str, Role], previous: Previous) -> History:
    """Pairs the rows that agree in id and evidence, then in evidence, and then the edited ones."""
    if previous.frame.is_empty():
        return History(np.full(len(table.frame), -1), np.zeros(len(table.frame), bool))
    keys, content = _keys(table, previous), _shared(table, previous, list(evidence))
    minor = [i for i, (now, _) in enumerate(content) if evidence[now.name] in ("home", "area")]
    tracker = Tracker(content, table.ids, len(previous.frame), minor)
    if keys or content:
        same = _in_place(keys + content)
        tracker.pair((same, same))
        tracker.pair(tracker.equal(keys + content))
    kept = int((tracker.row >= 0).sum())
    moved = len(tracker.pair(tracker.equal(content)))
    exact = tracker.row >= 0
    if content and not exact.all():
        _pair_edited(tracker, keys, kept, moved)
    found = int((tracker.row >= 0).sum())
    if content:
        # A few rows of any two tables are alike by chance.
        related = exact.any() or 2 * found >= min(len(table.frame), len(previous.frame))
    else:
        # With no cell to compare, row numbers are believed only in a bare list of ids and clusters.
        bare = previous.frame.drop(RESULT_COLUMNS, strict=False).width == len(keys)
        related = found > 0 and (bare or not _row_numbers(keys))
    if not related:
        raise InputError(f"{previous.name} has no row of {table.name}, by id or by content")
    return History(tracker.row, exact & (len(content) == len(evidence)))


def check_ids_stayed(
    table: Table, previous: Previous, found: History, rows: Ints, name: str
) -> None:
    """Refuse a file that names rows by ids which have since gone to other rows."""
    if not (keys := _keys(table, previous)):
        return
    tracker = Tracker([], table.ids[rows], len(previous.frame))
    now, then = tracker.equal([(today[rows], earlier) for today, earlier in keys])
    for row in rows[now[found.row[rows[now]] != then]]:
        raise InputError(
            f"{name} names the id {table.ids[int(row)]!r}, which was another row's in"
            f" {previous.name}; {CELLS_ADVICE}"
        )


def _pair_edited(tracker: Tracker, keys: Columns, kept: int, moved: int) -> None:
    """Of the unedited rows, `kept` have the id that they had, and `moved` have another."""
    by_id = tracker.equal(keys)
    if count := len(by_id[0]):
        sample = np.linspace(0, count - 1, min(count, _CHECKED_IDS), dtype=int)
        scores = tracker.resemblance((by_id[0][sample], by_id[1][sample]))
        alike = count * float((scores >= ALIKE_IF_EXPECTED).mean())
        if kept + alike > moved + count - alike and not _row_numbers(keys):
            tracker.pair(by_id)
            return
        # Weighing words is slow, so where the sample bears a quicker test out, that test decides.
        sure = tracker.equal_but_for_changed_columns(by_id)
        if kept >= moved and sure[sample].any() and scores[sure[sample]].min() >= ALIKE_IF_EXPECTED:
            tracker.pair((by_id[0][sure], by_id[1][sure]))
    expected = [by_id] if kept >= moved else []
    for pairs in expected:
        tracker.pair_alike(pairs, ALIKE)
    if moved or not (keys and kept) or keys[0][0].has_nulls():
        tracker.pair_alike(tracker.in_line(), ALIKE)
        tracker.pair_alike(tracker.lookalikes(), ALIKE)
        expected.append(tracker.in_line())
    for pairs in expected:
        tracker.pair_alike(pairs, ALIKE_IF_EXPECTED)


def _row_numbers(keys: Columns) -> bool:
    return keys[0][0].has_nulls() or all(map(counts_rows, keys[0]))


def _shared(table: Table, previous: Previous, columns: Sequence[str]) -> Columns:
    both = []
    for column in columns:
        written = f"input_{column}" if column in RESULT_COLUMNS else column
        if found := find_column(written, previous.frame.columns):
            both.append((cells(table.frame, [column]), cells(previous.frame, [found])))
    return both


def _keys(table: Table, previous: Previous) -> Columns:
    """What names a row in both. Row numbers do not, since they shift."""
    keys = _shared(table, previous, [table.id_column] if table.id_column else [])
    if keys and table.qualified_ids is not None:
        source = _shared(table, previous, [str(table.source_column)])
        return keys + source if source else []
    return keys


def _in_place(columns: Columns) -> Ints:
    """The rows that are just where they were: nearly all, when rows are only added at the end."""
    size = min(map(len, columns[0]))
    same = np.ones(size, bool)
    for now, then in columns:
        same &= now.head(size).eq_missing(then.head(size)).to_numpy()
    return np.flatnonzero(same)
