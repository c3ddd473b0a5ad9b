"""Turns encoded rows into records: identical rows become one, in an order set by their content."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from onefold.plugin.data import Records
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Hashes, Ints, mix
from onefold.toolkit.dictionary import ranked

_FEWEST_HOLDERS = 5
# The least share of an entity's records that spell its name in the commonest way.
_ONE_NAME = 0.3
_CACHED_ROWS = 30_000


def assemble(
    fields: Sequence[Field],
    sizes: Sequence[int],
    sources: Ints | None = None,
    groups: Ints | None = None,
    keys: Ints | None = None,
    whole: bool = True,
) -> tuple[Records, Ints]:
    """The records, and each row's record. `sizes` counts the rows of each side.

    Identical rows stay apart if they have the same value of `sources`, other than zero, or
    different values of `groups`, other than -1, or different rows of `keys`. Only a `whole`
    table shows which values are placeholders.
    """
    hashes, by_name = np.zeros(sum(sizes), np.uint64), sorted(fields, key=lambda field: field.name)
    for start in range(0, len(hashes), _CACHED_ROWS):
        block = slice(start, start + _CACHED_ROWS)
        hashes[block] = reduce(mix, (field.codes[block] for field in by_name), hashes[block])
    if keys is not None:
        hashes = reduce(mix, np.ascontiguousarray(keys.T), hashes)
    if sources is not None:
        frame = pl.DataFrame({"content": hashes, "source": sources})
        repeat = frame.select(pl.int_range(pl.len()).over("content", "source")).to_series()
        hashes = mix(hashes, repeat.to_numpy() * (sources != 0))
    if groups is not None:
        hashes = _parted(hashes, groups)
    rows, record_of_row = ranked(hashes[: sizes[0]] | np.uint64(1))
    split = len(rows) if len(sizes) == 2 else None
    if split is not None:
        right_rows, right_records = ranked(hashes[sizes[0] :] | np.uint64(1))
        rows = np.append(rows, right_rows + sizes[0])
        record_of_row = np.append(record_of_row, right_records + split)
    rows = rows.astype(np.intp)
    fields = [replace(field, codes=field.codes[rows]) for field in fields]
    fields = [_without_stand_ins(field, fields) if whole else field for field in fields]
    return Records(len(rows), tuple(fields), split), record_of_row


def _parted(hashes: Hashes, groups: Ints) -> Hashes:
    """Of identical rows, the lowest group keeps the hash, and with it the rows in no group."""
    rows = np.flatnonzero(groups >= 0)
    frame = pl.DataFrame({"content": hashes[rows], "group": groups[rows]})
    later = frame.select(pl.col("group") > pl.col("group").min().over("content")).to_series()
    rows, parted = rows[later.to_numpy()], hashes.copy()
    parted[rows] = mix(hashes[rows], groups[rows])
    return parted


def _without_stand_ins(field: Field, fields: Sequence[Field]) -> Field:
    """Blank a value that should be personal, but that a crowd of unlike records holds."""
    if not field.type.personal or len(field.values) == 0:
        return field
    counts = np.bincount(field.codes + 1)[1:]
    crowd = max(_FEWEST_HOLDERS, 0.01 * counts.sum(), 5 * np.median(counts))
    codes = field.codes
    for code in np.flatnonzero(counts >= crowd):
        if _unlike(np.flatnonzero(codes == code), fields):
            codes = np.where(codes == code, np.int32(-1), codes)
    return replace(field, codes=codes)


def _unlike(holders: Ints, fields: Sequence[Field]) -> bool:
    """Whether the holders go by different names, as one entity's many records would not."""
    names = (field for field in fields if field.type.role in ("given", "title"))
    for name in sorted(names, key=lambda field: -len(field.values)):
        codes = name.codes[holders]
        codes = codes[codes >= 0]
        if len(codes) > 1:
            commonest = np.unique(codes, return_counts=True)[1].max()
            return bool(commonest - 1 < _ONE_NAME * (len(codes) - 1))
    return False
