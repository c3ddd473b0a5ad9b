"""The featurizer: each form becomes its counts of topics."""

from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import Field
from scipy.sparse import csr_array

from onefold.plugin.data import Feature, Features, Records
from onefold.plugin.stages import Featurizer, StageOptions
from onefold.toolkit.arrays import Floats, Ints, offsets_of
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.documents import Documents, renamed, require_names
from onefold_dirichlet.topic_chain import Priors, TopicChain, Topics

# Topics are learned from this many forms at most. Records are in hash order, so it is a sample.
SAMPLE = 5000
# Sweeps that settle a form's words into the learned topics, and sweeps that are then averaged.
SETTLING, AVERAGED = 10, 10
# Keeps labels and short lists. The words of a long list come together, and would be one topic.
PROMINENT = 0.7
_MOST = 1 << 24


class TopicCounts(Featurizer):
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

    terms: pl.Series
    chains: list[Topics]

    def validate(self) -> None:
        require_names(self.terms)
        require(len(self.chains) == self.options.chains, "a chain is missing")
        for topics in self.chains:
            require_array(topics.tables, np.int64, (None,), (1, _MOST))
            require_array(topics.words, np.int32, (len(self.terms), len(topics.tables)), (0, _MOST))
            require(topics.words.any(0).all(), "a topic is empty")

    def report(self) -> dict[str, Any]:
        return {"terms": len(self.terms), "topics": [len(each.tables) for each in self.chains]}

    def fit(self, records: Records) -> None:
        counts, terms = self._counts(records)
        counts = counts[:SAMPLE]
        shared = np.flatnonzero(np.bincount(counts.indices) > 1)
        self.terms, self.chains = terms[shared], []
        nothing = Topics(np.zeros((len(shared), 0), np.int32), np.zeros(0, np.int64))
        for index in range(self.options.chains):
            chain = self._chain(counts[:, shared], nothing, index)
            chain.scatter(np.ones(counts.shape[0], bool))
            for _ in range(self.options.sweeps):
                chain.sweep()
            self.chains.append(chain.topics())

    def describe(self, records: Records) -> Features:
        """Sample the forms' topics given the learned ones. Unseen words may open new topics."""
        counts, terms = renamed(*self._counts(records), self.terms)
        holders = np.bincount(counts.indices, minlength=len(terms))
        holders[: len(self.terms)] = 2
        shared = np.flatnonzero(holders > 1)
        counts, terms = counts[:, shared], terms[shared]
        novel = counts[:, len(self.terms) :].sum(1) > 0
        names, blocks = [], []
        for index, learned in enumerate(self.chains):
            words = np.pad(learned.words, ((0, len(terms) - len(self.terms)), (0, 0)))
            chain = self._chain(counts, Topics(words, learned.tables), index)
            chain.scatter(novel)
            blocks.append(_mean_counts(chain) / len(self.chains))
            # A new topic is named by its leading term, which a later run can find again.
            opened = chain.words[:, len(learned.tables) : blocks[-1].shape[1]]
            topics = [*range(len(learned.tables)), *(terms[int(t.argmax())] for t in opened.T)]
            names += [f"chain {index} topic {topic}" for topic in topics]
        return Features(tuple(Feature(name, measure="count") for name in names), np.hstack(blocks))

    def _counts(self, records: Records) -> tuple[csr_array, pl.Series]:
        assert isinstance(records, Documents)
        if self.options.text == "labels":
            return records.mentions("labels").astype(np.int32), records.terms
        return (records.prominence() >= PROMINENT).astype(np.int32), records.terms

    def _chain(self, counts: csr_array, known: Topics, index: int) -> TopicChain:
        offsets: Ints = offsets_of(counts.data)[counts.indptr]
        priors = Priors(self.options.alpha, self.options.gamma, self.options.eta)
        random = np.random.default_rng([self.seed, index])
        return TopicChain(offsets, np.repeat(counts.indices, counts.data), known, priors, random)


def _mean_counts(chain: TopicChain) -> Floats:
    for _ in range(SETTLING):
        chain.sweep()
    total = chain.document_topics() * 0
    for _ in range(AVERAGED):
        chain.sweep()
        counts = chain.document_topics()
        if counts.shape[1] > total.shape[1]:
            counts, total = total, counts
        total[:, : counts.shape[1]] += counts
    return total[:, : len(np.trim_zeros(chain.sizes, "b"))] / np.float32(AVERAGED)
