"""Decides how each column is read."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from operator import iadd

import numpy as np
import polars as pl

from onefold.errors import InputError, PluginError
from onefold.files.formats import flat
from onefold.files.logical_types import basic
from onefold.files.table import Table, find_column, no_such_column
from onefold.plugin.fields import Column, FieldType
from onefold.plugin.registry import registry
from onefold.plugin.state import Stored
from onefold.records.pairing import Match, pair_columns
from onefold.toolkit.hashing import text_hashes
from onefold.toolkit.text import fold, fold_one

_SAMPLED_ROWS = 5000
_SAMPLED_CELLS = 1000


@dataclass(frozen=True)
class Reading(Stored):
    """One field: its columns in each table (several are joined), and the name of its type.

    `width` is the characters that a row adds to the field's distinct values, roughly.
    """

    columns: Match
    type: str
    width: float = 0

    @property
    def name(self) -> str:
        return " = ".join(dict.fromkeys(" + ".join(side) for side in self.columns))


def field_types() -> dict[str, FieldType]:
    """Those that load. A broken one is an error only for a job that asks for it."""
    types = {}
    for offer in sorted(registry().offers("field_type"), key=lambda offer: offer.name):
        with suppress(PluginError):
            types[offer.name] = registry().find("field_type", offer.name).load()()
    return types


def profile(
    tables: Sequence[Table], ignore: Sequence[str], types: Mapping[str, str]
) -> list[Reading]:
    """A reading for each filled column or, with two tables, for each pairing of columns."""
    ignore = [name for wanted in ignore for name in columns_named(wanted, tables)]
    types = {name: kind for key, kind in types.items() for name in columns_named(key, tables)}
    samples = [_sample(table, [*ignore, *table.metadata.details]) for table in tables]
    kinds, column_of = field_types(), cache(partial(_column, samples=samples))

    def type_of(match: Match) -> str:
        if told := [types[name] for side in match for name in side if name in types]:
            registry().find_as_asked("field_type", told[0]).load()
            return told[0]
        column = column_of(match)
        if column.distinct >= 0.5 and column.share(r"^\d+$") == 1:
            sides = zip(tables, match, strict=True)
            counting = all(_counts_rows(cells(t.frame, names)) for t, names in sides if names)
            column = replace(column, counts_rows=counting)
        return max(kinds, key=lambda name: kinds[name].recognise(column))

    if len(tables) == 1:
        matches: list[Match] = [((name,),) for name in samples[0].columns]
    else:
        matches = pair_columns(samples[0], samples[1], type_of)
    return [Reading(match, type_of(match), _width(column_of(match))) for match in matches]


def columns_named(wanted: str, tables: Sequence[Table]) -> list[str]:
    """How the tables that have a column spell its name."""
    found = [name for table in tables if (name := find_column(wanted, table.frame.columns))]
    if not found:
        known = [name for table in tables for name in table.frame.columns]
        raise no_such_column(wanted, " and ".join(table.name for table in tables), known)
    return found


def cells(frame: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """The columns as one series of text."""
    texts = [_text(frame[name]) for name in columns]
    if len(texts) == 1:
        return texts[0]
    return pl.select(pl.concat_str(map(fold, texts), separator=" ", ignore_nulls=True)).to_series()


def _width(column: Column) -> float:
    return int(column.sample.unique().str.len_bytes().sum()) / max(len(column.sample), 1)


def _counts_rows(column: pl.Series) -> bool:
    numbers = column.cast(pl.Int64, strict=False)
    if numbers.has_nulls() or len(numbers) < 10:
        return False
    return bool(np.ptp(numbers.to_numpy()) + 1 == len(numbers) == numbers.n_unique())


def _text(column: pl.Series) -> pl.Series:
    column = basic(column)
    try:
        if isinstance(column.dtype, pl.Map):
            column = flat(column.to_frame()).to_series()
        if isinstance(column.dtype, pl.List):
            return column.cast(pl.List(pl.String)).list.join("; ")
        if isinstance(column.dtype, pl.Struct):
            return cells(column.struct.unnest(), column.struct.fields).alias(column.name)
        return column.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"column {column.name!r} holds {column.dtype}; ignore it") from error


def _sample(table: Table, ignore: Sequence[str]) -> pl.DataFrame:
    """Folded rows picked by their hash, so that the order of rows and columns does not matter."""
    names = [name for name in table.frame.columns if name not in (*ignore, *table.labelling)]
    if not names:
        raise InputError(f"{table.name} has no column to compare, apart from ids and ignored ones")
    frame = pl.DataFrame([_text(table.frame[name]) for name in names])
    hashes = pl.Series(reduce(iadd, map(text_hashes, frame)))
    low = hashes <= hashes.bottom_k(_SAMPLED_ROWS).max()
    rows = (
        frame.filter(low)
        .sort(pl.lit(hashes.filter(low)), pl.selectors.by_name(sorted(names)))
        .head(_SAMPLED_ROWS)
    )
    columns = []
    for name in names:
        column = fold(rows[name])
        if column.count() == 0:
            # The column may be too sparse to show in the sample.
            rare = fold(frame[name].drop_nulls().unique()).drop_nulls().sort().head(len(rows))
            column = rare.extend_constant(None, len(rows) - len(rare))
        if column.count():
            columns.append(column)
    return pl.DataFrame(columns)


def _column(match: Match, samples: Sequence[pl.DataFrame]) -> Column:
    sides = [cells(frame, names) for frame, names in zip(samples, match, strict=True) if names]
    share = _SAMPLED_CELLS // len(sides)
    sample = pl.concat([side.filter(side != "").head(share) for side in sides])
    header = " ".join(name for side in match for name in side)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower()
    header_words = frozenset(re.findall(r"[^\W\d_]+", fold_one(spaced) or ""))
    return Column(header_words, sample, sample.n_unique() / max(len(sample), 1))
