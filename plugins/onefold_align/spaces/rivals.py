"""Each pair's probability, given that an object has one partner at most and may have none.

Belief propagation over partial matchings, after Williams and Lau (2014), with the number of
partnered objects estimated along the way. Each round costs O(pairs).
"""

import numpy as np

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.matching import message

_ROUNDS = 100
_USUAL_OVERLAP, _LEAN = 0.95, 0.2
# Products of two such ratios still fit in a float64.
_LARGEST_LOG_RATIO = 150.0


def weigh_rivals(
    pairs: Pairs, log_ratios: Floats, sizes: tuple[int, int], elsewhere: float = 0.0
) -> tuple[Floats, float]:
    """The pairs' probabilities, and the expected number of partners among all pairs.

    `elsewhere` is the mean likelihood ratio of the pairs that are not listed, which compete too.
    """
    ratios = np.exp(np.clip(log_ratios, -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))
    left, right = pairs.left, pairs.right - np.int32(sizes[0])
    partners, free_right = 0.9 * min(sizes), 0.1 * sizes[1]
    to_left: Floats = np.ones(len(ratios))
    for _ in range(_ROUNDS):
        odds = prior_odds(partners, sizes)
        background, claims = odds * elsewhere, odds * ratios
        to_right, free_left = _pass(left, claims * to_left, sizes[0], 1 + background * free_right)
        to_left, free_right = _pass(right, claims * to_right, sizes[1], 1 + background * free_left)
        partners = float(np.clip(sizes[1] - free_right, 0, min(sizes)))
    pair_odds = odds * ratios * to_left * to_right
    return pair_odds / (1 + pair_odds), partners


def prior_odds(partners: float, sizes: tuple[int, int]) -> float:
    """The odds of one more pair, were any number of pairs as likely as any other.

    Weak evidence cannot tell a missing partner from one that is hard to find, and a small bias
    would then drive the estimate to none. So it leans towards most objects having one.
    """
    pairs = (1 - _LEAN) * partners + _LEAN * _USUAL_OVERLAP * min(sizes)
    return (pairs + 1) / ((sizes[0] - pairs + 1) * (sizes[1] - pairs + 1))


def _pass(objects: Ints, claims: Floats, size: int, slack: float) -> tuple[Floats, float]:
    """One side's messages to its pairs, and how many of its objects should have no partner."""
    free = 1 / (slack + np.bincount(objects, claims, size))
    return message(objects, claims, slack=slack), float(free.sum())
