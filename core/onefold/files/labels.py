"""Reads known answers, and lists of pairs, and resolves their ids to rows.

Rows are numbered through the tables in turn: one table to dedupe, or two to link.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.columns import plain
from onefold.files.content import name_of
from onefold.files.ids import id_text, rows_of
from onefold.files.read import read_table
from onefold.files.table import Table
from onefold.plugin.data import Pairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Ints, run_starts

MOST_ROWS = 5_000_000
# Each row of an entity is paired with this many of the next, so a huge entity stays linear.
_PARTNERS = 10
_ANSWERS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y", "match", "same"), 1),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n", "non-match", "different"), 0),
}


@dataclass(frozen=True)
class Labels(Stored):
    """Judged pairs, or entities: whichever the file did not give is empty.

    `pairs` are sorted and distinct, and `match` is 1 or 0 for each. `entity` has a number for
    each row, or -1. Rows from `split` on are the right table's.
    """

    pairs: Pairs
    match: Ints
    entity: Ints
    split: int | None = None

    def of(self, pairs: Pairs) -> Ints:
        """1 for a match, 0 for a non-match and -1 where the labels do not say."""
        if len(self.entity):
            one, other = self.entity[pairs.left], self.entity[pairs.right]
            return np.where((one < 0) | (other < 0), -1, one == other).astype(np.int8)
        if len(self.pairs) == 0:
            return np.full(len(pairs), -1, np.int8)
        known, asked = self.pairs.packed(), pairs.packed()
        place = np.minimum(np.searchsorted(known, asked), len(known) - 1)
        return np.where(known[place] == asked, self.match[place], -1).astype(np.int8)

    def examples(self) -> Pairs:
        """The judged pairs or, for entities, pairs within each and some between them."""
        if len(self.entity) == 0:
            return self.pairs
        rows = np.flatnonzero(self.entity >= 0)
        grouped = rows[np.argsort(self.entity[rows], kind="stable")]
        steps = range(1, _PARTNERS + 1)
        near = Pairs.joined([Pairs.of(grouped[:-step], grouped[step:]) for step in steps])
        # A few labels need every non-match; many find theirs among the candidates.
        near = near[(self.of(near) == 1) | (len(rows) <= 1000)]
        found = Pairs.joined([near, Pairs.of(rows[:-1], rows[1:]), *self._across(grouped)])
        if self.split is not None:
            found = found[(found.left < self.split) & (found.right >= self.split)]
        return found.distinct()

    def for_records(self, record_of_row: Ints, split: int | None = None) -> Labels:
        """The same labels between records. Where identical rows disagree, nothing is known."""
        if len(self.entity) == 0:
            pairs = Pairs.of(record_of_row[self.pairs.left], record_of_row[self.pairs.right])
            apart = pairs.left != pairs.right
            return Labels(*_agreed(pairs[apart], self.match[apart]), self.entity, split)
        rows = np.flatnonzero(self.entity >= 0)
        entity = np.full(record_of_row.max() + 1, -1, np.int32)
        entity[record_of_row[rows]] = self.entity[rows]
        entity[record_of_row[rows[entity[record_of_row[rows]] != self.entity[rows]]]] = -1
        return Labels(self.pairs, self.match, entity, split)

    def _across(self, grouped: Ints) -> list[Pairs]:
        """Each row with the first and last of its entity, which lie on different sides."""
        if self.split is None:
            return []
        starts = run_starts(self.entity[grouped])
        run, firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
        lasts = np.append(firsts[1:], len(grouped)) - 1
        return [Pairs.of(grouped, grouped[ends[run]]) for ends in (firsts, lasts)]


def read_labels(
    source: Any, name: str, tables: Sequence[Table], matches_needed: bool = True
) -> Labels:
    """Read `id,entity` or `left_id,right_id,match`. A row with no answer is skipped."""
    frame, name = _read(source, name), name_of(name)
    split = len(tables[0].frame) if len(tables) == 2 else None
    id_names = ["id", *(plain(table.id_column) for table in tables if table.id_column)]
    id_column = next((column for column in id_names if column in frame.columns), None)
    entity_column = next((c for c in ("entity", "entityid", "clusterid") if c in frame), None)
    if {"leftid", "rightid", "match"} <= set(frame.columns):
        labels = Labels(*_judged(frame, name, tables), np.empty(0, np.int32), split)
    elif id_column and entity_column:
        entity = _entities(frame[id_column], frame[entity_column], name, tables)
        labels = Labels(Pairs.of([], []), np.empty(0, np.int8), entity, split)
    else:
        raise InputError(f"{name} needs the columns id,entity or left_id,right_id,match")
    answers = labels.of(labels.examples())
    for answer, kind in ((0, "non-match"), (1, "match"))[: 1 + matches_needed]:
        if answer not in answers:
            raise InputError(f"{name} shows no {kind}; labels need both matches and non-matches")
    return labels


def read_pairs(source: Any, name: str, tables: Sequence[Table]) -> tuple[Ints, Ints]:
    """The rows that `left_id` and `right_id` name, in the file's order."""
    frame, name = _read(source, name), name_of(name)
    if not {"leftid", "rightid"} <= set(frame.columns):
        raise InputError(f"{name} needs the columns left_id,right_id")
    return _pair_rows(frame, name, tables)


