"""Sparse vectors that can be summed over groups, and whose weights vary from row to row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Flags, Floats, Ints, expand
from onefold.toolkit.kernel import kernel
from onefold.toolkit.terms import Terms

_FILLER = r"\b(an?|and|are|as|at|by|for|from|in|is|its|of|on|that|the|this|to|via|we|with)\b"


@dataclass(frozen=True)
class Vectors(Terms):
    @classmethod
    def from_matrix(cls, matrix: sparse.sparray) -> Self:
        rows = sparse.csr_array(matrix, dtype=np.float32)
        rows.sum_duplicates()
        return cls(rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data)

    @classmethod
    def stems(cls, texts: pl.Series, letters: int) -> Self:
        """TF-IDF over the first letters of each word, so that "Univ." meets "University"."""
        return cls.matching(texts.str.replace_all(_FILLER, ""), rf"\b\w{{1,{letters}}}")

    @classmethod
    def phrases(cls, texts: pl.Series, letters: int) -> Self:
        """TF-IDF over each two stems in a row."""
        stems = texts.fill_null("").str.replace_all(_FILLER, "")
        stems = stems.str.extract_all(rf"\b\w{{1,{letters}}}")
        text, place = expand(stems.list.len().to_numpy().astype(int))
        flat = stems.explode().drop_nulls()
        phrases = (flat.shift() + " " + flat).filter(place > 0).rank("dense")
        return cls.of(text[place > 0], phrases.to_numpy().astype(np.int64), len(texts))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def matrix(self) -> sparse.csr_array:
        shape = (len(self.offsets) - 1, int(self.terms.max(initial=0)) + 1)
        return sparse.csr_array((self.weights, self.terms, self.offsets), shape)

    def part(self, start: int, stop: int) -> Self:
        held = slice(self.offsets[start], self.offsets[stop])
        offsets = self.offsets[start : stop + 1] - self.offsets[start]
        return type(self)(offsets, self.terms[held], self.weights[held])

    def unit(self) -> Self:
        row = expand(self.sizes)[0]
        lengths = np.sqrt(np.bincount(row, self.weights**2)).astype(np.float32)
        return type(self)(self.offsets, self.terms, self.weights / lengths[row])

    def pooled(self, groups: Ints, count: int) -> Self:
        """A unit vector for each group. A term weighs as the root of the members that hold it."""
        row = groups[expand(self.sizes)[0]]
        shape = (count, int(self.terms.max(initial=0)) + 1)
        sums = self.from_matrix(sparse.coo_array((self.weights**2, (row, self.terms)), shape))
        return type(self)(sums.offsets, sums.terms, np.sqrt(sums.weights)).unit()

    def dots(self, left: Ints, right: Ints) -> Floats:
        """The dot product of each pair of rows; NaN where either is empty."""
        products = np.empty(len(left), np.float32)
        left, right = (np.ascontiguousarray(end, np.int32) for end in (left, right))
        _dots(self.offsets, self.terms, self.weights, left, right, products)
        return products

    def sharing(self, blocks: Ints, window: int) -> Pairs:
        """Each row with the next `window` rows of its block that hold one of its terms."""
        keys = np.sort(self.terms.astype(np.int64) << 32 | expand(self.sizes)[0])
        term, row = keys >> 32, keys.astype(np.int32)
        found = []
        for step in range(1, window + 1):
            one, other = row[:-step], row[step:]
            shared: Flags = (term[:-step] == term[step:]) & (blocks[one] == blocks[other])
            found.append(Pairs(one[shared], other[shared]))
        return Pairs.joined(found).distinct()


@kernel
def _dots(
    offsets: Ints, terms: Ints, weights: Floats, left: Ints, right: Ints, out: Floats
) -> None:
    """Bisects the longer row for each term of the shorter, so a huge group costs its logarithm."""
    for pair in range(len(left)):
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        if a_end - a > b_end - b:
            a, a_end, b, b_end = b, b_end, a, a_end
        total = 0.0 if a < a_end else np.nan
        for i in range(a, a_end):
            high = b_end
            while b < high:
                middle = (b + high) >> 1
                if terms[middle] < terms[i]:
                    b = middle + 1
                else:
                    high = middle
            if b < b_end and terms[b] == terms[i]:
                total += weights[i] * weights[b]
        out[pair] = total
