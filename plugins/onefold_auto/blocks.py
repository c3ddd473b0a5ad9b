"""Pairs the records that agree in two keys, by hashing, in time linear in the records."""

import numpy as np

from onefold.plugin.data import Pairs, Records
from onefold.toolkit.arrays import Hashes, Ints, expand, offsets_of
from onefold.toolkit.grouping import grouping
from onefold.toolkit.kernel import AHEAD, kernel, prefetch

# Work that any table may spend, so that small ones are searched more widely.
_FREE_PAIRS = 300_000


def crowd(size: int) -> float:
    """How many records may share a key that is still worth following."""
    return max(8, _FREE_PAIRS / size)


def pairs_sharing(one: Ints, other: Ints, records: Records, window: int) -> Pairs:
    """The pairs of records that agree in both keys."""
    keyed = np.flatnonzero((one | other) >= 0).astype(np.int32)
    bits = len(keyed).bit_length() + 1
    table, following = np.zeros(1 << bits, np.uint64), np.empty((len(keyed), 2), np.int32)
    _chain(one, other, keyed, bits, table, following)
    most = int(8 * crowd(len(records)))
    if records.split is not None:
        return _across(keyed, following[:, 0], records.split, window, most)
    found = np.empty((2, np.minimum(following[:, 1], window).sum()), np.int32)
    count = _follow(following, keyed, window, most, found)
    return Pairs(*found[:, :count].copy())


def _across(keyed: Ints, following: Ints, split: int, window: int, most: int) -> Pairs:
    """Links have no third record to pass a match on, so a record gets all of its block's other
    side. If both sides of a block are crowded, it gets one."""
    block = np.empty(len(keyed), np.int64)
    _last_of_chain(np.ascontiguousarray(following), block)
    lefts = int(np.searchsorted(keyed, split))
    sides = keyed[:lefts], keyed[lefts:]
    blocks = block[:lefts], block[lefts:]
    left_sizes, right_sizes = (np.bincount(side, minlength=len(keyed)) for side in blocks)
    whole = (np.minimum(left_sizes, right_sizes) <= window) | (left_sizes + right_sizes <= most)
    larger = np.maximum(left_sizes, right_sizes)
    run, place = expand(np.where(whole, left_sizes * right_sizes, larger))
    left = np.where(whole[run], place // right_sizes[run], place % left_sizes[run])
    left += offsets_of(left_sizes)[run]
    right = place % right_sizes[run] + offsets_of(right_sizes)[run]
    one, other = (side[grouping(own)] for side, own in zip(sides, blocks, strict=True))
    return Pairs(one[left], other[right])


@kernel
def _last_of_chain(following: Ints, last: Ints) -> None:
    for place in range(len(following) - 1, -1, -1):
        last[place] = place if following[place] < 0 else last[following[place]]


@kernel
def _hashed(one: int, other: int) -> np.uint64:
    key = (np.uint64(one + 1) << np.uint64(32)) | np.uint64(other & 0xFFFFFFFF)
    return key * np.uint64(0x9E3779B97F4A7C15)


@kernel
def _chain(one: Ints, other: Ints, keyed: Ints, bits: int, table: Hashes, following: Ints) -> None:
    """Gives each of the `keyed` records the next with its keys, or -1, and the count after it.

    A slot of the hash table packs the keys' hash above the lowest place so far that has them.
    """
    shift, mask = np.uint64(bits), (1 << bits) - 1
    for place in range(len(keyed) - 1, -1, -1):
        soon = keyed[max(place - AHEAD, 0)]
        prefetch(table, np.int64(_hashed(one[soon], other[soon]) >> np.uint64(64 - bits)))
        following[place, 0], following[place, 1] = -1, 0
        key = _hashed(one[keyed[place]], other[keyed[place]])
        slot = np.int64(key >> np.uint64(64 - bits))
        while table[slot] != 0 and (table[slot] ^ key) >> shift != 0:
            slot = (slot + 1) & mask
        if table[slot] != 0:
            following[place, 0] = np.int64(table[slot]) & mask
        table[slot] = (key >> shift << shift) | np.uint64(place)
    for place in range(len(keyed) - 1, -1, -1):
        prefetch(following, 2 * following[max(place - AHEAD, 0), 0])
        after = following[place, 0]
        following[place, 1] = (following[after, 1] + 1) * (after >= 0)


@kernel
def _follow(following: Ints, keyed: Ints, window: int, most: int, out: Ints) -> int:
    """Pairs each record with the next few of its block, and returns the number of pairs.

    Far from the end of a block above `most`, the next alone is enough to chain a large entity.
    """
    count = 0
    for place in range(len(following)):
        soon = following[min(place + AHEAD, len(following) - 1), 0]
        prefetch(following, 2 * soon)
        prefetch(keyed, soon)
        after, rest = following[place, 0], following[place, 1]
        for _ in range(min(rest, window) if rest < most else 1):
            out[0, count], out[1, count] = keyed[place], keyed[after]
            count += 1
            after = following[after, 0]
    return count
