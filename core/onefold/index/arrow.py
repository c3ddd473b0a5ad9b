"""Arrow files that are mapped into memory, so that opening one costs nothing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from onefold.toolkit.arrays import Ints

type Arrays = Mapping[str, NDArray[Any]]


def table_of(frame: pl.DataFrame) -> pa.Table:
    """Dictionaries and string views become plain text, since both can hold values of no row."""
    plain = frame.cast({name: _plain(dtype) for name, dtype in frame.schema.items()})
    return plain.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())


def frame_of(table: pa.Table, rows: Ints | None = None) -> pl.DataFrame:
    # pyarrow would import pandas to convert a numpy array.
    chosen = table if rows is None else table.take(pl.Series(rows).to_arrow())
    return cast(pl.DataFrame, pl.from_arrow(chosen))


def write(file: BinaryIO, content: pa.Table | Arrays) -> None:
    table = content if isinstance(content, pa.Table) else table_of(pl.DataFrame(dict(content)))
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def read_table(path: Path) -> pa.Table:
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()


def read_arrays(path: Path) -> Arrays:
    table = read_table(path)
    return dict(zip(table.column_names, map(_viewed, table.columns), strict=True))


def _viewed(column: pa.ChunkedArray) -> NDArray[Any]:
    dtype = np.dtype(column.type.to_pandas_dtype())
    data = column.chunk(0).buffers()[1] if len(column) else b""
    return np.frombuffer(data, dtype, len(column))


def _plain(dtype: Any) -> Any:
    match dtype:
        case pl.Categorical() | pl.Enum():
            return pl.String
        case pl.Int128() | pl.UInt128():
            return pl.Decimal(38, 0)
        case pl.List():
            return pl.List(_plain(dtype.inner))
        case pl.Struct():
            return pl.Struct({field.name: _plain(field.dtype) for field in dtype.fields})
    return dtype
