"""Both samplers visit each partition of a tiny problem as often as its exact posterior says."""

from collections import Counter
from itertools import product
from math import factorial, prod

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import poch

from onefold_dirichlet.cluster_chain import ClusterChain
from onefold_dirichlet.topic_chain import ROOM, Priors, TopicChain, Topics

SWEEPS = 25_000


def canonical(labels):
    seen = {}
    return tuple(seen.setdefault(label, len(seen)) for label in labels)


def partitions(size):
    return {canonical(labels) for labels in product(range(size), repeat=size)}


def restaurant(partition, concentration):
    """The chance of a partition under the Chinese restaurant process."""
    seatings = prod(concentration * factorial(n - 1) for n in Counter(partition).values())
    return seatings / poch(concentration, len(partition))


def evidence(partition, counts, prior):
    """The chance of the counts when each group draws from its own Dirichlet multinomial."""
    totals = [counts[np.array(partition) == group].sum(0) for group in set(partition)]
    return prod(poch(prior, n).prod() / poch(prior * len(n), n.sum()) for n in totals)


def distance(visits, exact):
    total = sum(exact.values())
    return sum(abs(visits[key] / visits.total() - exact[key] / total) for key in exact) / 2


def franchise(documents, priors, vocabulary):
    """Sum over every seating of each document, and every way to share dishes among the tables."""
    exact, counts = Counter(), np.eye(vocabulary)[np.concatenate(documents)]
    for seatings in product(*(partitions(len(document)) for document in documents)):
        table = canonical((d, t) for d, seating in enumerate(seatings) for t in seating)
        seated = prod(restaurant(seating, priors.alpha) for seating in seatings)
        for dishes in partitions(max(table) + 1):
            exact[canonical(dishes[t] for t in table)] += seated * restaurant(dishes, priors.gamma)
    return {key: chance * evidence(key, counts, priors.eta) for key, chance in exact.items()}


def topic_chain(documents, priors, vocabulary):
    offsets = np.cumsum([0, *map(len, documents)])
    nothing = Topics(np.zeros((vocabulary, 0)), np.zeros(0))
    return TopicChain(offsets, np.concatenate(documents), nothing, priors, np.random.default_rng(0))


@pytest.mark.parametrize("priors", [Priors(2, 1, 0.15), Priors(0.7, 3, 0.6)])
def test_hierarchical_dirichlet_process(priors):
    documents, visits = [[0, 0, 1], [1, 2]], Counter()
    chain = topic_chain(documents, priors, 3)
    for _ in range(SWEEPS):
        chain.sweep()
        visits[canonical(chain.topic.tolist())] += 1
    assert distance(visits, franchise(documents, priors, 3)) < 0.025
    # The test can tell: a slightly wrong model is much further off.
    assert (
        distance(visits, franchise(documents, priors._replace(gamma=priors.gamma * 1.5), 3)) > 0.04
    )


@pytest.mark.parametrize(("concentration", "prior"), [(1, 0.2), (0.4, 1.5)])
def test_dirichlet_process_mixture(concentration, prior):
    counts = np.array([[2, 0, 0], [1.5, 0.5, 0], [0, 2, 1], [0, 0, 3], [1, 1, 1]])
    chain = ClusterChain(csr_array(counts), np.zeros((0, 3)), np.zeros(0), concentration, prior)
    visits = Counter()
    for draws in np.random.default_rng(0).random((SWEEPS, len(counts))):
        chain.sweep(draws)
        visits[canonical(chain.labels.tolist())] += 1
    exact = {
        key: restaurant(key, concentration) * evidence(key, counts, prior) for key in partitions(5)
    }
    assert distance(visits, exact) < 0.025


@pytest.mark.parametrize("gamma", [1, 1000])
def test_counts_stay_true_to_the_words_even_with_every_slot_taken(gamma):
    documents = np.random.default_rng(0).integers(20, size=(100, 8))
    chain = topic_chain(documents, Priors(50, gamma, 0.5), 20)
    chain.scatter()
    for _ in range(30):
        chain.sweep()
    words = np.zeros_like(chain.words)
    np.add.at(words, (documents.ravel(), chain.topic), 1)
    assert (words == chain.words).all() and (words.sum(0) == chain.sizes).all()
    for row, listed in zip(words, chain.lists, strict=True):
        assert sorted(listed[: listed[-1]]) == np.flatnonzero(row).tolist()
    assert ((chain.tables > 0) == (chain.sizes > 0)).all()
    assert gamma == 1 or np.count_nonzero(chain.sizes) > 0.9 * ROOM
