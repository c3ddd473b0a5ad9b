"""Decides how each column is read."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate
from operator import iadd

import numpy as np
import polars as pl

from onefold.errors import InputError, PluginError, SpecError
from onefold.files.formats import flat
from onefold.files.logical_types import basic
from onefold.files.table import Table, find_column, no_such_column
from onefold.plugin.fields import Column, FieldType
from onefold.plugin.registry import registry
from onefold.plugin.state import Stored
from onefold.records.pairing import Match, pair_columns, pair_stacked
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
    tables: Sequence[Table],
    ignore: Sequence[str],
    types: Mapping[str, str],
    use: Sequence[str] = (),
    pair: Sequence[str] = (),
) -> list[Reading]:
    """A reading for each filled column or, with several inputs, for each pairing of columns."""
    ignore = [name for wanted in ignore for name in columns_named(wanted, tables)]
    types = {name: kind for key, kind in types.items() for name in columns_named(key, tables)}
    used = {name for text in use for names in listed_columns(text, tables) for name in names}
    paired = _paired_by_hand(pair, tables)
    asked = used | {name for match in paired for side in match for name in side}
    unread = [[*ignore, *set(table.metadata.details) - asked] for table in tables]
    samples = [_sample(table, names) for table, names in zip(tables, unread, strict=True)]
    kinds = field_types()

    def type_in(samples: Sequence[pl.DataFrame], match: Match) -> str:
        if told := [types[name] for side in match for name in side if name in types]:
            registry().find_as_asked("field_type", told[0]).load()
            return told[0]
        column = _column(match, samples)
        if column.distinct >= 0.5 and column.share(r"^\d+$") == 1:
            sides = zip(tables, match, strict=False)
            counting = all(_counts_rows(cells(t.frame, names)) for t, names in sides if names)
            column = replace(column, counts_rows=counting)
        return max(kinds, key=lambda name: kinds[name].recognise(column))

    type_of = partial(type_in, samples)
    # References have their columns named for them, so those with different names are different.
    named = all(table.metadata.in_originals for table in tables)
    if len(tables) == 2:
        matches = _linked(samples, paired, None if named else type_of)
    else:
        inputs = [] if named else _samples_by_input(tables[0], samples[0].columns)
        joined = [[name for side in match for name in side] for match in paired]
        matches = _stacked(samples[0], pair_stacked(inputs, type_in, joined))
    matches = _only(used, matches) if used else matches
    return [Reading(match, type_of(match), _width(_column(match, samples))) for match in matches]


def field_named(text: str, tables: Sequence[Table], readings: Sequence[Reading]) -> list[Reading]:
    """How each column of a list is read. One that an input lacks goes with its partner there."""
    fields = []
    for names in listed_columns(text, tables):
        own = tuple(tuple(n for n in names if n in table.frame)[:1] for table in tables)
        holding = (reading for reading in readings if _is_whole_of(reading, own, tables))
        fields.append(next(holding, Reading(own, "text")))
        if not all(fields[-1].columns):
            raise InputError(f"{names[0]!r} is on one side only; name its partner with --pair")
    return fields


def _is_whole_of(reading: Reading, own: Match, tables: Sequence[Table]) -> bool:
    """Whether a column is all of a field, and not a part, as a town is of an address."""
    if len(tables) == 1:
        return own[0][0] in reading.columns[0] and are_alternatives(
            tables[0].frame, reading.columns[0]
        )
    return all(not name or name == side for name, side in zip(own, reading.columns, strict=True))


def are_alternatives(frame: pl.DataFrame, columns: Sequence[str]) -> bool:
    """Whether no row fills two of the columns, as when each is one input's name for a field."""
    return bool(np.sum([frame[name].is_not_null() for name in columns], axis=0).max() <= 1)


def listed_columns(text: str, tables: Sequence[Table]) -> list[list[str]]:
    """`columns_named` for each name between commas, unless the whole text is a column's name."""
    whole = any(find_column(text, table.frame.columns) for table in tables)
    return [columns_named(name, tables) for name in ([text] if whole else text.split(","))]


def _paired_by_hand(texts: Sequence[str], tables: Sequence[Table]) -> list[Match]:
    """Pairings that share a side are one, as are first=name and last=name."""
    matches: list[Match] = []
    for text in texts:
        if len(sides := text.split("=", 1)) < 2:
            raise SpecError(f"{text!r} does not have the form --pair LEFT=RIGHT")
        ends = zip(sides, (tables[0], tables[-1]), strict=True)
        match = tuple(tuple(n for [n] in listed_columns(side, [table])) for side, table in ends)
        for other in [m for m in matches if set(m[0]) & {*match[0]} or set(m[1]) & {*match[1]}]:
            matches.remove(other)
            match = tuple(tuple(dict.fromkeys(a + b)) for a, b in zip(other, match, strict=True))
        matches.append(match)
    return matches


def _linked(
    samples: Sequence[pl.DataFrame], paired: list[Match], type_of: Callable[[Match], str] | None
) -> list[Match]:
    for side, name in ((i, name) for match in paired for i in (0, 1) for name in match[i]):
        if name not in samples[side]:
            raise InputError(f"the column {name!r} cannot be paired: it is empty, ignored or an id")
    left, right = (samples[i].drop(n for match in paired for n in match[i]) for i in (0, 1))
    if type_of is None:
        return paired + [((name,), (name,)) for name in left.columns if name in right]
    return paired + pair_columns(left, right, type_of)


def _samples_by_input(table: Table, columns: Sequence[str]) -> list[pl.DataFrame]:
    """None are needed if each input fills every column."""
    starts = accumulate(table.sizes, initial=0)
    frames = [
        table.frame.select(columns).slice(*ends) for ends in zip(starts, table.sizes, strict=False)
    ]
    if not any(column.count() == 0 for frame in frames for column in frame):
        return []
    samples = (_sample(Table(table.name, frame, None), ()) for frame in frames)
    return [sample for sample in samples if sample.width]


def _stacked(sample: pl.DataFrame, fields: Sequence[set[str]]) -> list[Match]:
    field_of = {name: tuple(c for c in sample.columns if c in f) for f in fields for name in f}
    return [(names,) for names in dict.fromkeys(field_of.get(c, (c,)) for c in sample.columns)]


def _only(used: set[str], matches: Sequence[Match]) -> list[Match]:
    """A column that is to be used brings its partner, which another input may name otherwise."""
    kept = [match for match in matches if any(used & set(side) for side in match)]
    if len(matches[0] if matches else ()) == 2:
        kept = [tuple(tuple(n for n in side if n in used) or side for side in m) for m in kept]
    if lacking := sorted(used - {name for match in kept for side in match for name in side}):
        raise InputError(
            f"the column {lacking[0]!r} cannot be used: it is empty, ignored, an id or unpaired"
        )
    return kept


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
