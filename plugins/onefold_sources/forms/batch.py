"""Sources as sparse rows of terms: made a shard at a time, and then joined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Hashes, Ints, expand, mix
from onefold.toolkit.dictionary import dictionary
from onefold.toolkit.documents import PAGE_PARTS, PARTS, Documents, SparseRows
from onefold_sources.forms import limits
from onefold_sources.forms.source import Source
from onefold_sources.forms.terms import terms_of

# The words of a list this short count in full. Fifty states say no more than one label does.
_SHORT_LIST = 4
_PARTS = (*PARTS, *PAGE_PARTS)
_LISTS = ("options", "context")
# Weights are multiples of this, so that their sums do not depend on their order.
_STEP = 2.0**-14


@dataclass(frozen=True)
class Batch(Stored):
    """A document for each source. `spellings` counts the words that gave each term."""

    documents: Documents
    spellings: pl.DataFrame

    @classmethod
    def of(cls, sources: Sequence[Source]) -> Self:
        said = _phrases(sources)
        distinct, phrase = dictionary(said["text"])
        words = terms_of(distinct)
        terms, term = dictionary(words["term"])
        cells = (words["phrase"].to_numpy(), term)
        counts = csr_array((np.ones(len(words), np.float32), cells), (len(distinct), len(terms)))
        listed, parts = _discounted(counts), {}
        for number, part in enumerate(_PARTS):
            chosen = said["part"].to_numpy() == number
            cells = (said["source"].to_numpy()[chosen], phrase[chosen])
            holds = csr_array((np.ones(chosen.sum()), cells), (len(sources), len(distinct)))
            parts[part] = SparseRows.of(holds @ (listed if part in _LISTS else counts))
        uses = np.bincount(phrase, minlength=len(distinct))[words["phrase"].to_numpy()]
        summaries = pl.Series([source.summary for source in sources], dtype=pl.String)
        documents = Documents(len(sources), terms=terms, parts=parts, summaries=summaries)
        return cls(documents, _summed(words.with_columns(uses=uses)))

    @classmethod
    def joined(cls, batches: Sequence[Batch]) -> Self:
        documents = [batch.documents for batch in batches]
        terms, codes = dictionary(pl.concat([each.terms for each in documents]))
        places = np.split(codes, np.cumsum([len(each.terms) for each in documents])[:-1])
        parts = {
            part: _stacked([each.parts[part] for each in documents], places, len(terms))
            for part in _PARTS
        }
        spellings = _summed(pl.concat([batch.spellings for batch in batches]))
        summaries = pl.concat([each.summaries for each in documents])
        joined = Documents(len(summaries), terms=terms, parts=parts, summaries=summaries)
        return cls(joined, spellings)

    def records(self) -> tuple[Documents, Ints]:
        """The distinct documents, ordered by content, and each source's (-1 if it is bare)."""
        documents = self.documents
        # Sources with the same terms share one record, which takes the first one's wording.
        filled = documents.summaries.arg_sort().to_numpy()
        filled = filled[self.lengths()[filled] > 0]
        _, first, inverse = np.unique(_hashes(documents)[filled], True, True)
        record = np.full(len(documents), -1)
        record[filled] = inverse
        parts = {part: SparseRows.of(documents.mentions(part)[filled[first]]) for part in _PARTS}
        summaries = documents.summaries.gather(filled[first])
        return replace(documents, size=len(first), parts=parts, summaries=summaries), record

    def lengths(self) -> Ints:
        """How many terms each source has, counted once in each part."""
        lengths: Ints = np.sum([np.diff(rows.offsets) for rows in self.documents.parts.values()], 0)
        return lengths

    def words(self) -> pl.Series:
        """The commonest spelling of each term."""
        ranked = self.spellings.sort("term", "uses", "word", descending=[False, True, False])
        return ranked.unique("term", keep="first", maintain_order=True)["word"]


def _phrases(sources: Sequence[Source]) -> pl.DataFrame:
    lists = [getattr(source, part) for source in sources for part in _PARTS]
    owner = expand(np.array([len(texts) for texts in lists], np.int64))[0]
    texts = pl.Series([text for texts in lists for text in texts], dtype=pl.String)
    said = pl.DataFrame(
        {"source": owner // len(_PARTS), "part": owner % len(_PARTS), "text": texts}
    )
    length = pl.col("text").str.len_chars().cast(pl.Int64)
    room = limits.TEXT_READ - (length.cum_sum() - length).over("source", "part")
    return said.with_columns(pl.col("text").str.head(room.clip(0)))


def _discounted(counts: csr_array) -> csr_array:
    sizes = np.diff(counts.indptr)
    weights = np.minimum(1, _SHORT_LIST / np.repeat(sizes, sizes)) ** 1.5
    steps = np.ceil(weights / _STEP) * _STEP
    return csr_array((steps, counts.indices, counts.indptr), counts.shape)


def _stacked(shards: Sequence[SparseRows], places: Sequence[Ints], width: int) -> SparseRows:
    moved = (
        SparseRows(rows.offsets, place[rows.columns], rows.values).matrix(width)
        for rows, place in zip(shards, places, strict=True)
    )
    return SparseRows.of(vstack(list(moved), "csr"))


def _summed(spellings: pl.DataFrame) -> pl.DataFrame:
    return spellings.group_by("term", "word").agg(pl.col("uses").sum())


def _hashes(documents: Documents) -> Hashes:
    hashes = np.zeros(len(documents), np.uint64)
    for rows in documents.parts.values():
        entries = mix(np.ones(len(rows.columns), np.uint64), rows.columns)
        sums = np.cumsum(np.append(np.uint64(0), mix(entries, rows.values.view(np.uint32))))
        hashes = mix(hashes, np.diff(sums[rows.offsets]))
    return hashes
