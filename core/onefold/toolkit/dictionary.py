"""Replaces text with integer codes that do not depend on the order of the rows."""

import numpy as np
import polars as pl

from onefold.toolkit.arrays import Hashes, Ints
from onefold.toolkit.hashing import text_hashes
from onefold.toolkit.kernel import AHEAD, kernel, prefetch


def dictionary(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values in order, and each value's place among them; -1 for null."""
    distinct, codes = hashed_dictionary(values)
    order = distinct.arg_sort().to_numpy()
    places = np.full(len(order) + 1, -1, np.int32)
    places[order] = np.arange(len(order))
    return distinct.gather(order), places[codes]


def hashed_dictionary(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The same in the order of the values' 64-bit hashes, which spares the sort."""
    texts = values if values.dtype == pl.String else values.rank("min")
    holders, codes = ranked(text_hashes(texts))
    return values.gather(holders), codes


def ranked(hashes: Hashes) -> tuple[Ints, Ints]:
    """A place of each distinct hash, lowest hash first, and each place's rank; -1 for a zero.

    The hashes must be evenly spread.
    """
    bits = (3 * len(hashes) // 2).bit_length() + (len(hashes) == 0)
    table = np.zeros((1 << bits) + len(hashes) + 1, np.uint64)
    ranks, holders = np.empty((2, len(hashes)), np.int32)
    count = _rank(hashes, np.uint64(64 - bits), table, ranks, holders)
    return holders[:count].copy(), ranks.copy()


@kernel
def _rank(hashes: Hashes, shift: np.uint64, table: Hashes, ranks: Ints, holders: Ints) -> int:
    """Linear probing from each hash's top bits leaves the table sorted, except within each run of
    filled slots. Those are short, so the cost is linear. The table then holds the ranks."""
    last = 0
    for place in range(len(hashes)):
        prefetch(table, np.int64(hashes[min(place + AHEAD, len(hashes) - 1)] >> shift))
        slot = int(np.int64(hashes[place] >> shift))
        while table[slot] != 0 and table[slot] != hashes[place]:
            slot += 1
        if hashes[place] != 0:
            table[slot] = hashes[place]
        ranks[place], last = slot, max(last, slot)
    count = start = 0
    for end in range(last + 2):
        if table[end] == 0:
            for slot in range(start, end):
                holders[slot - start] = count
                for other in range(start, end):
                    holders[slot - start] += table[other] < table[slot]
            for slot in range(start, end):
                table[slot] = holders[slot - start]
            count, start = count + end - start, end + 1
    for place in range(len(hashes) - 1, -1, -1):
        prefetch(table, ranks[max(place - AHEAD, 0)])
        if hashes[place] == 0:
            ranks[place] = -1
        else:
            ranks[place] = table[ranks[place]]
            holders[ranks[place]] = place
    return count
