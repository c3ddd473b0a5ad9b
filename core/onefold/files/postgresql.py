"""Reads and writes tables of a PostgreSQL database, through COPY."""

import io
from typing import Any

import polars as pl

from onefold.files import limits, sql
from onefold.files.failures import optional
from onefold.files.grid import renamed
from onefold.files.location import Location

_TABLES = """
    select case when pg_table_is_visible(c.oid) then relname::text end,
        nspname || '.' || relname, c.oid::regclass::text
    from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'v', 'm', 'p', 'f') and nspname !~ '^pg_|^information_schema$'
    order by 2"""
_SETTINGS = "set datestyle = iso; set timezone = 'UTC'; set client_encoding = 'UTF8'"
_TYPES: dict[str, Any] = {
    "bool": pl.Boolean,
    "int2": pl.Int16,
    "int4": pl.Int32,
    "int8": pl.Int64,
    "float4": pl.Float32,
    "float8": pl.Float64,
    "date": pl.Date,
    "timestamp": pl.Datetime("us"),
    "timestamptz": pl.Datetime("us", "UTC"),
}
# PostgreSQL cuts a name at 63 bytes, and a repeat needs room for its number.
_LONGEST_NAME = 58
_BATCH = 50_000


def read(location: Location, name: str, notes: list[str]) -> pl.DataFrame:
    with _connect(location) as database:
        database.read_only = True
        database.execute(_SETTINGS)
        query = f"select * from {_table(database, location.part, name)}"
        fields = database.execute(f"{query} limit 0").description
        rows = "all" if (limit := limits.row_limit()) is None else limit + 1
        text = io.BytesIO()
        with database.cursor().copy(f"copy ({query} limit {rows}) to stdout csv header") as copy:
            for block in copy:
                text.write(block)
                limits.check_size(text.tell(), name)
        kinds = [getattr(database.adapters.types.get(f.type_code), "name", "") for f in fields]
    frame = pl.read_csv(text.getvalue(), has_header=False, infer_schema=False)[1:]
    typed = pl.DataFrame([_typed(c, kind) for c, kind in zip(frame, kinds, strict=True)])
    return renamed(typed, [field.name for field in fields], name, notes)


def check(location: Location, name: str) -> None:
    with _connect(location) as database:
        _check_ours(database, location, name)


def write(frame: pl.DataFrame, location: Location, name: str) -> None:
    """In one transaction. A table that keeps its columns also keeps its grants and views."""
    table = _target(location)
    columns = sql.column_definitions(frame, [*map(_type_of, frame.dtypes)], _LONGEST_NAME)
    with _connect(location) as database:
        database.execute(_SETTINGS)
        comment = f"{sql.MARK}: {columns}"
        if _check_ours(database, location, name) == comment:
            database.execute(f"truncate {table}")
        else:
            literal = optional("psycopg.sql", "postgres").quote(comment, database)
            database.execute(f"drop table if exists {table}")
            database.execute(f"create table {table} ({columns})")
            database.execute(f"comment on table {table} is {literal}")
        with database.cursor().copy(f"copy {table} from stdin csv") as copy:
            for batch in frame.iter_slices(_BATCH):
                copy.write(batch.write_csv(include_header=False))


def _connect(location: Location) -> Any:
    patience = {} if "connect_timeout=" in location.path else {"connect_timeout": 10}
    return optional("psycopg", "postgres").connect(location.path, **patience, **location.secrets)


def _table(database: Any, wanted: str | None, name: str) -> str:
    tables = database.execute(_TABLES).fetchall()
    known = {full if not short or wanted == full else short: found for short, full, found in tables}
    return str(known[sql.chosen_table(wanted, list(known), name)])


def _target(location: Location) -> str:
    return ".".join(map(sql.quoted, (location.part or sql.DEFAULT_TABLE).split(".", 1)))


def _check_ours(database: Any, location: Location, name: str) -> str | None:
    """The comment on the table, if there is such a table."""
    query = "select to_regclass(%(table)s), obj_description(to_regclass(%(table)s), 'pg_class')"
    found, comment = database.execute(query, {"table": _target(location)}).fetchone()
    if found and not (comment or "").startswith(sql.MARK):
        raise sql.not_ours(name)
    return str(comment) if found else None


def _typed(text: pl.Series, kind: str) -> pl.Series:
    """Other types stay text, and so does a column with a value such as the date "infinity"."""
    dtype = _TYPES.get(kind, pl.String)
    if kind == "bool":
        return text == "t"
    if kind.startswith("timestamp"):
        zone = "%#z" * kind.endswith("tz")
        typed = text.str.to_datetime(f"%F %T%.f{zone}", time_unit="us", strict=False)
    elif kind == "date":
        typed = text.str.to_date("%F", strict=False)
    else:
        typed = text.cast(dtype, strict=False)
    return typed if typed.null_count() == text.null_count() else text


def _type_of(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Datetime):
        return "timestamptz" if dtype.time_zone else "timestamp"
    if dtype.is_decimal() or dtype in (pl.UInt64, pl.Int128):
        return "numeric"
    other = "int8" if dtype.is_integer() else "text"
    return next((kind for kind, known in _TYPES.items() if dtype == known), other)
