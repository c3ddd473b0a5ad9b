"""Finds the rows that decisions are about. A row number alone would shift on to another row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.columns import plain
from onefold.files.content import name_of
from onefold.files.formats import flat
from onefold.files.ids import id_text, rows_of
from onefold.files.labels import read_answers
from onefold.files.table import Table
from onefold.pairwise.tracking import ALIKE, ALIKE_IF_EXPECTED, Tracker, comparable, counts_rows
from onefold.toolkit.arrays import Ints

CELLS_ADVICE = "give each row's cells too, as left_COLUMN and right_COLUMN, or use ids that last"
_SIDES = ("left", "right")


def current_answers(source: Any, name: str, tables: Sequence[Table]) -> pl.DataFrame:
    """`left_id`, `right_id` and `match`, with the ids that the rows have today."""
    return for_today(read_answers(source, name), name_of(name), tables).drop("row")


def with_cells(
    answers: pl.DataFrame, tables: Sequence[Table], always: bool = False
) -> pl.DataFrame:
    """Answers about today's rows, with the cells by which rows with no id are found again."""
    for side, table in (("left", tables[0]), ("right", tables[-1])):
        if always or _lacks_ids(table):
            rows = pl.Series(rows_of(answers[f"{side}_id"], table)).replace(-1, None)
            cells = _as_text(table.frame.drop(table.labelling).select(pl.all().gather(rows)))
            answers = answers.with_columns(c.alias(f"{side}_{c.name}") for c in cells)
    return answers


def for_today(given: pl.DataFrame, name: str, tables: Sequence[Table]) -> pl.DataFrame:
    """A dedupe's two sides are one table, so a row that is on both is looked for once."""
    ids: list[pl.Series] = []
    for table, sides in zip(tables, [_SIDES] if len(tables) == 1 else zip(_SIDES), strict=True):
        found = [cell_columns(given, side, table) for side in sides]
        columns = [column for column in found[0] if all(column in side for side in found)]
        ends = pl.concat(
            _as_text(given.select(f"{side}_id", *(own[column] for column in columns))).rename(
                {f"{side}_id": "id"} | {own[column]: f"cell {column}" for column in columns}
            )
            for side, own in zip(sides, found, strict=True)
        )
        today = _ids_today(ends, columns, table, name)
        ids += [today.slice(i * len(given), len(given)) for i in range(len(sides))]
    return given.select("row", left_id=ids[0], right_id=ids[1], match="match")


def _ids_today(ends: pl.DataFrame, columns: list[str], table: Table, name: str) -> pl.Series:
    """`ends` has an id, and then a cell for each of the columns."""
    rows = rows_of(ends["id"], table)
    if columns and (_lacks_ids(table) or counts_rows(table.ids)):
        rows = _followed(ends, columns, table, name)
        # The number may be another row's by now.
        version = ends.select((pl.struct(pl.all()).rank("dense")).over("id")).to_series()
        gone = ends["id"] + " (gone)" + (" " + version.cast(pl.String)).replace(" 1", "")
    else:
        gone = ends["id"]
        unnamed = table.frame[table.id_column].is_null() if table.id_column else None
        if len(ends) and (unnamed is None or unnamed[rows[rows >= 0]].any()):
            raise InputError(
                f"{table.name} has no ids, and the row numbers in {name} would shift with any"
                f" new row; {CELLS_ADVICE}"
            )
    found = id_text(table.ids[np.maximum(rows, 0)], table.name)
    return found.zip_with(pl.Series(rows >= 0), gone)


def _followed(ends: pl.DataFrame, columns: list[str], table: Table, name: str) -> Ints:
    """Each end's row, or -1: the one with its cells, or else one like it where it should be."""
    distinct = ends.unique().sort(pl.col("id").str.len_bytes(), pl.all())
    content = list(zip(_as_text(table.frame.select(columns)), distinct.drop("id"), strict=True))
    tracker, numbered = Tracker(content, table.ids, len(distinct)), rows_of(distinct["id"], table)
    tracker.pair(tracker.equal([(table.ids.cast(pl.String), distinct["id"]), *content]))
    moved = tracker.pair(tracker.equal(content))
    if len(moved) and len(columns) < table.frame.width - len(table.labelling):
        _check_told_apart(table, columns, moved, name)
    rows = pl.Series(_inverse(tracker.row, len(distinct))).replace(-1, None)
    shift = (rows - pl.Series(numbered).replace(-1, None)).fill_null(strategy="forward")
    expected = numbered + shift.fill_null(strategy="backward").fill_null(0).to_numpy()
    near = np.flatnonzero((numbered >= 0) & (expected >= 0) & (expected < len(table.frame)))
    least = ALIKE if len(moved) or _lacks_ids(table) else ALIKE_IF_EXPECTED
    tracker.pair_alike((expected[near], near), least)
    # Answers given at different times may have the same row under different numbers.
    found = pl.lit(pl.Series(_inverse(tracker.row, len(distinct))))
    distinct = distinct.with_columns(row=found).with_columns(
        pl.when(pl.col("row") < 0).then(pl.max("row").over(ends.columns[1:])).otherwise("row")
    )
    joined = ends.join(distinct, ends.columns, nulls_equal=True, maintain_order="left")
    return joined["row"].to_numpy()


def _check_told_apart(table: Table, columns: list[str], rows: Ints, name: str) -> None:
    cells = pl.DataFrame([comparable(column) for column in _as_text(table.frame.select(columns))])
    if cells.is_duplicated()[rows].any():
        raise InputError(
            f"{name}: its rows have moved, and several of {table.name} have the same"
            f" {', '.join(columns)}; give all their cells"
        )


def _inverse(row: Ints, size: int) -> Ints:
    inverse = np.full(size, -1, np.int64)
    inverse[row[row >= 0]] = np.flatnonzero(row >= 0)
    return inverse


def cell_columns(given: pl.DataFrame, side: str, table: Table) -> dict[str, str]:
    """The table's columns whose cells the file has, each with its name there."""
    columns = (column for column in table.frame.columns if column not in table.labelling)
    names = {plain(f"{side}_{column}"): column for column in columns}
    return {column: name for name, column in names.items() if name in given.columns}


def _lacks_ids(table: Table) -> bool:
    return table.id_column is None or table.frame[table.id_column].has_nulls()


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    return flat(frame).cast(pl.String)
