"""Learns from answers that are all "different".

Such answers cannot show what a match looks like. They can show where the false ones gather: if
the refused pairs crowd at the low end of some feature, the other matches there are refused too.
"""

from dataclasses import dataclass

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.checks import require

_MOST_RULES, _FEWEST_REFUSED = 3, 3
# A rule may undo this many matches for each refusal that it explains.
_UNDONE = 30
# The log of how much likelier the refusals must be under the rule than spread evenly.
_PROOF = 4.0
# What is left of the probability of a pair that a rule covers.
_LEFT = 0.2


@dataclass(frozen=True)
class Refusals(Stored):
    """A rule covers the pairs whose value in its column is at most its limit."""

    columns: list[int]
    limits: list[float]

    def of(self, values: Floats, probability: Floats) -> Floats:
        covered = (values[:, self.columns] <= np.array(self.limits, np.float32)).any(axis=1)
        return np.where(covered, _LEFT * probability, probability)

    def validate(self) -> None:
        require(len(self.columns) == len(self.limits), "a rule has no limit")


def refusals(
    values: Floats, columns: Ints, labels: Ints, probability: Floats, weight: float
) -> Refusals | None:
    """Rules over these similarity `columns`. Each unlabelled pair stands for `weight` of them."""
    matched = probability > 0.5
    values, refused = values[matched], labels[matched] == 0
    rules = Refusals([], [])
    while len(rules.columns) < _MOST_RULES and refused.sum() >= _FEWEST_REFUSED:
        gain, limit, column = max((*_best_cut(values[:, c], refused, weight), c) for c in columns)
        if gain < _PROOF:
            break
        rules.columns.append(int(column))
        rules.limits.append(limit)
        spared = ~(values[:, column] <= limit)
        values, refused = values[spared], refused[spared]
    return rules if rules.columns else None


def _best_cut(values: Floats, refused: Flags, weight: float) -> tuple[float, float]:
    """The binomial log-likelihood ratio of the best limit, and that limit."""
    limits = np.unique(values[refused & (values < 1)])
    if not len(limits):
        return 0, 0
    hits = np.searchsorted(np.sort(values[refused]), limits, "right")
    covered = hits + weight * np.searchsorted(np.sort(values[~refused]), limits, "right")
    count = int(refused.sum())
    total = count + weight * (len(refused) - count)
    gain = _fit(hits, covered) + _fit(count - hits, total - covered) - _fit(count, total)
    sound = (hits >= _FEWEST_REFUSED) & (covered <= _UNDONE * hits)
    gain = np.where(sound & (hits * total > count * covered), gain, 0)
    return float(gain.max()), float(limits[gain.argmax()])


def _fit(hits: Ints | Floats | int, total: Floats | float) -> Floats:
    share = np.clip(hits / np.maximum(total, 1), 1e-12, 1 - 1e-12)
    likelihood: Floats = hits * np.log(share) + (total - hits) * np.log1p(-share)
    return likelihood