def read_answers(source: Any, name: str) -> pl.DataFrame:
    """`row`, `left_id`, `right_id` and `match` as 1 or 0, whether or not some table has the ids.

    A row with no answer is left out. Other columns follow, under their `plain` names.
    """
    frame, name = _read(source, name, rows_needed=False), name_of(name)
    if not {"leftid", "rightid", "match"} <= set(frame.columns):
        raise InputError(f"{name} needs the columns left_id,right_id,match")
    ids = {f"{side}_id": id_text(frame[f"{side}id"], name) for side in ("left", "right")}
    others = frame.drop("leftid", "rightid", "match", "row", strict=False).to_dict()
    frame = pl.DataFrame({**ids, "match": _answers(frame, name), **others}).with_row_index("row", 1)
    frame = frame.filter(pl.col("match") >= 0)
    for row in frame.filter(pl.any_horizontal(pl.col(*ids).is_null()))["row"]:
        raise InputError(f"{name}, row {row}: an id is missing")
    return frame


def _read(source: Any, name: str, rows_needed: bool = True) -> pl.DataFrame:
    frame = read_table(source, name, rows_needed=rows_needed)
    if len(frame) > MOST_ROWS:
        raise InputError(f"{name_of(name)} has {len(frame):,} rows, and the limit is {MOST_ROWS:,}")
    columns = {plain(column.name): column for column in reversed(frame.get_columns())}
    return pl.DataFrame(columns)


def _check_found(rows: Ints, ids: pl.Series, name: str, where: str) -> None:
    if len(lost := np.flatnonzero(rows < 0)):
        first, more = int(lost[0]), f" ({len(lost) - 1:,} more like it)" * (len(lost) > 1)
        problem = "an id is missing" if ids[first] is None else f"{where} has no id {ids[first]!r}"
        raise InputError(f"{name}, row {first + 1}: {problem}{more}")


def _pair_rows(frame: pl.DataFrame, name: str, tables: Sequence[Table]) -> tuple[Ints, Ints]:
    sides = []
    for column, table in (("leftid", tables[0]), ("rightid", tables[-1])):
        ids = id_text(frame[column], name)
        sides.append(rows_of(ids, table))
        _check_found(sides[-1], ids, name, table.name)
    return sides[0], sides[1] + np.int32(len(tables[0].frame) * (len(tables) - 1))


def _answers(frame: pl.DataFrame, name: str) -> Ints:
    """1, 0, or -1 for an empty cell."""
    given = id_text(frame["match"], name).str.to_lowercase()
    answers = given.replace_strict(_ANSWERS, default=-1, return_dtype=pl.Int8).to_numpy()
    if len(odd := np.flatnonzero((answers < 0) & given.is_not_null().to_numpy())):
        row = int(odd[0])
        raise InputError(f"{name}, row {row + 1}: match is {given[row]!r}; write 1 or 0")
    return answers


def _judged(frame: pl.DataFrame, name: str, tables: Sequence[Table]) -> tuple[Pairs, Ints]:
    answers = _answers(frame, name)
    pairs = Pairs.of(*_pair_rows(frame, name, tables))
    judged = (answers >= 0) & (pairs.left != pairs.right)
    return _agreed(pairs[judged], answers[judged])


def _agreed(pairs: Pairs, answers: Ints) -> tuple[Pairs, Ints]:
    """Each pair once, sorted, without those that were judged both ways."""
    if len(pairs) == 0:
        return pairs, answers
    order = np.argsort(pairs.packed())
    starts = np.flatnonzero(run_starts(pairs.packed()[order]))
    lowest = np.minimum.reduceat(answers[order], starts)
    agreed = lowest == np.maximum.reduceat(answers[order], starts)
    return pairs[order[starts[agreed]]], lowest[agreed]


def _entities(ids: pl.Series, entities: pl.Series, name: str, tables: Sequence[Table]) -> Ints:
    ids = id_text(ids, name)
    rows = rows_of(ids, tables[0])
    if len(tables) == 2:
        right = rows_of(ids, tables[1])
        if len(both := np.flatnonzero((rows >= 0) & (right >= 0))):
            raise InputError(
                f"{name}: the id {ids[int(both[0])]!r} is in both tables;"
                " give the labels as left_id,right_id,match"
            )
        rows = np.where(right >= 0, right + len(tables[0].frame), rows)
    _check_found(rows, ids, name, " + ".join(table.name for table in tables))
    numbers = id_text(entities, name).rank("dense").cast(pl.Int32).fill_null(0).to_numpy() - 1
    named = np.flatnonzero(numbers >= 0)
    entity = np.full(sum(len(table.frame) for table in tables), -1, np.int32)
    entity[rows[named]] = numbers[named]
    if len(twice := named[entity[rows[named]] != numbers[named]]):
        raise InputError(f"{name} gives the id {ids[int(twice[0])]!r} two different entities")
    return entity
