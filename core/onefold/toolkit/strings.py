"""Strings laid out for kernels, and comparisons of many pairs of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Hashes, Ints, offsets_of
from onefold.toolkit.kernel import AHEAD, kernel, prefetch

# Edit distances look at this many characters, which is one machine word of state.
WORD = 64


@dataclass(frozen=True)
class Strings(Stored):
    """String `i` is `chars[offsets[i]:offsets[i + 1]]`, as the low 16 bits of its code points.

    Its sketch has a bit for each pair of adjacent characters.
    """

    chars: Ints
    offsets: Ints
    sketches: Hashes

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        joined = values.str.join("").item() if len(values) else ""
        encoding, unit = ("ascii", np.uint8) if joined.isascii() else ("utf-32-le", np.uint32)
        chars = np.frombuffer(joined.encode(encoding), unit).astype(np.uint16)
        offsets = offsets_of(values.str.len_chars().to_numpy())
        sketches = np.empty(len(values), np.uint64)
        _sketch(chars, offsets, sketches)
        return cls(chars, offsets, sketches)

    def resemblance(self, left: Ints, right: Ints) -> Floats:
        """A rough `overlap` that reads no characters, to rule out most pairs quickly."""
        one, other = self.sketches.take(left), self.sketches.take(right)
        fewer = np.minimum(np.bitwise_count(one), np.bitwise_count(other))
        shares: Floats = np.bitwise_count(one & other) / fewer.astype(np.float32)
        return shares

    def lengths(self, chosen: Ints) -> Ints:
        return self.offsets.take(chosen + 1) - self.offsets.take(chosen)

    def edits(self, left: Ints, right: Ints) -> Ints:
        """Insertions, deletions, substitutions and adjacent swaps between each pair of strings."""
        distances = np.empty(len(left), np.int32)
        masks = np.zeros(1 << 16, np.uint64)
        _edits(self.chars, self.offsets, _codes(left), _codes(right), masks, distances)
        return distances

    def overlap(self, left: Ints, right: Ints) -> Floats:
        """The share of the shorter string's character pairs that the longer one has."""
        shares = np.empty(len(left), np.float32)
        seen = np.full(1 << 14, -1, np.int32)
        _overlap(self.chars, self.offsets, _codes(left), _codes(right), seen, shares)
        return shares

    def starts_alike(self, left: Ints, right: Ints) -> Flags:
        """Whether one string of each pair is the start of the other."""
        alike = np.empty(len(left), bool)
        _starts_alike(self.chars, self.offsets, _codes(left), _codes(right), alike)
        return alike

    def numbers_clash(self, left: Ints, right: Ints) -> Flags:
        """Whether each string of a pair has a number that the other lacks."""
        clash = np.empty(len(left), bool)
        _numbers_clash(self.chars, self.offsets, _codes(left), _codes(right), clash)
        return clash


def _codes(codes: Ints) -> Ints:
    return np.ascontiguousarray(codes, np.int32)


@kernel
def _sketch(chars: Ints, offsets: Ints, sketches: Hashes) -> None:
    for string in range(len(sketches)):
        previous = bits = 0
        for i in range(offsets[string], offsets[string + 1]):
            bits |= 1 << ((previous << 16 | chars[i]) * 0x1E3779B97F4A7C15 >> 50 & 63)
            previous = chars[i]
        sketches[string] = bits | 1 << previous % 64


@kernel
def _edits(chars: Ints, offsets: Ints, left: Ints, right: Ints, masks: Ints, out: Ints) -> None:
    """Optimal string alignment distance by Hyyrö's bit-parallel method, linear in the length.

    A common prefix is skipped, and then only `WORD` characters of each string are read.
    """
    one, zero = np.uint64(1), np.uint64(0)
    for pair in range(len(left)):
        soon = min(pair + AHEAD // 2, len(left) - 1)
        prefetch(chars, offsets[left[soon]])
        prefetch(chars, offsets[right[soon]])
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        while a < a_end and b < b_end and chars[a] == chars[b]:
            a += 1
            b += 1
        height = a_end - a if a_end - a < WORD else WORD
        width = b_end - b if b_end - b < WORD else WORD
        if height == 0:
            out[pair] = width
            continue
        for i in range(height):
            masks[chars[a + i]] |= one << np.uint64(i)
        up, down, diagonal, previous = ~zero, zero, zero, zero
        distance, last = height, np.uint64(height - 1)
        for j in range(width):
            equal = masks[chars[b + j]]
            swapped = ((~diagonal & equal) << one) & previous
            diagonal = (((equal & up) + up) ^ up) | equal | down | swapped
            plus, minus = down | ~(diagonal | up), diagonal & up
            distance += np.int64((plus >> last) & one) - np.int64((minus >> last) & one)
            plus = (plus << one) | one
            up, down, previous = (minus << one) | ~(diagonal | plus), plus & diagonal, equal
        out[pair] = distance
        for i in range(height):
            masks[chars[a + i]] = zero


@kernel
def _overlap(chars: Ints, offsets: Ints, left: Ints, right: Ints, seen: Ints, out: Floats) -> None:
    """Stamps the longer string's hashed character pairs, then counts; linear in the length."""
    mask = len(seen) - 1
    for pair in range(len(left)):
        short, long = left[pair], right[pair]
        if offsets[short + 1] - offsets[short] > offsets[long + 1] - offsets[long]:
            short, long = long, short
        for i in range(offsets[long], offsets[long + 1] - 1):
            seen[(chars[i] * 127 + chars[i + 1]) & mask] = pair
        shared, total = 0, offsets[short + 1] - offsets[short] - 1
        for i in range(offsets[short], offsets[short + 1] - 1):
            shared += seen[(chars[i] * 127 + chars[i + 1]) & mask] == pair
        out[pair] = shared / total if total > 0 else 0


@kernel
def _starts_alike(chars: Ints, offsets: Ints, left: Ints, right: Ints, out: Flags) -> None:
    for pair in range(len(left)):
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        while a < a_end and b < b_end and chars[a] == chars[b]:
            a += 1
            b += 1
        out[pair] = a == a_end or b == b_end


@kernel
def _numbers_clash(chars: Ints, offsets: Ints, left: Ints, right: Ints, out: Flags) -> None:
    """Hashes each string's runs of digits to bits of one word, so a clash is missed 1 in 61."""
    for pair in range(len(left)):
        previous = numbers = 0
        for string in (left[pair], right[pair]):
            previous, numbers, number = numbers, 0, 0
            for i in range(offsets[string], offsets[string + 1] + 1):
                if i < offsets[string + 1] and 48 <= chars[i] <= 57:
                    number = (number * 10 + chars[i] - 48) & 0xFFFFFFFFFF
                elif number:
                    numbers |= 1 << number % 61
                    number = 0
        out[pair] = previous & ~numbers != 0 and numbers & ~previous != 0
