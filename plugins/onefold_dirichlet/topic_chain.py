"""A Gibbs sampler for the hierarchical Dirichlet process.

It is the direct-assignment sampler of Teh, Jordan, Beal and Blei (2006): each word holds a topic,
and each topic a share of the corpus-wide stick.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints, expand
from onefold.toolkit.kernel import kernel

# How many topics one chain may hold beyond those that it was given.
ROOM = 100
FIRST_TOPICS = 32
_FEW = 6
_UNIT = 2.0**-32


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
        self.priors, self.random = Priors(*map(float, priors)), random
        self.document = expand(np.diff(offsets))[0]
        self.topic = np.full(len(terms), -1, np.int32)
        self.words = np.pad(known.words.astype(np.int32), ((0, 0), (0, ROOM)))
        self._index_words()
        self.known_tables = np.pad(known.tables.astype(np.int64), (0, ROOM))
        self.tables = self.known_tables.copy()

    def scatter(self) -> None:
        """Start each document in a random new topic: spare topics die sooner than new ones grow.

        Without this, the first sweep seats the words one by one.
        """
        lengths, first = np.diff(self.offsets), np.count_nonzero(self.known_tables)
        start = first + self.random.integers(FIRST_TOPICS, size=len(lengths))
        self.topic[:] = np.repeat(start, lengths)
        np.add.at(self.words, (self.terms, self.topic), 1)
        np.add.at(self.tables, start[lengths > 0], 1)
        self._index_words()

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
            self.lists,
            self.priors.gamma,
            self.priors.eta,
            self.random.bit_generator.random_raw(len(self.terms)).view(np.uint32).reshape(2, -1),
        )

    def topics(self) -> Topics:
        used = np.flatnonzero(self.sizes)
        return Topics(self.words[:, used], self.tables[used])

    def document_topics(self, slots: int) -> Ints:
        """Each document's words in each of the first slots."""
        shape = (len(self.offsets) - 1, slots + 1)
        cells = self.document * shape[1] + np.minimum(self.topic, slots)
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)[:, :slots]

    def _index_words(self) -> None:
        self.sizes = self.words.sum(0, dtype=np.int64)
        holding = np.count_nonzero(self.words, axis=1)
        holders_first = np.argsort(self.words == 0, axis=1, kind="stable")
        self.lists = np.column_stack([holders_first, holding]).astype(np.uint32)


@kernel
def _sweep(
    offsets: Ints,
    terms: Ints,
    topic: Ints,
    words: Ints,
    sizes: Ints,
    tables: Ints,
    stick: Floats,
    lists: Ints,
    gamma: float,
    eta: float,
    draws: Ints,
) -> None:
    """Draw every word's topic given all the others, and then each document's tables.

    `stick` holds each slot's share times alpha, and last the share of all unborn topics.
    Topic k weighs pull[k] * (words[term, k] + eta), where pull[k] is the document's words in it
    plus its share, over its smoothed size. The eta part is a running sum, so the total costs only
    as much as the topics that hold the term; and most words stay put, which changes nothing.
    `lists[term]` is all the slots, those topics first, and then their number.
    `draws` holds two random 32-bit numbers for each word.
    """
    slots, smoothing, per_term = len(sizes), eta * len(words), 1 / max(len(words), 1)
    held, pull, top = np.zeros(slots, np.int32), np.zeros(slots), 0
    inverse = np.zeros(slots)
    for slot in range(slots):
        inverse[slot] = 1 / (sizes[slot] + smoothing)
        if sizes[slot]:
            top = slot + 1

    def move(term: Any, k: Any, change: int) -> float:
        """Add a word to a topic or take one away, and return the change in the topic's pull."""
        words[term, k] += change
        if words[term, k] == (change > 0):
            lists[term, slots] += change
            place, edge = 0, lists[term, slots] - (change > 0)
            while lists[term, place] != k:
                place += 1
            lists[term, place], lists[term, edge] = lists[term, edge], k
        held[k] += change
        sizes[k] += change
        if sizes[k] == 0:
            stick[slots], stick[k] = stick[slots] + stick[k], 0
        inverse[k] = 1 / (sizes[k] + smoothing)
        before, pull[k] = pull[k], (held[k] + stick[k]) * inverse[k]
        return float(pull[k] - before)

    def weight(term: Any, place: int) -> float:
        return float(pull[lists[term, place]] * words[term, lists[term, place]])

    for document in range(len(offsets) - 1):
        # Unsigned numbers spare each look-up the test for a negative index.
        start, end = np.uint64(offsets[document]), np.uint64(offsets[document + 1])
        for i in range(start, end):
            held[topic[i]] += topic[i] >= 0
        pulls = 0.0
        for slot in range(top):
            pull[slot] = (held[slot] + stick[slot]) * inverse[slot]
            pulls += pull[slot]
        for i in range(start, end):
            term, old = np.uint32(terms[i]), np.uint32(topic[i])
            # Reading a few zeros is quicker than a loop whose length cannot be predicted.
            moving = eta * pulls + stick[slots] * per_term
            for place in range(_FEW):
                moving += weight(term, place)
            for place in range(_FEW, lists[term, slots]):
                moving += weight(term, place)
            staying, size = 0.0, 1.0
            if topic[i] >= 0:
                moving -= pull[old] * (words[term, old] + eta)
                if sizes[old] == 1:
                    moving += stick[old] * per_term
                else:
                    staying = (held[old] - 1 + stick[old]) * (words[term, old] - 1 + eta)
                    size = sizes[old] - 1 + smoothing
            draw = draws[0, i] * _UNIT * (staying + moving * size) - staying
            if draw < 0:
                continue
            if topic[i] >= 0:
                pulls += move(term, old, -1)
            draw, new = draw / size, np.uint32(0)
            while new < top:
                draw -= (new != old) * pull[new] * (words[term, new] + eta)
                if draw < 0:
                    break
                new = np.uint32(new + 1)
            if new == top:
                # What is left of the draw is uniform over the unborn topics' weight.
                uniform = draw / (stick[slots] * per_term)
                new = np.uint32(_open_topic(sizes, stick, uniform ** (1 / gamma)))
                if new == top:
                    top += 1
            topic[i] = new
            pulls += move(term, new, 1)
        # A topic's words take their seats in turn, and each may open a table.
        for i in range(start, end):
            k = np.uint32(topic[i])
            held[k] -= 1
            tables[k] += draws[1, i] * _UNIT * (held[k] + stick[k]) <= stick[k]


@kernel
def _open_topic(sizes: Ints, stick: Floats, unbroken: float) -> int:
    """Break a new topic's share off the stick. With no free slot, the smallest topic stands in."""
    smallest, unbroken = 0, unbroken if 0 < unbroken < 1 else 0.5
    for slot in range(len(sizes)):
        if sizes[slot] == 0:
            stick[slot] = stick[-1] * (1 - unbroken)
            stick[-1] *= unbroken
            return slot
        if sizes[slot] < sizes[smallest]:
            smallest = slot
    return smallest
