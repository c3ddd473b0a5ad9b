"""Texts as sparse TF-IDF vectors of their words or character trigrams."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints, expand, offsets_of, run_starts
from onefold.toolkit.idf import smooth_idf
from onefold.toolkit.kernel import kernel
from onefold.toolkit.strings import Strings

# Only the start of a long text is cut into trigrams.
_TRIGRAM_CHARS = 250
_TRIGRAM_BITS = 20


@dataclass(frozen=True)
class Terms(Stored):
    """Text `i` has the sorted `terms[offsets[i]:offsets[i + 1]]`, each with a weight."""

    offsets: Ints
    terms: Ints
    weights: Floats

    @classmethod
    def of(cls, text: Ints, term: Ints, size: int) -> Self:
        """From a text's number and a small term number for each occurrence. Repeats count once."""
        keys = np.sort(text.astype(np.int64) << 32 | term)
        keys = keys[run_starts(keys)]
        terms = keys.astype(np.int32)
        rarity = smooth_idf(np.bincount(terms), size + 1).astype(np.float32)
        return cls(offsets_of(np.bincount(keys >> 32, minlength=size)), terms, rarity[terms])

    @classmethod
    def matching(cls, texts: pl.Series, pattern: str = r"\w+") -> Self:
        """Terms are the matches of a regular expression: by default, words."""
        found = texts.fill_null("").str.extract_all(pattern)
        numbers = found.explode().drop_nulls().rank("dense").to_numpy().astype(np.int64)
        return cls.of(expand(found.list.len().to_numpy().astype(int))[0], numbers, len(texts))

    @classmethod
    def trigrams(cls, texts: pl.Series) -> Self:
        padded = Strings.of(" " + texts.fill_null("").str.head(_TRIGRAM_CHARS) + " ")
        text, place = expand(np.diff(padded.offsets) - 2)
        at, hashes = padded.offsets[text] + place, np.zeros(len(text), np.uint32)
        for step in range(3):
            hashes = (hashes + padded.chars[at + step]) * np.uint32(0x9E3779B1)
        return cls.of(text, hashes >> np.uint32(32 - _TRIGRAM_BITS), len(texts))

    def overlaps(self, left: Ints, right: Ints) -> Floats:
        """Three rows: the squared weight that each pair shares, and that of each text in all.

        The text -1 is an empty one.
        """
        sums = np.zeros((3, len(left)), np.float32)
        one, other = (np.ascontiguousarray(end, np.int32) for end in (left, right))
        _overlaps(self.offsets, self.terms, self.weights, one, other, sums)
        return sums

    def cosines(self, left: Ints, right: Ints) -> Floats:
        """NaN where either text has no term."""
        shared, one, other = self.overlaps(left, right)
        with np.errstate(invalid="ignore"):
            cosines: Floats = np.minimum(shared / np.sqrt(one * other), 1)
        return cosines


@kernel
def _overlaps(
    offsets: Ints, terms: Ints, weights: Floats, left: Ints, right: Ints, sums: Floats
) -> None:
    """Merges the two sorted lists without branching, in time linear in their lengths."""
    for pair in range(len(left)):
        for side, text in enumerate((left[pair], right[pair])):
            total = 0.0
            for i in range(offsets[text], offsets[text + 1]):
                total += weights[i] * weights[i]
            sums[side + 1, pair] = total
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        shared = 0.0
        while a < a_end and b < b_end:
            one, other = terms[a], terms[b]
            shared += (one == other) * (weights[a] * weights[a])
            a += one <= other
            b += other <= one
        sums[0, pair] = shared
