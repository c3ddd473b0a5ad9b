"""Takes polars, pandas and Arrow tables, and plain Python rows and columns."""

import re
import sys
from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files.columns import distinct
from onefold.files.logical_types import for_polars
from onefold.files.objects import column_of, frame_from, frame_of
from onefold.files.queries import fetched, is_query

UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_LONE_COLUMN = "value"


def from_memory(source: Any, name: str, notes: list[str]) -> pl.DataFrame:
    library = type(source).__module__.partition(".")[0]
    if isinstance(source, pl.DataFrame):
        return source
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if isinstance(source, pl.Series):
        return source.to_frame(source.name or _LONE_COLUMN)
    if hasattr(source, "iloc"):
        if source.ndim == 1:
            source = source.to_frame(_LONE_COLUMN if source.name is None else source.name)
        return _from_pandas(source, name, notes)
    if is_query(source):
        return fetched(source, name, notes)
    if library == "pyarrow" and hasattr(source, "rename_columns"):
        return with_pandas_index(from_arrow(source), source.schema)
    if isinstance(source, list | tuple) and all(isinstance(v, str | float | None) for v in source):
        # pandas gives NaN for a missing text.
        return frame_from({_LONE_COLUMN: [v if v == v else None for v in source]}, name, notes)
    if isinstance(source, list):
        return frame_of(source, sys.maxsize, name, notes)
    if isinstance(source, dict) and all(isinstance(cells, list) for cells in source.values()):
        return frame_from(source, name, notes)
    if isinstance(source, dict) or library == "numpy" or hasattr(source, "__arrow_c_stream__"):
        return pl.DataFrame(source)
    raise InputError(f"{name} is a {type(source).__name__}, not a path or a table")


def from_arrow(table: Any) -> pl.DataFrame:
    table = table.rename_columns(distinct(table.column_names))
    for place, column in enumerate(table.columns):
        if (usable := for_polars(column)) is not column:
            table = table.set_column(place, table.column_names[place], usable)
    return pl.DataFrame(table)


def with_pandas_index(frame: pl.DataFrame, schema: Any) -> pl.DataFrame:
    """pandas stores a range of ids as a note in the Arrow schema, and row numbers as a column."""
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, str):
            if UNNAMED_INDEX.fullmatch(index) and frame.schema.get(index, pl.Null()).is_integer():
                frame = frame.drop(index)
        elif index["name"] is not None and str(index["name"]) not in frame.columns:
            ids = range(index["start"], index["stop"], index["step"])
            # The note outlasts a filter or a slice of the table, and is then wrong.
            if len(ids) == len(frame):
                frame = frame.clone().insert_column(0, pl.Series(str(index["name"]), ids))
    return frame


def _from_pandas(frame: Any, name: str, notes: list[str]) -> pl.DataFrame:
    """An index with a name is data, as after `set_index("id")`."""
    if levels := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = frame.reset_index(levels)
    keys = distinct(map(str, frame.columns))
    return pl.DataFrame([_column(key, frame.iloc[:, i], name, notes) for i, key in enumerate(keys)])


def _column(key: str, cells: Any, name: str, notes: list[str]) -> pl.Series:
    import pyarrow as pa

    try:
        return pl.Series(key, for_polars(pa.array(cells, from_pandas=True)))
    except pa.ArrowException, OverflowError, TypeError:
        return column_of(key, cells.astype(object).where(cells.notna(), None).tolist(), name, notes)
