"""Reads a table of a DuckDB file."""

from pathlib import Path

import polars as pl

from onefold.files import limits, sql
from onefold.files.frames import from_arrow
from onefold.files.location import Location

# A view could otherwise read any file or URL.
_CONFINED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoload_known_extensions": False,
}
_TABLES = "select table_schema, table_name from information_schema.tables order by all"


def is_duckdb(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def read_duckdb(location: Location, name: str) -> pl.DataFrame:
    import duckdb
    import pyarrow as pa

    size = Path(location.path).stat().st_size
    limits.check_size(size, name)
    with duckdb.connect(location.path, read_only=True, config=_CONFINED) as database:
        tables = {
            f"{schema}.{table}".removeprefix("main."): f"{sql.quoted(schema)}.{sql.quoted(table)}"
            for schema, table in database.execute(_TABLES).fetchall()
        }
        table = tables[sql.chosen_table(location.part, list(tables), name)]
        reader = database.sql(f"select * from {table}").to_arrow_reader(10_000)
        batches, rows, decoded = [], 0, 0
        for batch in reader:
            limits.check_rows(rows := rows + len(batch), name)
            limits.check_expansion(decoded := decoded + batch.nbytes, size, name)
            batches.append(batch)
        return from_arrow(pa.Table.from_batches(batches, reader.schema))
