"""Decides which columns of a table describe its objects, and reads them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from onefold.errors import InputError
from onefold.files.table import Table
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats
from onefold.toolkit.checks import require_array
from onefold.toolkit.points import Matrix
from onefold_align.spaces import text
from onefold_align.spaces.numbers import numbers_per_cell, read_numbers

_SAMPLE = 200
_ID_ENDINGS = ("_id", " id", "-id", ".id")


@dataclass(frozen=True)
class Reading(Stored, formerly="onefold.spaces.tables:Reading"):
    """How a side became vectors, so that a saved model reads new objects alike.

    An array has no `columns`, and only text has the `rarity` of its n-grams.
    """

    columns: tuple[str, ...]
    width: int
    rarity: Floats | None = None

    def validate(self) -> None:
        if self.rarity is not None:
            require_array(self.rarity, np.float32, (text.WIDTH,))


def filled_columns(table: Table, ignore: Collection[str]) -> list[pl.Series]:
    skipped = {*ignore, *table.labelling}
    return [column for column in table.frame if column.name not in skipped and column.count()]


def vectorise(
    table: Table, filled: list[pl.Series], saved: Reading | None
) -> tuple[Matrix, Reading]:
    if saved and saved.columns:
        names, rarity, is_text = saved.columns, saved.rarity, saved.rarity is not None
        if lost := sorted(set(names) - set(table.frame.columns)):
            raise InputError(f"{table.name} lacks the column {lost[0]!r}, which the model needs")
    else:
        (names, is_text), rarity = _evidence(table, filled), None
    frame = table.frame[list(names)]
    if not is_text:
        matrix = read_numbers(frame, table.name)
        return matrix, Reading(names, matrix.shape[1])
    counts = sparse.csr_array(text.gram_counts(frame))
    rarity = text.gram_rarity(counts) if rarity is None else rarity
    return text.weighted(counts, rarity), Reading(names, text.WIDTH, rarity)


def _evidence(table: Table, filled: list[pl.Series]) -> tuple[tuple[str, ...], bool]:
    """The columns of numbers or those of text, whichever hold more: numbers or words."""
    numbers, words, rows = {}, {}, table.ids.arg_sort()[:_SAMPLE]
    for column in filled:
        sample = column.gather(rows).drop_nulls()
        sample = sample if len(sample) else column.drop_nulls().head(_SAMPLE)
        if count := numbers_per_cell(sample):
            numbers[column.name] = 0 if _is_an_id(column) else count
        else:
            words[column.name] = text.words_per_cell(sample) * column.count() / len(column)
    is_text = sum(words.values()) >= sum(numbers.values())
    names = [name for name, count in (words if is_text else numbers).items() if count]
    if not names:
        raise InputError(f"{table.name} has no column of numbers or text, apart from its ids")
    # In an order of their own, in which x9 comes before x10.
    return tuple(sorted(names, key=lambda name: (len(name), name))), is_text


def _is_an_id(column: pl.Series) -> bool:
    """Whole numbers, all different, that count the rows or are named as ids."""
    if column.dtype.is_nested() or column.head(_SAMPLE).is_duplicated().any():
        return False
    numbers = column.cast(pl.String).cast(pl.Int64, strict=False)
    if numbers.has_nulls() or numbers.n_unique() < len(numbers):
        return False
    values = numbers.to_numpy()
    counts_rows = int(values.max()) - int(values.min()) == len(values) - 1
    return counts_rows or column.name.lower().endswith(_ID_ENDINGS)
