"""The latent classes of pairs of people, each a reason to look alike, and their priors."""

from typing import NamedTuple

import numpy as np

from onefold.toolkit.arrays import Floats
from onefold_auto.comparisons import FieldComparison
from onefold_auto.people.levels import SIMILARITY


class LatentClass(NamedTuple):
    """`pairs` is how many such pairs to expect for each record.

    The rest is, by role, the probability that a field is truly shared. A zero stays zero however
    long the model learns, and so keeps a class from claiming the real matches. A one stays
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
CLASSES = [
    #                               pairs  given  family birth sex   own   home  area  detail
    LatentClass("same",             0.2,   0.995, 0.97,  0.99, 0.99, 0.85, 0.93, 0.97, 0.85),
    LatentClass("same, copied",     0.002, 1,     1,     1,    1,    1,    1,    1,    1),
    LatentClass("same, moved",      0.02,  0.995, 0.97,  0.99, 0.99, 0.7,  0.1,  0.2,  0.7),
    LatentClass("household",        0.1,   0,     0.8,   0,    0,    0.05, 0.85, 0.97, 0.3),
    LatentClass("twins",            0.003, 0,     0.97,  0.99, 0,    0.01, 0.9,  0.97, 0.3),
    LatentClass("parent and child", 0.003, 0.995, 0.99,  0,    0.2,  0.01, 0.9,  0.97, 0.3),
    LatentClass("neighbours",       0.5,   0,     0,     0,    0,    0,    0.1,  0.9,  0.3),
    LatentClass("contemporaries",   0.02,  0,     0,     0.7,  0.1,  0.2,  0.1,  0.3,  0.5),
    LatentClass("given name only",  0.002, 0.995, 0,     0.5,  0.99, 0.2,  0,    0.3,  0.5),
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


def expected_levels(latent: LatentClass, comparison: FieldComparison) -> Floats:
    """The probability of each level as a shared value, and last that of being left to chance."""
    if comparison.role == "given" and (alike := _NAMED_ALIKE.get(latent.name)):
        return np.append(alike * _NEAR / _NEAR.sum(), 1 - alike)
    share = getattr(latent, comparison.role, latent.detail)
    shape = _GRADED if comparison.form in ("text", "long text", "amount") else _SHORT
    # Namesakes at one address may be a couple, and then their sex differs for a reason.
    shape = (
        SIMILARITY == 0 if comparison.role == "sex" and latent.name == "parent and child" else shape
    )
    # Those who enrol together get numbers that are close, though never equal.
    shape = _NEAR if comparison.role == "own" and latent in CLASSES[-2:] else shape
    shape = SIMILARITY == 1 if share == 1 else shape
    return np.append(share * shape / shape.sum(), 1 - share)


def share_bounds(latent: LatentClass, comparison: FieldComparison) -> tuple[float, float]:
    """The least and the most that the table may make of the probability of a shared value."""
    if comparison.role == "given" and (alike := _NAMED_ALIKE.get(latent.name)):
        return alike, alike
    same = latent in CLASSES[: MATCHES["person"]]
    return _LEAST_SHARED.get(comparison.role, 0) * same, 1
