"""Reads and writes tables of a PostgreSQL database, through COPY."""

import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import polars as pl

from onefold.errors import InputError, OutputError
from onefold.files import limits, sql
from onefold.files.failures import optional
from onefold.files.grid import renamed
from onefold.files.location import Location
from onefold.files.sql_table import ResultTable, definitions

_TABLES = """
    select case when pg_table_is_visible(c.oid) then relname::text end,
        nspname || '.' || relname, c.oid::regclass::text
    from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'v', 'm', 'p', 'f') and nspname !~ '^pg_|^information_schema$'
    order by 2"""
_COLUMNS = "pg_attribute where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped"
# The server, database, schema and name that a table has, or would have once it is made.
_IDENTITY = """
    select pg_postmaster_start_time(), current_database(), coalesce(
        (select nspname::text from pg_class c join pg_namespace n on n.oid = relnamespace
            where c.oid = to_regclass(%(table)s)),
        parts[cardinality(parts) - 1], current_schema()), parts[cardinality(parts)]
    from parse_ident(%(table)s) as parts"""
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
    """Tries what needs no rows, and rolls it back, so that the server names a missing right."""
    with begin(location) as database:
        table = _Table(database, location, name)
        if not table.exists():
            table.create({})
            return
        database.execute(f"explain delete from {table.table}")
        database.execute(f"explain insert into {table.table} default values")
        if database.execute("show transaction_read_only").fetchone()[0] == "on":
            raise OutputError(f"cannot write {name}: the database is read-only")


def exists(location: Location, name: str) -> bool:
    with begin(location) as database:
        return _Table(database, location, name).exists()


def is_same(target: Location, other: Location, written: bool) -> bool:
    """A table has many addresses, so where two could be one, the servers are asked."""
    tables = {_target(place)[-1].rpartition(".")[2].lower() for place in (target, other)}
    if len(tables) > 1 and (written or other.part):
        return False
    try:
        theirs = _identity(other, written)
    except InputError, optional("psycopg", "postgres").OperationalError:
        # Reading or checking it will report this, and a queued job's input may be out of reach.
        return False
    return _identity(target, True) == theirs


@contextmanager
def begin(location: Location) -> Iterator[Any]:
    with closing(_connect(location)) as database:
        # Rows that a policy hides would outlive the result, so the server is to refuse.
        database.execute(f"{_SETTINGS}; set row_security = off")
        yield database


def write(
    database: Any, frame: pl.DataFrame, key: Sequence[str], location: Location, name: str
) -> None:
    table = _Table(database, location, name)
    if table.exists():
        # Another writer waits, and a reader does not.
        database.execute(f"lock table {table.table} in exclusive mode")
    table.write(frame, key)


class _Table(ResultTable):
    """The table's comment marks it as ours, and lists the columns that are."""

    # PostgreSQL cuts a name at 63 bytes, and a repeat needs room for its number.
    longest_name = 58

    def __init__(self, database: Any, location: Location, name: str) -> None:
        super().__init__(database, ".".join(map(sql.quoted, _target(location))), name)

    def exists(self) -> bool:
        found = self._about("select to_regclass(%s)")[0][0] is not None
        if found and not self._comment().startswith(sql.MARK):
            raise sql.not_ours(self.name)
        return found

    def type_of(self, dtype: pl.DataType) -> str:
        if isinstance(dtype, pl.Datetime):
            return "timestamptz" if dtype.time_zone else "timestamp"
        if dtype.is_decimal() or dtype in (pl.UInt64, pl.Int128):
            return "numeric"
        other = "int8" if dtype.is_integer() else "text"
        return next((kind for kind, known in _TYPES.items() if dtype == known), other)

    def create(self, columns: Mapping[str, str]) -> None:
        self.database.execute(f"create table {self.table} ({definitions(columns)})")
        self._set_comment(f"{sql.MARK}: {definitions(columns)}")

    def columns(self) -> dict[str, str]:
        name = "(select typname from pg_type where oid = atttypid)"
        return dict(self._about(f"select attname, {name} from {_COLUMNS} order by attnum"))

    def own_columns(self) -> set[str]:
        comment = self._comment()
        return {column for column in self.columns() if f" {sql.quoted(column)} " in comment}

    def filled_columns(self) -> dict[str, bool]:
        editable, filled = (
            "attgenerated = '' and attidentity = ''",
            "atthasdef or attidentity != ''",
        )
        return dict(self._about(f"select attname, {editable} from {_COLUMNS} and ({filled})"))

    def is_referenced(self) -> bool:
        return bool(self._about("select 1 from pg_constraint where confrelid = to_regclass(%s)"))

    def add_column(self, column: str, kind: str) -> None:
        self.database.execute(f"alter table {self.table} add {definitions({column: kind})}")
        self._set_comment(f"{self._comment()}, {definitions({column: kind})}")

    def drop_column(self, column: str) -> bool:
        used = "exists (select from pg_depend where refobjid = attrelid and refobjsubid = attnum)"
        if (column,) in self._about(f"select attname from {_COLUMNS} and {used}"):
            return False
        self.database.execute(f"alter table {self.table} drop {sql.quoted(column)}")
        self._set_comment(re.sub(rf",? {re.escape(sql.quoted(column))} \w+", "", self._comment()))
        return True

    def insert(self, table: str, columns: Sequence[str], frame: pl.DataFrame) -> None:
        names = ", ".join(map(sql.quoted, columns))
        with self.database.cursor().copy(f"copy {table} ({names}) from stdin csv") as copy:
            for batch in frame.iter_slices(_BATCH):
                copy.write(batch.write_csv(include_header=False))

    def _comment(self) -> str:
        return self._about("select obj_description(to_regclass(%s), 'pg_class')")[0][0] or ""

    def _set_comment(self, comment: str) -> None:
        literal = optional("psycopg.sql", "postgres").quote(comment, self.database)
        self.database.execute(f"comment on table {self.table} is {literal}")

    def _about(self, query: str) -> list[Any]:
        return list(self.database.execute(query, [self.table]))


def _connect(location: Location) -> Any:
    options = optional("psycopg.conninfo", "postgres").conninfo_to_dict(location.path)
    patience = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", 10)}
    return optional("psycopg", "postgres").connect(**patience | options | location.secrets)


def _table(database: Any, wanted: str | None, name: str) -> str:
    tables = database.execute(_TABLES).fetchall()
    known = {full if not short or wanted == full else short: found for short, full, found in tables}
    return str(known[sql.chosen_table(wanted, list(known), name)])


def _target(location: Location) -> list[str]:
    """The schema, if one is named, and the table."""
    return (location.part or sql.DEFAULT_TABLE).split(".", 1)


def _identity(location: Location, written: bool) -> tuple[Any, ...]:
    with closing(_connect(location)) as database:
        target = ".".join(map(sql.quoted, _target(location)))
        table = target if written else _table(database, location.part, "")
        return tuple(database.execute(_IDENTITY, {"table": table}).fetchone())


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
