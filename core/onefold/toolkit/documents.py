"""Records that are bags of terms, and features with a column for each term."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array

from onefold.plugin.data import Feature, Features, Records
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.boilerplate import is_boilerplate
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.idf import idf
from onefold.toolkit.points import unit_rows

# What a mention counts for in each part of a form.
PARTS = {"labels": 1.0, "options": 1.0, "controls": 0.25, "context": 0.25}
# And in each part of the page around it. "headings" are its title, description and keywords.
PAGE_PARTS = {"headings": 2.0, "page": 1.0, "address": 1.0}
# What a word such as "email" or "search" counts for.
BOILERPLATE = 0.35
# A form with this many telling words halves the weight of the page around it.
RICH_FORM = 20
DENSE_COLUMNS = 256


@dataclass(frozen=True)
class SparseRows(Stored):
    """A compressed sparse matrix that can be stored."""

    offsets: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: csr_array) -> Self:
        matrix = matrix.sorted_indices()
        offsets, columns = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
        return cls(offsets, columns, matrix.data.astype(np.float32))

    def matrix(self, width: int) -> csr_array:
        shape = (len(self.offsets) - 1, width)
        return csr_array((self.values, self.columns, self.offsets), shape)

    def check(self, height: int, width: int) -> None:
        require_array(self.values, np.float32, (None,))
        require_array(self.columns, np.int32, (len(self.values),), (0, width - 1))
        require_array(self.offsets, np.int32, (height + 1,))
        ends = self.offsets[0] == 0 and self.offsets[-1] == len(self.values)
        require(ends and (self.offsets[:-1] <= self.offsets[1:]).all(), "rows are out of order")


@dataclass(frozen=True, kw_only=True)
class Documents(Records):
    """`parts[part]` holds each record's mentions of each of the sorted `terms`.

    A mention counts 1, but in "options" and "context" it counts less the longer its list or
    passage is. `summaries` are each record's title, labels and first words, as written.
    """

    terms: pl.Series
    parts: dict[str, SparseRows]
    summaries: pl.Series = field(default_factory=lambda: pl.Series([], dtype=pl.String))

    def mentions(self, part: str) -> csr_array:
        return self.parts[part].matrix(len(self.terms))

    def prominence(self) -> csr_array:
        """How much each term stands out in each record: 1 for a label, and slowly more."""
        total = csr_array((self.size, len(self.terms)), dtype=np.float32)
        for part, weight in PARTS.items():
            total += weight * self.mentions(part)
        total.data = np.where(total.data < 1, np.sqrt(total.data), 1 + np.log(total.data) / 2)
        return total

    def salience(self) -> csr_array:
        """How much each term tells of each record's subject: its prominence in the form, plus
        its weight on the page, which counts for more the less the form says."""
        telling = diags_array(np.where(is_boilerplate(self.terms), BOILERPLATE, 1).astype("f4"))
        form, page = (
            self.prominence() @ telling,
            csr_array((self.size, len(self.terms)), dtype="f4"),
        )
        for part in sorted(PAGE_PARTS.keys() & self.parts.keys()):
            mentions = self.mentions(part).copy()
            mentions.data = PAGE_PARTS[part] * (1 + np.log(mentions.data))
            page += mentions
        share = 1 / (1 + form.power(2).sum(1) / RICH_FORM)
        return csr_array(form + diags_array(share) @ page @ telling)


@dataclass(frozen=True)
class TermFeatures(Features):
    """`rows` has a column for each of `terms`. `values` repeats the weightiest few, densely."""

    terms: pl.Series
    rows: SparseRows

    @classmethod
    def of(cls, terms: pl.Series, weights: csr_array) -> Self:
        top = np.argsort(-weights.sum(0), kind="stable")[:DENSE_COLUMNS]
        columns = tuple(Feature(term, measure="count") for term in terms[top])
        return cls(columns, weights[:, top].toarray(), terms, SparseRows.of(weights))


def aligned(features: Features, known: pl.Series) -> tuple[csr_array, pl.Series]:
    """Any record features with their columns placed by name: the known names, then the rest."""
    if isinstance(features, TermFeatures):
        names, rows = features.terms, features.rows.matrix(len(features.terms))
    else:
        names = pl.Series([column.name for column in features.columns], dtype=pl.String)
        rows = csr_array(np.nan_to_num(features.values))
    return renamed(rows, names, known)


def renamed(rows: csr_array, names: pl.Series, known: pl.Series) -> tuple[csr_array, pl.Series]:
    """The rows over the known names and then their own. Columns of one name add up."""
    every = pl.concat([known, names.alias(known.name)]).unique(maintain_order=True)
    places = names.replace_strict(every, np.arange(len(every), dtype=np.int32)).to_numpy()
    shape = (rows.shape[0], len(every))
    moved = csr_array((rows.data, places[rows.indices], rows.indptr), shape, copy=True)
    moved.sum_duplicates()
    return moved, every


def tf_idf(rows: csr_array) -> csr_array:
    """Unit rows, in which a term counts for more the fewer rows hold it."""
    holders = np.bincount(rows.indices, minlength=rows.shape[1])
    rarity = idf(holders.clip(1), rows.shape[0] + 1).astype(rows.dtype)
    return csr_array(unit_rows(rows @ diags_array(rarity)))


def totals_by(labels: Ints, rows: csr_array, count: int) -> csr_array:
    """The sum of each label's rows. A negative label is left out."""
    labelled = np.flatnonzero(labels >= 0)
    ones = np.ones(len(labelled), rows.dtype)
    return csr_array((ones, (labels[labelled], labelled)), (count, len(labels))) @ rows


def require_names(names: pl.Series) -> None:
    """For `validate`: a series of distinct texts."""
    text = isinstance(names, pl.Series) and names.dtype == pl.String and not names.has_nulls()
    require(text and names.is_unique().all(), "its terms are not distinct texts")
