"""Chooses partners in a graph of scored pairs."""

import numpy as np

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.kernel import kernel


def greedy_matching(ends: Pairs, probability: Floats, size: int) -> Ints:
    """The likeliest edges that share no end; ties go to the earlier edge."""
    order = np.argsort(-probability, kind="stable")
    taken = np.zeros(len(order), bool)
    _take_free(ends.left[order], ends.right[order], np.zeros(size, bool), taken)
    return order[taken]


@kernel
def _take_free(left: Ints, right: Ints, used: Flags, taken: Flags) -> None:
    for edge in range(len(left)):
        if not (used[left[edge]] or used[right[edge]]):
            taken[edge] = used[left[edge]] = used[right[edge]] = True


def message(end: Ints, claims: Floats, tolerance: float = 0, slack: float = 1) -> Floats:
    """Belief propagation over matchings: the factor on each link's odds from its rivals.

    Link i claims the record `end[i]` with the odds `claims[i]`, and each further partner of a
    record multiplies the odds by `tolerance`. At 0 a record takes one partner at most, as in
    Williams and Lau (2014), and `slack` is its weight for taking none of these links.
    """
    rivals, size = np.empty(len(end)), int(end.max(initial=-1)) + 1
    if tolerance == 0:
        _sum_rivals(end, claims, np.full(size, float(slack)), rivals)
        return 1 / rivals
    _sum_rivals(end, np.log1p(tolerance * claims), np.zeros(size), rivals)
    factor: Floats = 1 / (np.exp(-rivals) - np.expm1(-rivals) / tolerance)
    return factor


@kernel
def _sum_rivals(end: Ints, claims: Floats, others: Floats, rivals: Floats) -> None:
    """For each link, `others` plus the other claims on its record; linear in the links.

    The strongest claim is kept apart, since subtracting it from a total would leave only rounding.
    """
    strongest = np.zeros(len(others))
    for link in range(len(end)):
        others[end[link]] += min(claims[link], strongest[end[link]])
        strongest[end[link]] = max(claims[link], strongest[end[link]])
    for link in range(len(end)):
        rivals[link] = others[end[link]] + (strongest[end[link]] - claims[link])
