"""Makes columns of Python values, which JSON, SQLite and pandas let differ from row to row."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.columns import distinct

_BATCH = 500
_WHOLE_IN_FLOAT = 2**53


def records_in(values: Iterator[Any], name: str) -> Iterable[Any]:
    """The rows among top-level JSON values: those values, or what a lone one holds."""
    match list(islice(values, 2)):
        case [list() as rows]:
            return rows
        case [{"columns": [str(), *_] as keys, "data": [list(), *_] as rows}]:
            names = distinct(keys)
            return (dict(zip(names, row, strict=True)) for row in rows)
        case [dict() as lone] if isinstance(lone.get("id", []), list | dict):
            return _records_under(lone, name)
        case first:
            return chain(first, values)


def _records_under(lone: dict[str, Any], name: str) -> Iterable[Any]:
    """An object may wrap the list of records, hold a column under each key, or be one record."""
    tables = [v for v in lone.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(tables) == 1:
        return tables[0]
    if not tables and not all(isinstance(value, list | dict) for value in lone.values()):
        return [lone]
    # By default, pandas writes each column as an object from row numbers to values.
    places = {tuple(v) if isinstance(v, dict) else len(v) for v in lone.values() if not tables}
    columns = [v.values() if _numbered(v) else v for v in lone.values()]
    if len(places) != 1 or any(isinstance(column, dict) for column in columns):
        raise InputError(f"{name} could be read in several ways; give a list of objects, one a row")
    return (dict(zip(lone, row, strict=True)) for row in zip(*columns, strict=True))


def _numbered(value: object) -> bool:
    return isinstance(value, dict) and all(map(str.isdigit, value))


def frame_of(records: Iterable[Any], size: int, name: str, notes: list[str]) -> pl.DataFrame:
    """A column for each key that any record has. `size` is the bytes of their file."""
    # Each key's values by batch, and only for the batches that have the key.
    found: defaultdict[str, dict[int, list[Any]]] = defaultdict(dict)
    remaining, rows = iter(records), 0
    while batch := list(islice(remaining, _BATCH)):
        for number, record in enumerate(batch, rows + 1):
            if not isinstance(record, dict):
                raise InputError(f"{name}: record {number} is not an object with named values")
        keys = dict.fromkeys(chain.from_iterable(batch))
        limits.check_rows(rows + len(batch), name)
        width = len(found) + sum(key not in found for key in keys)
        limits.check_cells(rows + len(batch), width, size, name)
        for key in keys:
            found[key][rows] = [record.get(key) for record in batch]
        rows += len(batch)
    return pl.DataFrame(
        [column_of(key, _spread(found.pop(key), rows), name, notes) for key in list(found)]
    )


def _spread(batches: Mapping[int, list[Any]], rows: int) -> list[Any]:
    values = [None] * rows
    for start, batch in batches.items():
        values[start : start + len(batch)] = batch
    return values


def frame_from(columns: Mapping[str, Sequence[Any]], name: str, notes: list[str]) -> pl.DataFrame:
    return pl.DataFrame([column_of(key, values, name, notes) for key, values in columns.items()])


def column_of(key: str, values: Sequence[Any], name: str, notes: list[str]) -> pl.Series:
    """Typed, if one type holds every value exactly, and otherwise text."""
    dtype = _common_type(values, 1, name)
    if dtype is not None:
        return pl.Series(str(key), values, pl.String if dtype == pl.Null else dtype, strict=False)
    notes.append(f"{name}: the column {key!r} mixes types of value, and was read as text")
    return pl.Series(str(key), [as_text(value) for value in values], pl.String)


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=as_text)
    return value.hex() if isinstance(value, bytes) else str(value)


def _common_type(values: Sequence[Any], depth: int, name: str) -> Any:
    limits.check_nesting(depth, name)
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) < 2 and kinds <= {str, bool, float, bytes}:
        return pl.DataType.from_python(kinds.pop()) if kinds else pl.Null
    if kinds <= {int, float}:
        largest = max(abs(value) for value in values if type(value) is int)
        if float in kinds:
            return pl.Float64 if largest <= _WHOLE_IN_FLOAT else None
        return pl.Int64 if largest < 2**63 else None
    if len(kinds) == 1 and not kinds & {list, dict}:
        dtype = pl.Series(values, strict=False).dtype
        return None if dtype == pl.Object else dtype
    lists = [value for value in values if type(value) is list]
    dicts = [value for value in values if type(value) is dict]
    if kinds == {list}:
        inner = _common_type(list(chain.from_iterable(lists)), depth + 1, name)
        return None if inner is None else pl.List(inner)
    if kinds == {dict} and (struct := _struct_type(dicts, depth, name)) is not None:
        return struct
    if inside := [*chain.from_iterable(lists), *chain.from_iterable(map(dict.values, dicts))]:
        _common_type(inside, depth + 1, name)
    return None


def _struct_type(dicts: Sequence[dict[str, Any]], depth: int, name: str) -> pl.Struct | None:
    """None where the keys are data, as in an index of words: a struct would give each row all."""
    keys = dict.fromkeys(chain.from_iterable(dicts))
    if not keys or len(keys) * len(dicts) > 10 * sum(map(len, dicts)):
        return None
    fields = {key: _common_type([d.get(key) for d in dicts], depth + 1, name) for key in keys}
    return None if any(dtype is None for dtype in fields.values()) else pl.Struct(fields)
