"""Comparison levels, and their u-probabilities: how often strangers reach each."""

import numpy as np

from onefold.plugin.data import Features
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.kernel import kernel
from onefold_auto.comparisons import FieldComparison
from onefold_auto.types import AGREEMENT

# A cell is a level of similarity and a grade of rarity; one more cell stands for missing.
LEVELS, GRADES = 11, 32
MISSING = LEVELS * GRADES
SIMILARITY = np.linspace(0, 1, LEVELS)
_GRADE_WIDTH = 0.6
# The prior on chance agreement weighs as much as this many random pairs.
_PRIOR_PAIRS = 50


def cells_of(features: Features, comparisons: list[FieldComparison]) -> Ints:
    """A row per comparison and a column per pair."""
    columns = np.array(
        [(comparison.column, comparison.rarity) for comparison in comparisons], np.int64
    ).reshape(-1, 2)
    if columns.max(initial=0) >= len(features.columns):
        raise IndexError("the features lack a column that the model was fitted on")
    cells = np.empty((len(comparisons), len(features)), np.int16)
    _quantise(np.require(features.values.T, np.float32, ["C", "W"]), columns, cells)
    return cells


@kernel
def _quantise(values: Floats, columns: Ints, cells: Ints) -> None:
    for comparison in range(len(columns)):
        similarities, rarities = values[columns[comparison, 0]], values[columns[comparison, 1]]
        scale = 1 / _GRADE_WIDTH if columns[comparison, 1] >= 0 else 0.0
        for pair in range(len(similarities)):
            level, grade = similarities[pair] * (LEVELS - 1) + 1e-3, rarities[pair] * scale
            cell = int(np.fmin(np.fmax(level, 0), LEVELS - 1)) * GRADES
            cell += int(np.fmin(np.fmax(grade, 0), GRADES - 1))
            cells[comparison, pair] = cell if level == level else MISSING


def u_probabilities(comparison: FieldComparison, cells: Ints, weights: Floats) -> Floats:
    """By level and grade, how often strangers give a comparison, from weighted random pairs."""
    counts = np.bincount(cells, weights, MISSING + 1)[:MISSING].reshape(LEVELS, GRADES).sum(axis=1)
    total = counts.sum() + _PRIOR_PAIRS
    # Levels too rare to show in the sample fall towards the type's chance agreement.
    expected = comparison.chance ** (SIMILARITY**2) / 4
    unseen = np.minimum(expected, (1 + _PRIOR_PAIRS * comparison.chance**SIMILARITY / 4) / total)
    unseen[0] = 0.8 * _PRIOR_PAIRS / total
    by_level = counts / total + unseen
    chance = np.repeat(by_level[:, None], GRADES, axis=1)
    if comparison.rarity >= 0:
        frequency = np.exp(-(np.arange(GRADES) + 0.5) * _GRADE_WIDTH)
        near = SIMILARITY >= AGREEMENT
        # Near misses crowd around common values too, though less.
        chance[near] *= np.clip(np.sqrt(frequency / by_level[-1]), 0.1, 10)
        chance[near] = np.maximum(chance[near], 0.3 * frequency)
        chance[-1] = frequency
    return chance.clip(max=1)
