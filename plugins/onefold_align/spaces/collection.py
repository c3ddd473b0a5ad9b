"""One side of an align job: its objects' ids and vectors, from whatever form they came in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from onefold.errors import InputError
from onefold.files.content import name_of, read_content
from onefold.files.failures import reported
from onefold.files.location import Location
from onefold.files.table import Table, load_table
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Hashes, Ints, mix
from onefold.toolkit.points import Matrix, Points, dense
from onefold_align.spaces.arrays import is_array, read_array
from onefold_align.spaces.tables import Reading, filled_columns, vectorise

# Under this share of filled cells a matrix is kept sparse, however it was given.
_SPARSE = 0.1
_BLOCK = 4096


@dataclass(frozen=True)
class Collection(Stored):
    """`table` holds only the ids. `order` lists the rows in an order that their contents decide.

    `header` is every column's name, and `unused` those that might have been evidence.
    """

    table: Table
    points: Points
    order: Ints
    reading: Reading
    header: tuple[str, ...]
    unused: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.order)


def read_collection(
    source: Any, name: str, id_column: str | None, ignore: Sequence[str], saved: Reading | None
) -> Collection:
    source, name, filled = _opened(source, name), name_of(name), []
    if is_array(source):
        matrix, ids = read_array(source, name)
        table, reading = _table_of(ids, matrix.shape[0], name), Reading((), matrix.shape[1])
    else:
        table = load_table(source, name, id_column)
        filled = filled_columns(table, ignore)
        matrix, reading = vectorise(table, filled, saved)
    if saved and saved.width != reading.width:
        expected = f"{saved.width:,} numbers" if saved.rarity is None else "text"
        raise InputError(f"{name} does not fit the model, which expects {expected} for each object")
    points, id_column = _points(matrix), table.id_column and "id"
    order = np.lexsort((table.ids.cast(pl.String).rank().to_numpy(), _row_hashes(points)))
    unused = sorted({column.name for column in filled} - set(reading.columns))
    just_ids = Table(name, table.ids.alias("id").to_frame(), id_column, notes=table.notes)
    return Collection(just_ids, points, order, reading, (*table.frame.columns,), (*unused,))


def _opened(source: Any, name: str) -> Any:
    """A file's content, since that tells an array from a table. A list holds texts or vectors."""
    if isinstance(source, str):
        location = Location.parse(source)
        return source if location.is_database or location.part else read_content(source, name)
    if isinstance(source, list | tuple) and source and isinstance(source[0], str):
        return {"text": list(source)}
    if isinstance(source, list | tuple) and source and not isinstance(source[0], dict):
        with reported(InputError, f"cannot read {name}"):
            return np.array(source)
    return source


def _table_of(ids: pl.Series | None, rows: int, name: str) -> Table:
    if ids is None:
        return Table(name, pl.int_range(rows, eager=True).to_frame(), None)
    return load_table(ids.to_frame(), name, ids.name)


def _points(matrix: Matrix) -> Points:
    filled = matrix.count_nonzero() if sparse.issparse(matrix) else np.count_nonzero(matrix)
    if filled < _SPARSE * matrix.shape[0] * matrix.shape[1]:
        return Points.of(sparse.csr_array(matrix).sorted_indices())
    return Points.of(np.ascontiguousarray(dense(matrix)))


def _row_hashes(points: Points) -> Hashes:
    keys = mix(np.ones(points.width, np.uint64), np.arange(points.width))
    hashes = []
    for start in range(0, len(points), _BLOCK):
        block = points[start : start + _BLOCK]
        bits = replace(block, values=block.values.view(np.uint32).astype(np.uint64))
        hashes.append(bits.matrix @ keys)
    return mix(np.concatenate(hashes), np.zeros(len(points), np.int64))
