"""A Gibbs sampler for the hierarchical Dirichlet process.

It is the direct-assignment sampler of Teh, Jordan, Beal and Blei (2006): each word holds a topic,
and each topic a share of the corpus-wide stick.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints, expand
from onefold.toolkit.kernel import kernel

# How many topics one chain may hold beyond those that it was given.
ROOM = 128


class Priors(NamedTuple):
    """The concentration of a document and of the corpus, and a topic's pseudo-count per term."""

    alpha: float
    gamma: float
    eta: float


@dataclass(frozen=True)
class Topics(Stored):
    """`words[term, topic]` counts words, and `tables[topic]` the draws from the corpus's stick."""

    words: Ints
    tables: Ints


class TopicChain:
    """Document `d` is `terms[offsets[d]:offsets[d + 1]]`. `known` counts earlier documents.

    Topics live in slots, and a slot with no words is free.
    """

    def __init__(
        self, offsets: Ints, terms: Ints, known: Topics, priors: Priors, random: np.random.Generator
    ) -> None:
        self.offsets, self.terms = offsets.astype(np.int64), terms.astype(np.int32)
        self.priors, self.random = priors, random
        self.topic = np.full(len(terms), -1, np.int32)
        self.words = np.pad(known.words.astype(np.int32), ((0, 0), (0, ROOM)))
        self.sizes = self.words.sum(0, dtype=np.int64)
        self.known_tables = np.pad(known.tables.astype(np.int64), (0, ROOM))
        self.tables = self.known_tables.copy()

    def scatter(self, topics: int) -> None:
        """Start each document in a random topic. Spare topics die far sooner than new ones grow."""
        start = self.random.integers(topics, size=len(self.offsets) - 1)
        self.topic[:] = np.repeat(start, np.diff(self.offsets))
        np.add.at(self.words, (self.terms, self.topic), 1)
        self.sizes = self.words.sum(0, dtype=np.int64)
        np.add.at(self.tables, start[np.diff(self.offsets) > 0], 1)

    def sweep(self) -> None:
        """Draw the stick given the tables, then each word's topic, then the tables."""
        stick = self.random.standard_gamma(np.append(self.tables, self.priors.gamma))
        stick *= self.priors.alpha / stick.sum()
        self.tables = self.known_tables.copy()
        _sweep(
            self.offsets,
            self.terms,
            self.topic,
            self.words,
            self.sizes,
            self.tables,
            stick,
            self.priors.gamma,
            self.priors.eta,
            self.random,
        )

    def topics(self) -> Topics:
        used = np.flatnonzero(self.sizes)
        return Topics(self.words[:, used], self.tables[used])

    def document_topics(self) -> Floats:
        """Each document's words in each slot, up to the last slot in use."""
        documents, slots = len(self.offsets) - 1, len(np.trim_zeros(self.sizes, "b"))
        cells = expand(np.diff(self.offsets))[0] * slots + self.topic
        counts = np.bincount(cells, minlength=documents * slots)
        return counts.reshape(documents, slots).astype(np.float32)


@kernel
def _sweep(
    offsets: Ints,
    terms: Ints,
    topic: Ints,
    words: Ints,
    sizes: Ints,
    tables: Ints,
    stick: Floats,
    gamma: float,
    eta: float,
    random: np.random.Generator,
) -> None:
    """Draw every word's topic given all the others, at a cost of words times topics.

    `stick` holds each slot's share times alpha, and last the share of all unborn topics.
    """
    slots, smoothing = len(sizes), eta * len(words)
    inverse, held, running = np.zeros(slots), np.zeros(slots), np.zeros(slots)
    top = 0
    for k in range(slots):
        inverse[k] = 1 / (sizes[k] + smoothing)
        if sizes[k]:
            top = k + 1
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        for i in range(start, end):
            if topic[i] >= 0:
                held[topic[i]] += 1
        for i in range(start, end):
            term, k = terms[i], np.int64(topic[i])
            if k >= 0:
                held[k] -= 1
                words[term, k] -= 1
                sizes[k] -= 1
                inverse[k] = 1 / (sizes[k] + smoothing)
                if sizes[k] == 0:
                    stick[slots] += stick[k]
                    stick[k] = 0
            total = 0.0
            for k in range(top):
                total += (held[k] + stick[k]) * (words[term, k] + eta) * inverse[k]
                running[k] = total
            draw = random.random() * (total + stick[slots] / len(words))
            k = 0
            if draw >= total:
                while k < slots and sizes[k]:
                    k += 1
                if k < slots:
                    stick[k] = stick[slots] * (1 - random.random() ** (1 / gamma))
                    stick[slots] -= stick[k]
                    if k == top:
                        top += 1
                else:
                    k, draw = 0, random.random() * total
            if draw < total:
                for other in range(top - 1):
                    k += running[other] <= draw
            topic[i] = k
            held[k] += 1
            words[term, k] += 1
            sizes[k] += 1
            inverse[k] = 1 / (sizes[k] + smoothing)
        # A topic's words take their seats in turn, and each may open a table.
        for i in range(start, end):
            k = topic[i]
            held[k] -= 1
            tables[k] += held[k] == 0 or random.random() * (held[k] + stick[k]) < stick[k]
