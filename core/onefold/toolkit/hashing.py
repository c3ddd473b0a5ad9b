"""A 64-bit hash of text. It orders records and picks samples, so changing it changes results.

polars' own hash may differ between its versions.
"""

import nanoarrow
import numpy as np
import polars as pl

from onefold.toolkit.arrays import Flags, Hashes
from onefold.toolkit.kernel import kernel, load_word

# Arrow holds a text of up to this many bytes in its 16-byte view, padded with zeros.
_INLINE = 12
_ESTIMATE_FROM = 10_000


def text_hashes(texts: pl.Series) -> Hashes:
    """Each text's hash, or zero for a null."""
    hashes, start = np.zeros(len(texts), np.uint64), 0
    present = texts.is_not_null().to_numpy() if texts.has_nulls() else np.ones(len(texts), bool)
    for chunk in nanoarrow.c_array_stream(
        texts if texts.dtype == pl.String else texts.cast(pl.String)
    ):
        _validity, views, *buffers = chunk.buffers
        rows, start = slice(start, start + chunk.length), start + chunk.length
        _hash(views + 16 * chunk.offset, np.array(buffers, np.int64), present[rows], hashes[rows])
    return hashes


def estimate_distinct(texts: pl.Series) -> int:
    """Counts the distinct hashes in a share of their range. For a short column that is exact."""
    hashes, shares = text_hashes(texts), 1 + len(texts) // _ESTIMATE_FROM
    low = hashes[hashes - np.uint64(1) < np.iinfo(np.uint64).max // shares]
    return pl.Series(low).n_unique() * shares


@kernel
def _hash(views: int, buffers: Hashes, present: Flags, hashes: Hashes) -> None:
    """Scrambles in the length with the first four bytes, then the rest, eight bytes at a time.

    Reads Arrow's string views in place: `views` and `buffers` are addresses.
    """
    for row in range(len(hashes)):
        if not present[row]:
            continue
        head, tail = load_word(views + 16 * row), load_word(views + 16 * row + 8)
        state, size = _scrambled(head), np.int64(head & np.uint64(0xFFFFFFFF))
        if size > _INLINE:
            start = buffers[tail & np.uint64(0xFFFFFFFF)] + np.int64(tail >> np.uint64(32))
            for address in range(start + 4, start + size - 8, 8):
                state = _scrambled(state ^ load_word(address))
            tail = load_word(start + size - 8)
        hashes[row] = _scrambled(state ^ tail)


@kernel
def _scrambled(word: np.uint64) -> np.uint64:
    """One step of SplitMix64."""
    word += np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)
