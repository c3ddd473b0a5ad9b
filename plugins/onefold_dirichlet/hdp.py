"""The featurizer: each form becomes its counts of topics."""

from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import Field
from scipy.sparse import csr_array

from onefold.plugin.data import Feature, Features, Records
from onefold.plugin.stages import StageOptions
from onefold.toolkit.arrays import Ints, offsets_of
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.documents import Documents, renamed, require_names
from onefold.toolkit.placing import Learner
from onefold_dirichlet.topic_chain import Priors, TopicChain, Topics

# Topics are learned from this many forms at most. Records are in hash order, so it is a sample.
SAMPLE = 5000
# Sweeps that settle a form's words into the learned topics, and sweeps that are then averaged.
SETTLING, AVERAGED = 4, 8
# Keeps labels and short lists. The words of a long list come together, and would be one topic.
PROMINENT = 0.7
# Keeps the words of a page that are in its headings or are repeated.
SALIENT = 1.2
_MOST = 1 << 24


class TopicCounts(Learner):
    """Each form's words per topic, by a hierarchical Dirichlet process."""

    needs = frozenset({"terms"})
    gives = frozenset({"record features", "record counts"})

    class Options(StageOptions):
        text: Literal["prominent", "labels"] = Field(
            "prominent", description="labels reads attribute names alone, as the paper does."
        )
        chains: int = Field(6, ge=1, le=64, description="Independent samplers; the paper has 1.")
        sweeps: int = Field(100, ge=1, le=100_000, description="Gibbs sweeps of each chain.")
        alpha: float = Field(2, ge=1e-3, le=1e3, description="How freely a form mixes topics.")
        gamma: float = Field(1, ge=0.1, le=1e3, description="How readily a new topic opens.")
        eta: float = Field(0.15, ge=1e-4, le=1e3, description="A topic's pseudo-count per term.")

    # The topics of a model saved without this were learned from forms alone.
    reads_pages = False

    def __init__(self, seed: int = 0, **options: Any) -> None:
        super().__init__(seed, **options)
        self.reads_pages = True
        self.terms = pl.Series("term", [], pl.String)
        nothing = Topics(np.zeros((0, 0), np.int32), np.zeros(0, np.int64))
        self.chains = [nothing] * self.options.chains

    def validate(self) -> None:
        require_names(self.terms)
        require(len(self.chains) == self.options.chains, "a chain is missing")
        for topics in self.chains:
            require_array(topics.tables, np.int64, (None,), (1, _MOST))
            require_array(topics.words, np.int32, (len(self.terms), len(topics.tables)), (0, _MOST))
            require(topics.words.any(0).all(), "a topic is empty")

    def report(self) -> dict[str, Any]:
        return {"terms": len(self.terms), "topics": [len(each.tables) for each in self.chains]}

    def update(self, records: Records) -> None:
        """Sample these forms' topics given the known ones. A new term needs two forms."""
        counts, terms = self._counts(records)
        counts, known = counts[:SAMPLE], len(self.terms)
        holders = np.bincount(counts.indices, minlength=len(terms))
        kept = np.flatnonzero((holders > 1) | (np.arange(len(terms)) < known))
        counts, self.terms = counts[:, kept], terms[kept]
        for index, learned in enumerate(self.chains):
            words = np.pad(learned.words, ((0, len(kept) - known), (0, 0)))
            chain = self._chain(counts, Topics(words, learned.tables), index)
            chain.scatter()
            for _ in range(self.options.sweeps):
                chain.sweep()
            self.chains[index] = chain.topics()

    def describe(self, records: Records) -> Features:
        """Each form's mean count of each learned topic, shared out among the chains."""
        counts = self._counts(records)[0][:, : len(self.terms)]
        columns, blocks = [], []
        for index, learned in enumerate(self.chains):
            chain, topics = self._chain(counts, learned, index), len(learned.tables)
            blocks.append(np.zeros((len(records), topics), np.float32))
            for sweep in range(SETTLING + AVERAGED):
                chain.sweep()
                if sweep >= SETTLING:
                    blocks[-1] += chain.document_topics(topics)
            columns += [Feature(f"chain {index} topic {k}", measure="count") for k in range(topics)]
        return Features(tuple(columns), np.hstack(blocks) / (AVERAGED * len(blocks)))

    def _counts(self, records: Records) -> tuple[csr_array, pl.Series]:
        """Each form's words, over the known terms and then the others."""
        assert isinstance(records, Documents)
        if self.options.text == "labels":
            counts = records.mentions("labels")
        else:
            counts = records.prominence() >= PROMINENT
            if self.reads_pages:
                salience = records.salience()
                counts = counts.multiply(salience >= PROMINENT) + (salience >= SALIENT)
        return renamed(counts.astype(np.int32), records.terms, self.terms)

    def _chain(self, counts: csr_array, known: Topics, index: int) -> TopicChain:
        offsets: Ints = offsets_of(counts.data)[counts.indptr]
        priors = Priors(self.options.alpha, self.options.gamma, self.options.eta)
        random = np.random.default_rng([self.seed, index])
        return TopicChain(offsets, np.repeat(counts.indices, counts.data), known, priors, random)
