"""Takes polars, pandas and Arrow tables, and plain Python rows and columns."""

import sys
from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files.columns import distinct
from onefold.files.objects import column_of, frame_from, frame_of


def from_memory(source: Any, name: str, notes: list[str]) -> pl.DataFrame:
    library = type(source).__module__.partition(".")[0]
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _from_pandas(source, name, notes)
    if library == "pyarrow" and hasattr(source, "rename_columns"):
        return pl.DataFrame(source.rename_columns(distinct(source.column_names)))
    if isinstance(source, list):
        return frame_of(source, sys.maxsize, name, notes)
    if isinstance(source, dict) and all(isinstance(cells, list) for cells in source.values()):
        return frame_from(source, name, notes)
    if isinstance(source, dict) or library == "numpy" or hasattr(source, "__arrow_c_stream__"):
        return pl.DataFrame(source)
    raise InputError(f"{name} is a {type(source).__name__}, not a path or a table")


def _from_pandas(frame: Any, name: str, notes: list[str]) -> pl.DataFrame:
    """An index with a name is data, as after `set_index("id")`."""
    if levels := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = frame.reset_index(levels)
    keys = distinct(map(str, frame.columns))
    return pl.DataFrame([_column(key, frame.iloc[:, i], name, notes) for i, key in enumerate(keys)])


def _column(key: str, cells: Any, name: str, notes: list[str]) -> pl.Series:
    import pyarrow as pa

    try:
        return pl.Series(key, pa.array(cells, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError):
        return column_of(key, cells.astype(object).where(cells.notna(), None).tolist(), name, notes)
