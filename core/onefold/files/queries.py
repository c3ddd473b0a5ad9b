"""Takes a database's rows from Python: a DB-API cursor, a connection, or one with a query."""

from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files import sql
from onefold.files.columns import distinct
from onefold.files.objects import frame_from

_SQLITE_TABLES = "select null, name from sqlite_master where type in ('table', 'view')"
_TABLES = """select table_schema, table_name from information_schema.tables
    where table_schema not in ('information_schema', 'pg_catalog')"""


def is_query(source: Any) -> bool:
    if isinstance(source, tuple):
        return len(source) == 2 and isinstance(source[1], str) and is_query(source[0])
    return hasattr(type(source), "cursor") or hasattr(type(source), "fetchmany")


def fetched(source: Any, name: str, notes: list[str]) -> pl.DataFrame:
    if isinstance(source, tuple):
        source = _executed(*source)
    # DuckDB's connection is its own cursor, and describes even a statement that gives no rows.
    keys = [field[0] for field in getattr(source, "description", None) or ()]
    if keys in ([], ["Count"], ["Success"]):
        source = _executed(source, f"select * from {_only_table(source, name)}")
        keys = [field[0] for field in source.description]
    rows = [row.values() if isinstance(row, dict) else row for row in source.fetchall()]
    columns = zip(distinct(keys), zip(*rows, strict=True), strict=False)
    return frame_from(dict(columns), name, notes)


def _executed(connection: Any, query: str) -> Any:
    # A new cursor of DuckDB's would not see the connection's temporary tables.
    cursor = connection if hasattr(connection, "fetchall") else connection.cursor()
    return cursor.execute(query) or cursor


def _only_table(connection: Any, name: str) -> str:
    sqlite = type(connection).__module__ == "sqlite3"
    tables = _executed(connection, _SQLITE_TABLES if sqlite else _TABLES).fetchall()
    tables = [table for table in tables if not table[1].startswith("sqlite_")]
    if len(tables) != 1:
        raise InputError(f"{name} has {len(tables)} tables; give (connection, query) to choose")
    return ".".join(sql.quoted(part) for part in tables[0] if part)
