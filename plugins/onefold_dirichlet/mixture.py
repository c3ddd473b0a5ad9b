"""The clusterer: a Dirichlet-process mixture of multinomials over each form's counts."""

from typing import Any

import numpy as np
import polars as pl
from pydantic import Field
from scipy.sparse import csr_array, diags_array

from onefold.plugin.data import Clusters, Features
from onefold.plugin.stages import StageOptions
from onefold.toolkit.arrays import Floats, Ints, expand
from onefold.toolkit.checks import require_array
from onefold.toolkit.documents import aligned, require_names, totals_by
from onefold.toolkit.placing import Adopter
from onefold_dirichlet.cluster_chain import ClusterChain

# The sampler runs on this many forms. Each of the rest then takes its likeliest cluster.
SAMPLE = 2000
FIRST_CLUSTERS = 32


class DirichletMixture(Adopter):
    """A Dirichlet-process mixture of multinomials, by Gibbs sampling."""

    needs = frozenset({"record counts"})

    class Options(StageOptions):
        sweeps: int = Field(30, ge=1, le=100_000, description="Gibbs sweeps.")
        concentration: float = Field(1, ge=1e-6, le=1e6, description="How readily a cluster opens.")
        prior: float = Field(0.2, ge=1e-4, le=1e3, description="A cluster's count per column.")
        length: float | None = Field(
            6, gt=0, description="A form counts as this many words at most; null for the paper's."
        )

    def __init__(self, seed: int = 0, **options: Any) -> None:
        super().__init__(seed, **options)
        self.columns = pl.Series("column", [], pl.String)
        self.counts: Floats = np.zeros((0, 0))
        self.members: Ints = np.zeros(0, np.int64)

    def validate(self) -> None:
        require_names(self.columns)
        require_array(self.members, np.int64, (None,), (1, 1 << 40))
        require_array(self.counts, np.float64, (len(self.members), len(self.columns)), (0, 1e15))

    def place(self, features: Features) -> Clusters:
        rows, columns = aligned(features, self.columns)
        filled = np.flatnonzero(rows.sum(1) > 0)
        rows = self._shortened(rows[filled])
        self.counts = np.pad(self.counts, ((0, 0), (0, len(columns) - len(self.columns))))
        self.columns = columns
        labels, confidence = np.full(len(features), -1), np.zeros(len(features))
        labels[filled[:SAMPLE]], confidence[filled[:SAMPLE]] = self._sampled(rows[:SAMPLE])
        labels[filled[SAMPLE:]], confidence[filled[SAMPLE:]] = self._climbed(rows[SAMPLE:])
        confidence[filled] *= self._typicality(rows, labels[filled])
        return Clusters(labels, confidence)

    def adopt(self, features: Features, labels: Ints) -> None:
        rows, self.columns = aligned(features, self.columns.clear())
        self.members = np.bincount(labels[labels >= 0])
        self.counts = totals_by(labels, self._shortened(rows), len(self.members)).toarray()

    def _shortened(self, rows: csr_array) -> csr_array:
        lengths = rows.sum(1, dtype=np.float64).clip(1e-9)
        return csr_array(
            diags_array(np.minimum(1, (self.options.length or np.inf) / lengths)) @ rows
        )

    def _typicality(self, rows: csr_array, labels: Ints) -> Floats:
        """One less half the distance from each unit row to its cluster's unit mean.

        The sampler's own chance assumes that the topics are right, and is nearly always 1. Where
        the topic chains disagree about a form, or its cluster mixes subjects, this is lower.
        """
        row = expand(np.diff(rows.indptr))[0]
        dots = np.bincount(row, rows.data * self.counts[labels[row], rows.indices], len(labels))
        lengths = np.sqrt(rows.power(2).sum(1)) * np.linalg.norm(self.counts, axis=1)[labels]
        typicality: Floats = 1 - np.sqrt((1 - dots / lengths).clip(0) / 2)
        return typicality

    def _sampled(self, rows: csr_array) -> tuple[Ints, Floats]:
        chain, random = self._chain(rows), np.random.default_rng(self.seed)
        chain.scatter(len(self.members) + random.integers(FIRST_CLUSTERS, size=rows.shape[0]))
        for _ in range(self.options.sweeps):
            chain.sweep(random.random(rows.shape[0]))
        for _ in range(3):
            chain.climb()
        return self._remembered(chain)

    def _climbed(self, rows: csr_array) -> tuple[Ints, Floats]:
        chain = self._chain(rows)
        chain.climb()
        return self._remembered(chain)

    def _chain(self, rows: csr_array) -> ClusterChain:
        options = self.options
        return ClusterChain(rows, self.counts, self.members, options.concentration, options.prior)

    def _remembered(self, chain: ClusterChain) -> tuple[Ints, Floats]:
        used = chain.members > 0
        self.counts, self.members = chain.counts[used].clip(0), chain.members[used]
        return (np.cumsum(used) - 1)[chain.labels], chain.chances
