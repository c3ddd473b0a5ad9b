"""Probabilities of pairs whose ends take one partner at most, for a model that is learning."""

import numpy as np

from onefold.plugin.data import Pairs, ScoredPairs
from onefold.toolkit.arrays import Floats
from onefold_auto.competition import compete

# However complete the matching seems, this share of each side is taken to have no partner.
_LEAST_UNMATCHED = 0.1
# Higher odds would outweigh the cost of a second partner.
_HIGHEST_ODDS = 1e7


def prior_odds(matched: float, lefts: int, rights: int) -> float:
    """The odds that two given records are partners, if both are otherwise free."""
    free = (max(size - matched, _LEAST_UNMATCHED * size) for size in (lefts, rights))
    return (matched + 1) / float(np.prod(list(free)))


def one_to_one(pairs: Pairs, odds: Floats) -> Floats:
    highest = np.full(pairs.left.max(initial=0) + 1, _HIGHEST_ODDS)
    np.maximum.at(highest, pairs.left, odds)
    odds = odds * (_HIGHEST_ODDS / highest[pairs.left])
    return compete(ScoredPairs(pairs, odds / (1 + odds)), "one-to-one")
