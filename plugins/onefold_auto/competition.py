"""Candidates for one record compete, as far as its side turns out to take one partner only."""

import numpy as np

from onefold.plugin.data import Cardinality, ScoredPairs, Training, single_partners
from onefold.toolkit.arrays import Floats, Ints, logit, sigmoid
from onefold.toolkit.matching import message

_FORBIDDEN = 1e-9
_ROUNDS = 6
# A second candidate is as good as the first from these probabilities up. The looser one finds
# seconds that a longer wording makes less sure, and counts only where one side has more.
_SURE, _LOOSE = (1 - 1e-6, 0.98), 0.4


def compete(scored: ScoredPairs, cardinality: Cardinality) -> Floats:
    """Each link's probability given all the others, by belief propagation."""
    ends = (scored.pairs.left, scored.pairs.right)
    if cardinality == "auto":
        tolerances = _tolerances(ends, scored.probability)
    else:
        tolerances = [_FORBIDDEN if one else 1.0 for one in single_partners(cardinality)[::-1]]
    odds = np.exp(logit(scored.probability))
    messages: list[Floats] = [np.ones(len(odds)), np.ones(len(odds))]
    for _ in range(_ROUNDS):
        for side in (0, 1):
            messages[side] = message(ends[side], odds * messages[1 - side], tolerances[side])
    return sigmoid(np.log(odds * messages[0] * messages[1]))


def contested(training: Training, probability: Floats) -> Floats:
    """The training pairs' probabilities after the competition that a link will hold."""
    if training.records.split is None:
        return probability
    live, final = probability > 1e-3, probability.copy()
    final[live] = compete(ScoredPairs(training.pairs[live], final[live]), training.cardinality)
    return final


def _tolerances(ends: tuple[Ints, Ints], probability: Floats) -> list[float]:
    """How readily each side's records take a second partner.

    Near misses give both sides strong seconds alike, and duplicates give them to one side. So only
    the excess counts in full, and what the sides have in common counts once it is widespread.
    """
    seconds = [[_share_with_seconds(end, probability, at) for end in ends] for at in _SURE]
    shares, looser = np.array(seconds)
    excess = np.maximum(2 * (shares - shares.min()), _LOOSE * (looser - looser.min()))
    certain = [end[probability == 1] for end in ends]
    # Labelled links show for a fact how often a partner is shared.
    floors = [1 - len(np.unique(end)) / len(end) if len(end) else 0 for end in certain]
    return [
        float(np.clip(more + (2 * share) ** 3, max(floor, _FORBIDDEN), 1))
        for more, share, floor in zip(excess, shares, floors, strict=True)
    ]


def _share_with_seconds(end: Ints, probability: Floats, sure: float) -> float:
    """Of the better linked half of the records, how many have a second candidate as good."""
    best = np.zeros(end.max(initial=0) + 1)
    np.maximum.at(best, end, probability)
    linked = best[best > 0.5]
    strong = probability >= min(np.median(linked), sure) if len(linked) else probability > 1
    partners = np.bincount(end[strong])
    return float(((partners > 1).sum() + 0.5) / ((partners > 0).sum() + 5))
