"""Why two people's records may look alike, and what each reason expects before seeing the table."""

from typing import NamedTuple

import numpy as np

from onefold.toolkit.arrays import Floats
from onefold_auto.clues import Clue
from onefold_auto.people.cells import SIMILARITY


class Explanation(NamedTuple):
    """`pairs` is how many such pairs to expect for each record.

    The rest is, by role, the probability that a field is truly shared. A zero stays zero however
    long the model learns, and so keeps an explanation from claiming the real matches. A one stays
    too, and allows no slip.
    """

    name: str
    pairs: float
    given: float
    family: float
    birth: float
    sex: float
    own: float
    home: float
    area: float
    detail: float


# The first ones are one person, and with the next ones they are one household.
MATCHES = {"person": 3, "household": 6}
# fmt: off
EXPLANATIONS = [
    #                               pairs  given  family birth sex   own   home  area  detail
    Explanation("same",             0.2,   0.995, 0.97,  0.99, 0.99, 0.85, 0.93, 0.97, 0.85),
    Explanation("same, copied",     0.002, 1,     1,     1,    1,    1,    1,    1,    1),
    Explanation("same, moved",      0.02,  0.995, 0.97,  0.99, 0.99, 0.7,  0.1,  0.2,  0.7),
    Explanation("household",        0.1,   0,     0.8,   0,    0,    0.05, 0.85, 0.97, 0.3),
    Explanation("twins",            0.003, 0,     0.97,  0.99, 0,    0.01, 0.9,  0.97, 0.3),
    Explanation("parent and child", 0.003, 0.995, 0.99,  0,    0.2,  0.01, 0.9,  0.97, 0.3),
    Explanation("neighbours",       0.5,   0,     0,     0,    0,    0,    0.1,  0.9,  0.3),
    Explanation("contemporaries",   0.02,  0,     0,     0.7,  0.1,  0.2,  0.1,  0.3,  0.5),
    Explanation("given name only",  0.002, 0.995, 0,     0.5,  0.99, 0.2,  0,    0.3,  0.5),
]
# fmt: on
# However the table looks, one person's records mostly share these. Without such floors, a table
# with no duplicates would teach that namesakes are matches.
_LEAST_SHARED = {"given": 0.9, "family": 0.9, "birth": 0.7, "sex": 0.99}
# The share of relatives whose given names are a slip apart, as Daniel and Daniela are.
_NAMED_ALIKE = {"household": 0.01, "twins": 0.1}

# How a truly shared value shows, from unlike to equal.
_SHORT = np.array([0.0003] * 5 + [0.004, 0.008, 0.02, 0.04, 0.1, 0.8])
_NEAR = _SHORT * ((SIMILARITY > 0.65) & (SIMILARITY < 1))
_GRADED = np.append(np.exp(7 * (SIMILARITY[:-1] - 1)), 2)


def expected_levels(explanation: Explanation, clue: Clue) -> Floats:
    """The probability of each level as a shared value, and last that of being left to chance."""
    if clue.role == "given" and (alike := _NAMED_ALIKE.get(explanation.name)):
        return np.append(alike * _NEAR / _NEAR.sum(), 1 - alike)
    share = getattr(explanation, clue.role, explanation.detail)
    shape = _GRADED if clue.form in ("text", "long text", "amount") else _SHORT
    # Namesakes at one address may be a couple, and then their sex differs for a reason.
    shape = (
        SIMILARITY == 0 if clue.role == "sex" and explanation.name == "parent and child" else shape
    )
    # Those who enrol together get numbers that are close, though never equal.
    shape = _NEAR if clue.role == "own" and explanation in EXPLANATIONS[-2:] else shape
    shape = SIMILARITY == 1 if share == 1 else shape
    return np.append(share * shape / shape.sum(), 1 - share)


def share_bounds(explanation: Explanation, clue: Clue) -> tuple[float, float]:
    """The least and the most that the table may make of the probability of a shared value."""
    if clue.role == "given" and (alike := _NAMED_ALIKE.get(explanation.name)):
        return alike, alike
    same = explanation in EXPLANATIONS[: MATCHES["person"]]
    return _LEAST_SHARED.get(clue.role, 0) * same, 1
