"""Chooses features with a multi-objective ant colony."""

from typing import Any, Literal

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Features, Pairs, Training
from onefold.plugin.stages import Selector, StageOptions, SubsetScore
from onefold.toolkit.ants import Colony, Solution
from onefold.toolkit.arrays import Floats, Ints

_COPIES = 600
_SPREAD_PAIRS = 20_000
# In a corrupted copy, the chance that a field is left out, or takes a neighbour's value.
_BLANKED, _REPLACED = 0.1, 0.25


class AntFeatures(Selector):
    """Finds the Pareto front of precision, recall and size, and takes its smallest good subset."""

    class Options(StageOptions):
        largest: int = Option(10, ge=1, le=100, description="The largest subset that is tried.")
        ants: int = Option(12, ge=1, le=1000)
        rounds: int = Option(10, ge=1, le=1000)
        alpha: float = Option(1.0, ge=0, le=10, description="The power of the pheromone.")
        beta: float = Option(0.5, ge=0, le=10, description="The power of 1 / standard deviation.")
        rho: float = Option(0.2, gt=0, lt=1, description="The share that evaporates each round.")
        equivalent_paths: bool = Option(True, description="Reinforce every order of a subset.")
        polish: int = Option(500, ge=0, le=100_000, description="Subsets for the local search.")
        slack: float = Option(
            0.005, ge=0, le=1, description="The F1 given up for a smaller subset."
        )
        matches: Literal["verdicts", "copies"] = Option(
            "verdicts", description="What stands for the duplicates when none are labelled."
        )

    def stand_ins(self, training: Training) -> Features | None:
        usable = self.options.matches == "copies" and len(training.pairs)
        return _corrupted_copies(training, self.seed) if usable else None

    def select(self, training: Training, score: SubsetScore) -> Ints:
        options, names = self.options, [column.name for column in training.features.columns]
        settings = {"ants", "rounds", "alpha", "beta", "rho", "equivalent_paths", "polish"}
        colony = Colony(**options.model_dump(include=settings))
        front = colony.search(score, _heuristic(training), range(1, options.largest + 1), self.seed)
        best = max(map(_f1, front), default=0)
        good = [solution for solution in front if _f1(solution) >= best - options.slack]
        # With no duplicate to score on, nothing speaks against any feature.
        kept: Ints = np.arange(len(names))
        if best > 0:
            kept = min(good, key=lambda solution: (len(solution.path), -_f1(solution))).items
        self.kept = [names[i] for i in kept]
        self.front = [
            {
                "features": [names[i] for i in solution.items],
                "precision": round(solution.objectives[0], 4),
                "recall": round(solution.objectives[1], 4),
            }
            for solution in front
        ]
        return kept

    def report(self) -> dict[str, Any]:
        note = f"Features kept: {', '.join(self.kept)}."
        return {"kept": self.kept, "pareto front": self.front, "notes": [note]}


def _f1(solution: Solution) -> float:
    precision, recall = solution.objectives
    return 2 * precision * recall / max(precision + recall, 1e-12)


def _heuristic(training: Training) -> Floats:
    """1 / standard deviation among the pairs not known to match; 0 for a constant feature.

    A feature that varies only among the matches is the best there is, so the spread has a floor.
    """
    step = len(training.pairs) // _SPREAD_PAIRS + 1
    values = np.nan_to_num(training.features.values)
    if len(values) == 0:
        return np.zeros(values.shape[1])
    extent = np.ptp(values, axis=0)
    others = values[::step]
    if training.labels is not None and (training.labels[::step] != 1).any():
        others = others[training.labels[::step] != 1]
    heuristic: Floats = extent / np.maximum(others.std(axis=0), 0.05 * extent + 1e-30)
    return heuristic


def _corrupted_copies(training: Training, seed: int) -> Features:
    """Records compared with copies of themselves, in which some fields are blank or hold the
    values of a candidate neighbour. A feature of no one field moves by the share replaced."""
    random = np.random.default_rng(seed)
    rows = random.integers(len(training.pairs), size=_COPIES)
    records, columns = training.pairs.left[rows], training.features.columns
    same, other = training.featurize(Pairs(records, records)).values, training.features.values[rows]
    fields = list(dict.fromkeys(column.field for column in columns))
    fate = random.random((_COPIES, len(fields)))
    replaced, blanked = (fate < _REPLACED).astype(np.float32), fate > 1 - _BLANKED
    if None in fields:
        replaced[:, fields.index(None)], blanked[:, fields.index(None)] = (
            replaced.mean(axis=1),
            False,
        )
    places = [fields.index(column.field) for column in columns]
    values = np.where(replaced[:, places] > 0, same + replaced[:, places] * (other - same), same)
    return Features(columns, np.where(blanked[:, places], np.float32("nan"), values))
