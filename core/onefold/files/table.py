"""An input table together with the ids of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files.read import read_table
from onefold.plugin.state import Stored


@dataclass(frozen=True)
class Table(Stored):
    """`frame` is exactly what was given. `labelling` names columns that are never evidence."""

    name: str
    frame: pl.DataFrame
    id_column: str | None
    labelling: tuple[str, ...] = ()

    @property
    def ids(self) -> pl.Series:
        """The id column or, without one, the row numbers from 1."""
        if self.id_column is None:
            return pl.int_range(1, len(self.frame) + 1, eager=True).alias("id")
        return self.frame[self.id_column]

    def row_of(self, row_id: str) -> int:
        row = self.ids.cast(pl.String).index_of(row_id)
        if row is None:
            raise InputError(f"{self.name} has no row with the id {row_id!r}")
        return row

    def with_results(self, *columns: pl.Series) -> pl.DataFrame:
        """Every row and column, then the results. A column with a result's name is renamed."""
        frame = self.frame
        for column in columns:
            if column.name in frame.columns:
                frame = frame.rename({column.name: _unused(f"input_{column.name}", frame)})
        return frame.with_columns(*columns)


def load_table(source: Any, name: str, id_column: str | None) -> Table:
    """Read a table, and check that its ids tell its rows apart."""
    frame = read_table(source, name)
    if id_column is None:
        id_column = next((c for c in frame.columns if c.strip().lower() == "id"), None)
    elif id_column not in frame.columns:
        raise no_such_column(id_column, name, frame.columns)
    if id_column is not None:
        _check_ids(frame[id_column], name)
    return Table(name, frame, id_column, (id_column,) if id_column else ())


def load_together(sources: Sequence[Any], names: Sequence[str], id_column: str | None) -> Table:
    """Several inputs as one table."""
    tables = [load_table(s, name, id_column) for s, name in zip(sources, names, strict=True)]
    if len(tables) == 1:
        return tables[0]
    frame = pl.concat([table.frame for table in tables], how="diagonal_relaxed")
    return load_table(frame, " + ".join(names), id_column)


def no_such_column(column: str, name: str, columns: Sequence[str]) -> InputError:
    return InputError(f"{name} has no column {column!r} (it has: {', '.join(columns)})")


def _check_ids(ids: pl.Series, name: str) -> None:
    if ids.has_nulls():
        raise InputError(f"{name}: row {ids.is_null().arg_true()[0] + 1} has no {ids.name}")
    if ids.n_unique() < len(ids):
        repeated = ids.filter(ids.is_duplicated())[0]
        first, second = (ids == repeated).arg_true()[:2] + 1
        raise InputError(f"{name}: rows {first} and {second} have the same id, {repeated!r}")


def _unused(name: str, frame: pl.DataFrame) -> str:
    return _unused(f"input_{name}", frame) if name in frame.columns else name
