"""Describes each object by its distances to the anchors of its own side."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Self

import numpy as np
from pydantic import Field

from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.stages import StageOptions
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats
from onefold.toolkit.checks import require_array
from onefold.toolkit.points import Points, Scaling, squared_distances, unit_rows
from onefold.toolkit.spaces import SpaceFeaturizer, Spaces, as_spaces, shared_space

# A distance under this is rounding: the object is the anchor, or a copy of it.
_SAME = 5e-3
_SAMPLE = 2000


@dataclass(frozen=True)
class Ruler(Stored):
    """Euclidean distances to one side's anchors. Sparse rows are first brought to unit length."""

    scaling: Scaling
    anchors: Points

    @classmethod
    def of(cls, side: Points, anchors: int) -> Self:
        scaling = Scaling.fit(side[: max(anchors, _SAMPLE)], unit=side.is_sparse)
        return cls(scaling, Points.of(scaling.apply(side[:anchors])))

    def __call__(self, points: Points) -> Floats:
        return np.sqrt(squared_distances(self.scaling.apply(points), self.anchors.matrix))


class AnchorDistances(SpaceFeaturizer):
    """An axis for each anchor, standardised over the objects and then within each object."""

    class Options(StageOptions):
        most: int = Field(1000, ge=2, le=2000, description="Anchors that may become axes.")
        pairing: Literal["contrast", "both"] = Field(
            "contrast",
            description="A pair is its difference and product, or both vectors side by side.",
        )

    gives = SpaceFeaturizer.gives | {"anchor distances"}

    def fit(self, records: Records) -> None:
        spaces = as_spaces(records)
        self.rulers = [
            Ruler.of(side, min(spaces.anchors, self.options.most)) for side in spaces.sides
        ]
        self.means, self.spreads = [], []
        for ruler, side in zip(self.rulers, spaces.sides, strict=True):
            distances = ruler(side[:_SAMPLE])
            others = np.ma.masked_less(distances, _SAME)
            self.means.append(others.mean(axis=0).filled(0).astype(np.float32))
            self.spreads.append(np.maximum(others.std(axis=0).filled(1), 1e-6).astype(np.float32))

    def without(self, spaces: Spaces, held: slice) -> Self:
        """`place` already hides from each anchor the axis that would give it away."""
        return self

    def axes(self) -> tuple[Feature, ...]:
        names = (f"anchor {number + 1}" for number in range(len(self.rulers[0].anchors)))
        return tuple(Feature(name, name, "distance") for name in names)

    def place(self, points: Points, side: int) -> Floats:
        distances = self.rulers[side](points)
        places = (distances - self.means[side]) / self.spreads[side]
        known = distances >= _SAME
        middle = (places * known).sum(axis=1) / np.maximum(known.sum(axis=1), 1, dtype=np.float32)
        standard: Floats = unit_rows((places - middle[:, None]) * known)
        return standard * np.float32(places.shape[1] ** 0.5)

    def compare(self, records: Records, pairs: Pairs) -> Features:
        shared = shared_space(records)
        left, right = shared.values[pairs.left], shared.values[pairs.right]
        if self.options.pairing == "both":
            return Features(_columns(shared.columns, ("left", "right")), np.hstack([left, right]))
        values = np.hstack([np.abs(left - right), left * right])
        return Features(_columns(shared.columns, ("difference", "product")), values)

    def validate(self) -> None:
        for ruler, means, spreads in zip(self.rulers, self.means, self.spreads, strict=True):
            require_array(means, np.float32, (len(ruler.anchors),))
            require_array(spreads, np.float32, means.shape, (1e-7, np.inf))


@lru_cache(maxsize=4)
def _columns(axes: tuple[Feature, ...], measures: tuple[str, ...]) -> tuple[Feature, ...]:
    return tuple(Feature(f"{a.name} {m}", a.field, m) for m in measures for a in axes)
