"""Numbers the clusters of sources, and finds the words that set each apart."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Ints
from onefold.toolkit.checks import require
from onefold.toolkit.documents import totals_by

TOP_TERMS = 6


@dataclass(frozen=True)
class Catalogue(Stored, formerly="onefold.forms.catalogue:Catalogue"):
    """The number and the top terms of each clusterer's label. `issued` is the last number given.

    The first labels may have `names`.
    """

    numbers: list[int] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    issued: int = 0
    names: tuple[str, ...] = ()

    def validate(self) -> None:
        numbers = all(type(n) is int and 0 <= n < 2**48 for n in [*self.numbers, self.issued])
        texts = [isinstance(text, str) and text.isprintable() for text in self.terms]
        require(numbers and texts == [True] * len(self.numbers), "its clusters are ill described")
        require(all(isinstance(name, str) for name in self.names), "a subject's name is no text")

    def extended(self, sizes: Ints, terms: list[str]) -> Catalogue:
        """With the labels beyond the known ones, which are numbered from the largest down."""
        known = len(self.numbers)
        rank = np.argsort(np.argsort(-sizes[known:], kind="stable"))
        numbers = self.numbers + (self.issued + 1 + rank).tolist()
        return Catalogue(numbers, self.terms + terms[known:], self.issued + len(rank), self.names)


def top_terms(labels: Ints, weights: csr_array, words: pl.Series) -> list[str]:
    """For each label, the words that are common inside it and rare outside."""
    sizes, overall = np.bincount(labels[labels >= 0]), weights.sum(0)
    totals, spellings, found = totals_by(labels, weights, len(sizes)), words.to_list(), []
    totals.sort_indices()
    for label, size in enumerate(sizes):
        span = slice(totals.indptr[label], totals.indptr[label + 1])
        terms, total = totals.indices[span], totals.data[span]
        inside, outside = total / size, (overall[terms] - total) / max(len(labels) - size, 1)
        score = inside * np.log((inside + 0.02) / (outside + 0.02))
        best = terms[np.argsort(-score, kind="stable")[:TOP_TERMS]]
        found.append(" ".join(spellings[term] for term in best))
    return found
