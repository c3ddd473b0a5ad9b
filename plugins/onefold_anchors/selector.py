"""Chooses the anchors that serve as reference points."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Selector, StageOptions, SubsetScore
from onefold.toolkit.ants import Colony
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.spaces import as_spaces
from onefold_anchors.distances import Ruler
from onefold_anchors.guide import guide_order, kuncheva
from onefold_anchors.heuristic import appeal

# With fewer reference points than this, most objects look alike.
_FEWEST = 100


class AntAnchors(Selector):
    """An ant colony that maximises F1 and the stability of the subset against a guide."""

    class Options(StageOptions):
        search: Literal["stable", "f1", "random"] = Field(
            "stable", description="Ants on F1 and stability, ants on F1 alone, or chance."
        )
        share: float | None = Field(
            None, gt=0, le=1, description="Of the anchors, to keep. Default: 0.3, and 100 at least."
        )
        slack: float = Field(0.005, ge=0, description="The F1 that a stabler subset may give up.")
        mic: float = Field(0.5, ge=0, le=1, description="The weight of MIC in the heuristic.")
        ants: int = Field(30, ge=1, le=1000, description="Subsets tried in each round.")
        rounds: int = Field(20, ge=1, le=1000, description="Updates of the pheromone.")
        alpha: float = Field(2.0, ge=0, le=100, description="The exponent of the pheromone.")
        beta: float = Field(1.0, ge=0, le=100, description="The exponent of the heuristic.")
        rho: float = Field(0.2, ge=0, le=1, description="Pheromone that evaporates in a round.")
        tau0: float = Field(100.0, gt=0, le=1e9, description="The pheromone at the start.")

    needs = frozenset({"pair features", "anchor distances", "labels"})

    def select(self, training: Training, score: SubsetScore) -> Ints:
        owners = _owners(training.features)
        count, share = int(owners.max()) + 1, self.options.share
        size = min(max(round((share or 0.3) * count), 1 if share else _FEWEST), count)
        self.facts: dict[str, Any] = {"anchors": count, "kept": size}
        if self.options.search == "random" or size == count:
            chosen: Ints = np.random.default_rng(self.seed).permutation(count)[:size]
        else:
            chosen = self._search(training, score, owners, size)
        return np.flatnonzero(np.isin(owners, chosen))

    def report(self) -> dict[str, Any]:
        return self.facts

    def _search(self, training: Training, score: SubsetScore, owners: Ints, size: int) -> Ints:
        count, guide = int(owners.max()) + 1, None
        if self.options.search == "stable":
            matches = np.asarray(training.labels) == 1
            guide = guide_order(training.features.values, matches, owners, self.seed)[:size]

        def objectives(anchors: Ints) -> list[float]:
            precision, recall = score(np.flatnonzero(np.isin(owners, anchors)))
            f1 = 2 * precision * recall / ((precision + recall) or 1)
            return [f1] if guide is None else [f1, kuncheva(anchors, guide, count)]

        colony = Colony(**self.options.model_dump(exclude={"search", "share", "slack", "mic"}))
        front = colony.search(objectives, self._heuristic(training, count), [size], self.seed)
        floor = max(found.objectives[0] for found in front) - self.options.slack
        best = max((f for f in front if f.objectives[0] >= floor), key=lambda f: f.objectives[-1])
        self.facts |= dict(zip(("f1", "stability"), best.objectives, strict=False))
        return best.items

    def _heuristic(self, training: Training, count: int) -> Floats:
        sides = as_spaces(training.records).sides
        return appeal([Ruler.of(side, count)(side[:count]) for side in sides], self.options.mic)


def _owners(features: Features) -> Ints:
    """Each column's anchor."""
    numbers: dict[str | None, int] = {}
    return np.array([numbers.setdefault(column.field, len(numbers)) for column in features.columns])
