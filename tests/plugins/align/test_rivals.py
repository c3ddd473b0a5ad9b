from itertools import product

import numpy as np
import pytest

from onefold.plugin.data import Pairs
from onefold_align.spaces.rivals import prior_odds, weigh_rivals


def enumerated(pairs, weights):
    """Each pair's share of the weight of all the matchings."""
    shares, total = np.zeros(len(pairs)), 0.0
    for taken in map(np.array, product([False, True], repeat=len(pairs))):
        ends = [*pairs.left[taken], *pairs.right[taken]]
        if len(set(ends)) == len(ends):
            shares += taken * weights[taken].prod()
            total += weights[taken].prod()
    return shares / total


@pytest.mark.parametrize("seed", range(5))
def test_is_exact_where_the_pairs_form_a_tree(seed):
    pairs = Pairs.of([0, 0, 1, 1, 2, 2, 3], [4, 5, 5, 6, 6, 7, 6])
    log_ratios = np.random.default_rng(seed).normal(0, 3, len(pairs))
    chances, partners = weigh_rivals(pairs, log_ratios, (4, 4))
    exact = enumerated(pairs, np.exp(log_ratios) * prior_odds(partners, (4, 4)))
    np.testing.assert_allclose(chances, exact, atol=1e-6)
    assert partners == pytest.approx(exact.sum())


def test_huge_ratios_keep_their_order():
    chances, _ = weigh_rivals(Pairs.of([0, 0, 1], [2, 3, 3]), np.array([90.0, 100, 60]), (2, 2))
    np.testing.assert_allclose(chances, [1, 0, 1], atol=1e-9)


def test_pairs_that_are_not_listed_compete_too():
    pairs = Pairs.of(np.arange(1000), np.arange(1000, 2000))
    chances, _ = weigh_rivals(pairs, np.zeros(1000), (1000, 1000), elsewhere=1.0)
    np.testing.assert_allclose(chances, 0.001, rtol=0.15)
