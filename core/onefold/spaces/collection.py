"""One side of an align job: its objects' ids and vectors, from whatever form they came in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from onefold.errors import InputError
from onefold.files.content import name_of, read_content
from onefold.files.location import Location
from onefold.files.table import Table, load_table
from onefold.plugin.state import Stored
from onefold.spaces import text
from onefold.spaces.arrays import is_array, read_array
from onefold.spaces.numbers import numbers_per_row, read_numbers
from onefold.toolkit.arrays import Floats, Hashes, Ints, mix
from onefold.toolkit.checks import require_array
from onefold.toolkit.points import Matrix, Points, dense

# Under this share of filled cells a matrix is kept sparse, however it was given.
_SPARSE = 0.1
_SAMPLE, _BLOCK = 200, 4096


@dataclass(frozen=True)
class Reading(Stored):
    """How a side became vectors, so that a saved model reads new objects alike.

    An array has no `columns`, and only text has the `rarity` of its n-grams.
    """

    columns: tuple[str, ...]
    width: int
    rarity: Floats | None = None

    def validate(self) -> None:
        if self.rarity is not None:
            require_array(self.rarity, np.float32, (text.WIDTH,))


@dataclass(frozen=True)
class Collection(Stored):
    """`table` holds only the ids. `order` lists the rows in an order that their contents decide.

    `header` is every column's name, and `unused` those that might have been evidence.
    """

    table: Table
    points: Points
    order: Ints
    reading: Reading
    header: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.order)


def read_collection(
    source: Any, name: str, id_column: str | None, ignore: Sequence[str], saved: Reading | None
) -> Collection:
    source, name = _opened(source, name), name_of(name)
    if is_array(source):
        matrix, ids = read_array(source, name)
        table = load_table(ids.to_frame(), name, "id")
        collection = _collected(table, matrix, Reading((), matrix.shape[1]))
    else:
        collection = _from_table(load_table(source, name, id_column), ignore, saved)
    if saved and saved.width != collection.reading.width:
        raise InputError(
            f"{name} has {collection.reading.width:,} numbers for each object, and the model"
            + (f" has {saved.width:,}" if saved.rarity is None else " expects text")
        )
    return collection


def _opened(source: Any, name: str) -> Any:
    """A file's content, since that tells an array from a table. A list is a one-column table."""
    if isinstance(source, str):
        location = Location.parse(source)
        return source if location.is_database or location.part else read_content(source, name)
    if isinstance(source, list | tuple) and source and isinstance(source[0], str):
        return {"text": list(source)}
    return source


def _from_table(table: Table, ignore: Sequence[str], saved: Reading | None) -> Collection:
    skipped = {*ignore, *table.labelling}
    filled = [c.name for c in table.frame if c.name not in skipped and c.null_count() < len(c)]
    if saved and saved.columns:
        columns, is_text = saved.columns, saved.rarity is not None
        if lost := [column for column in columns if column not in table.frame.columns]:
            raise InputError(f"{table.name} lacks the column {lost[0]!r}, which the model needs")
    else:
        columns, is_text = _evidence(table, filled)
    frame = table.frame[list(columns)]
    if is_text:
        counts = sparse.csr_array(text.gram_counts(frame))
        rarity = text.gram_rarity(counts) if not saved or saved.rarity is None else saved.rarity
        matrix, reading = text.weighted(counts, rarity), Reading(columns, text.WIDTH, rarity)
    else:
        matrix = read_numbers(frame, table.name)
        reading = Reading(columns, matrix.shape[1])
    unused = tuple(sorted(set(filled) - set(columns)))
    return replace(
        _collected(table, matrix, reading), header=(*table.frame.columns,), unused=unused
    )


def _evidence(table: Table, filled: list[str]) -> tuple[tuple[str, ...], bool]:
    """The columns of numbers or those of text, whichever hold more: numbers or words."""
    by_id = table.ids.arg_sort()
    # A column's first filled cells, so that a sparsely filled one is judged too.
    samples = [table.frame[name].gather(by_id[:_SAMPLE]) for name in filled]
    samples = [
        s if s.null_count() < len(s) else _filled(table.frame[s.name], len(s)) for s in samples
    ]
    counts = numbers_per_row(pl.DataFrame(samples)) if samples else {}
    texts = [s for s in samples if not counts[s.name] and not s.dtype.is_nested()]
    words = sum(
        s.cast(pl.String).str.count_matches(r"\p{Han}|[^\s\p{Han}]+").sum() / len(s) for s in texts
    )
    if not texts and not any(counts.values()):
        raise InputError(f"{table.name} has no column of numbers or text, apart from its ids")
    if words >= sum(counts.values()):
        return tuple(column.name for column in texts), True
    return tuple(name for name, count in counts.items() if count), False


def _filled(column: pl.Series, length: int) -> pl.Series:
    return column.drop_nulls().extend_constant(None, length).head(length)


def _collected(table: Table, matrix: Matrix, reading: Reading) -> Collection:
    filled = matrix.count_nonzero() if sparse.issparse(matrix) else np.count_nonzero(matrix)
    if filled < _SPARSE * matrix.shape[0] * matrix.shape[1]:
        points = Points.of(sparse.csr_array(matrix).sorted_indices())
    else:
        points = Points.of(np.ascontiguousarray(dense(matrix)))
    ids = table.ids.alias("id")
    order = np.lexsort((ids.cast(pl.String).rank().to_numpy(), _row_hashes(points)))
    return Collection(
        Table(table.name, ids.to_frame(), "id", notes=table.notes), points, order, reading
    )


def _row_hashes(points: Points) -> Hashes:
    keys = mix(np.ones(points.width, np.uint64), np.arange(points.width))
    hashes = []
    for start in range(0, len(points), _BLOCK):
        block = points[start : start + _BLOCK]
        hashes.append(
            replace(block, values=block.values.view(np.uint32).astype(np.uint64)).matrix @ keys
        )
    return mix(np.concatenate(hashes), np.zeros(len(points), np.int64))
