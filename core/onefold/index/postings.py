"""Postings as one sorted array. Each packs a term's hash, a flag and a row into 64 bits.

The flag marks a row that frequencies leave out, such as a second copy. The hash has 35 bits, so
two terms now and then share a list: whatever must be exact checks the rows that it finds.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from onefold.plugin.frozen import Postings
from onefold.toolkit.arrays import Flags, Hashes, Ints, mix, offsets_of
from onefold.toolkit.kernel import AHEAD, kernel, prefetch

MOST_ROWS = 1 << 28
_UNCOUNTED, _ROW = np.uint64(MOST_ROWS), np.uint64(MOST_ROWS - 1)
_TERM = ~(_UNCOUNTED | _ROW)
# A list up to this long is counted row by row, without the rows that have since been replaced.
_EXACT = 64


def terms_of(kind: str, hashes: Hashes | Ints) -> Hashes:
    """Terms that no other kind has."""
    return mix(hashes.astype(np.uint64), np.array(crc32(kind.encode(errors="replace")) << 32))


def packed(
    postings: Iterable[Postings],
    start: int,
    counted: Flags | None = None,
    marks: Sequence[Postings] = (),
) -> Hashes:
    """The sorted postings of rows that are numbered from `start`. `marks` count for any row."""
    parts = [packed(marks, start)] if marks else []
    for some in postings:
        parts.append(some.term & _TERM | (some.record + start).astype(np.uint64))
        if counted is not None and not counted.all():
            parts[-1] |= _UNCOUNTED * ~counted[some.record]
    return united(parts)


def united(parts: list[Hashes]) -> Hashes:
    """Empties the list as it goes, since a large table's postings take gigabytes."""
    whole, end = np.empty(sum(map(len, parts)), np.uint64), 0
    while parts:
        whole[end : (end := end + len(parts[-1]))] = parts[-1]
        parts.pop()
    whole.sort()
    return whole


def renumbered(postings: Hashes, new_row: Ints) -> Hashes:
    """Without the rows whose new number is -1."""
    out = np.empty(len(postings), np.uint64)
    return out[: _renumber(postings, new_row, out)]


@dataclass(frozen=True)
class Lists:
    """Where some terms' postings start, how many there are, and how many of those count."""

    postings: Hashes
    start: Ints
    size: Ints
    counted: Ints

    @classmethod
    def of(cls, postings: Hashes, terms: Hashes, dead: Flags) -> Lists:
        found = np.empty((3, len(terms)), np.int64)
        # In order, so that a large file is read from front to back.
        order = np.argsort(terms)
        ordered = terms[order] & _TERM
        _measure(_frozen(postings), ordered, postings.searchsorted(ordered), order, dead, found)
        return cls(postings, *found)

    def __getitem__(self, chosen: Ints) -> Lists:
        return Lists(self.postings, self.start[chosen], self.size[chosen], self.counted[chosen])

    def rows(self, sizes: Ints) -> Ints:
        """The first rows of each list in turn."""
        rows = np.empty(sizes.sum(), np.int32)
        _copy(_frozen(self.postings), self.start, offsets_of(sizes), rows)
        return rows


def _frozen(postings: Hashes) -> Hashes:
    """Mapped arrays are read-only, and numba would compile once more for those that are not."""
    view = postings.view()
    view.flags.writeable = False
    return view


@kernel
def _row(posting: np.uint64, rows: int) -> int:
    """Within bounds, even if the file is damaged."""
    return min(int(np.int64(posting & _ROW)), rows - 1)


@kernel
def _first_from(postings: Hashes, low: int, wanted: np.uint64) -> int:
    """The first place from `low` on with at least `wanted`: doubles its steps, then bisects."""
    step, high = 1, low
    while high < len(postings) and postings[high] < wanted:
        low, high, step = high + 1, high + step, 2 * step
    high = min(high, len(postings))
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if postings[middle] < wanted else (low, middle)
    return low


@kernel
def _measure(
    postings: Hashes, terms: Hashes, starts: Ints, places: Ints, dead: Flags, found: Ints
) -> None:
    for number in range(len(terms)):
        prefetch(postings, starts[min(number + AHEAD, len(terms) - 1)])
        term, start, place = terms[number], starts[number], places[number]
        middle = _first_from(postings, start, term | _UNCOUNTED)
        end = _first_from(postings, middle, term | _UNCOUNTED | _ROW)
        counted = middle - start
        for posting in postings[start : middle if counted <= _EXACT else start]:
            counted -= dead[_row(posting, len(dead))]
        found[0, place], found[1, place], found[2, place] = start, end - start, counted


@kernel
def _copy(postings: Hashes, starts: Ints, offsets: Ints, rows: Ints) -> None:
    for term in range(len(starts)):
        for place in range(offsets[term], offsets[term + 1]):
            rows[place] = postings[starts[term] + place - offsets[term]] & _ROW


@kernel
def _renumber(postings: Hashes, new_row: Ints, out: Hashes) -> int:
    count = 0
    for posting in postings:
        row = new_row[_row(posting, len(new_row))]
        out[count] = posting & ~_ROW | np.uint64(row)
        count += row >= 0
    return count
