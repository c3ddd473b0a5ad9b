"""Reads and writes tables of a SQLite file."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from onefold.files import limits, sql
from onefold.files.columns import distinct
from onefold.files.location import Location
from onefold.files.objects import frame_from
from onefold.files.sql_table import ResultTable, definitions

_MARK, _OWN = f"/* {sql.MARK} */", "/* Onefold */"
_TABLES = """select name from sqlite_master
    where type in ('table', 'view') and substr(name, 1, 7) != 'sqlite_' order by name"""


def read(location: Location, name: str, notes: list[str]) -> pl.DataFrame:
    size = Path(location.path).stat().st_size
    limits.check_size(size, name)
    with closing(_read_only(location)) as database:
        table = sql.chosen_table(location.part, [row[0] for row in database.execute(_TABLES)], name)
        query = f"select * from {sql.quoted(table)}"
        if (limit := limits.row_limit()) is not None:
            counted = database.execute(f"select count(*) from ({query} limit {limit + 1})")
            limits.check_rows(counted.fetchone()[0], name)
        cursor = database.execute(query)
        columns: list[list[Any]] = [[] for _ in cursor.description]
        while rows := cursor.fetchmany(1000):
            for column, values in zip(columns, zip(*rows, strict=True), strict=True):
                column += values
            limits.check_cells(len(columns[0]), len(columns), size, name)
        keys = distinct(field[0] for field in cursor.description)
    return frame_from(dict(zip(keys, columns, strict=True)), name, notes)


def check(location: Location, name: str) -> None:
    if Path(location.path).exists():
        exists(location, name)


def exists(location: Location, name: str) -> bool:
    with closing(_read_only(location)) as database:
        return _Table(database, location, name).exists()


def is_same(target: Location, other: Location, written: bool) -> bool:
    """Of two tables in one file."""
    names = [_table_of(other)]
    if not (written or other.part) and Path(other.path).exists():
        with closing(_read_only(other)) as database:
            names = [row[0] for row in database.execute(_TABLES)]
    return [name.lower() for name in names] == [_table_of(target).lower()]


@contextmanager
def begin(location: Location) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(location.path, isolation_level=None)) as database:
        database.execute("begin immediate")
        yield database


def write(
    database: Any, frame: pl.DataFrame, key: Sequence[str], location: Location, name: str
) -> None:
    _Table(database, location, name).write(frame, key)


class _Table(ResultTable):
    """SQLite keeps a table's definition as it was written, so comments there mark what is ours."""

    longest_name = 1000

    def __init__(self, database: Any, location: Location, name: str) -> None:
        self._unquoted = _table_of(location)
        super().__init__(database, sql.quoted(self._unquoted), name)

    def exists(self) -> bool:
        if (definition := self._definition()) is not None and f"({_MARK}" not in definition:
            raise sql.not_ours(self.name)
        return definition is not None

    def type_of(self, dtype: pl.DataType) -> str:
        if dtype == pl.Boolean or (dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128)):
            return "integer"
        return "real" if dtype.is_float() else "blob" if dtype == pl.Binary else "text"

    def create(self, columns: Mapping[str, str]) -> None:
        marked = definitions({column: f"{_OWN} {kind}" for column, kind in columns.items()})
        self.database.execute(f"create table {self.table} ({_MARK} {marked})")

    def columns(self) -> dict[str, str]:
        return dict(self._about("select name, lower(type) from pragma_table_xinfo(?)"))

    def own_columns(self) -> set[str]:
        definition = self._definition() or ""
        return {column for column in self.columns() if f"{sql.quoted(column)} {_OWN}" in definition}

    def filled_columns(self) -> dict[str, bool]:
        filled = "hidden or dflt_value is not null"
        return dict(
            self._about(f"select name, not hidden from pragma_table_xinfo(?) where {filled}")
        )

    def is_referenced(self) -> bool:
        query = """select 1 from sqlite_master m, pragma_foreign_key_list(m.name) k
            where m.type = 'table' and k."table" = ? collate nocase"""
        return bool(self._about(query))

    def add_column(self, column: str, kind: str) -> None:
        self.database.execute(f"alter table {self.table} add {sql.quoted(column)} {_OWN} {kind}")

    def drop_column(self, column: str) -> bool:
        try:
            self.database.execute(f"alter table {self.table} drop {sql.quoted(column)}")
        except sqlite3.OperationalError:
            # A full disk ends the transaction. A column that is in use does not.
            if not self.database.in_transaction:
                raise
            return False
        return True

    def insert(self, table: str, columns: Sequence[str], frame: pl.DataFrame) -> None:
        texts = [column.name for column in frame if self.type_of(column.dtype) == "text"]
        names, marks = ", ".join(map(sql.quoted, columns)), ", ".join("?" * len(columns))
        rows = frame.cast(dict.fromkeys(texts, pl.String)).iter_rows()
        self.database.executemany(f"insert into {table} ({names}) values ({marks})", rows)

    def _definition(self) -> str | None:
        found = self._about("select sql from sqlite_master where name = ? collate nocase")
        return str(found[0][0]) if found else None

    def _about(self, query: str) -> list[Any]:
        return list(self.database.execute(query, [self._unquoted]))


def _table_of(location: Location) -> str:
    return location.part or sql.DEFAULT_TABLE


def _read_only(location: Location) -> sqlite3.Connection:
    database = sqlite3.connect(f"{Path(location.path).resolve().as_uri()}?mode=ro", uri=True)
    database.execute("pragma trusted_schema = off")
    return database
