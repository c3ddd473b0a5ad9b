"""Reads and writes tables of a SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from onefold.files import limits, sql
from onefold.files.columns import distinct
from onefold.files.location import Location
from onefold.files.objects import frame_from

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
        with closing(_read_only(location)) as database:
            _check_ours(database, location, name)


def write(frame: pl.DataFrame, location: Location, name: str) -> None:
    """In one transaction, which leaves the file's other tables alone."""
    table = sql.quoted(location.part or sql.DEFAULT_TABLE)
    types = [_type_of(dtype) for dtype in frame.dtypes]
    columns = sql.column_definitions(frame, types, longest=1000)
    texts = [column for column, kind in zip(frame.columns, types, strict=True) if kind == "text"]
    rows = frame.cast(dict.fromkeys(texts, pl.String)).iter_rows()
    with closing(sqlite3.connect(location.path, isolation_level=None)) as database:
        database.execute("begin immediate")
        _check_ours(database, location, name)
        database.execute(f"drop table if exists {table}")
        database.execute(f"create table {table} (/* {sql.MARK} */ {columns})")
        database.executemany(f"insert into {table} values ({', '.join('?' * frame.width)})", rows)
        database.execute("commit")


def _read_only(location: Location) -> sqlite3.Connection:
    database = sqlite3.connect(f"{Path(location.path).resolve().as_uri()}?mode=ro", uri=True)
    database.execute("pragma trusted_schema = off")
    return database


def _check_ours(database: sqlite3.Connection, location: Location, name: str) -> None:
    query = "select sql from sqlite_master where name = ? collate nocase"
    found = database.execute(query, [location.part or sql.DEFAULT_TABLE]).fetchone()
    if found and f"(/* {sql.MARK} */" not in (found[0] or ""):
        raise sql.not_ours(name)


def _type_of(dtype: pl.DataType) -> str:
    if dtype == pl.Boolean or (dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128)):
        return "integer"
    return "real" if dtype.is_float() else "blob" if dtype == pl.Binary else "text"
