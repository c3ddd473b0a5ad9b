"""Places both sides on the axes along which their anchors agree."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import Field

from onefold.plugin.data import Feature, Features, Records
from onefold.plugin.stages import StageOptions
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.points import Points
from onefold.toolkit.spaces import SpaceFeaturizer, Spaces, as_spaces
from onefold_auto.align.cca import Analysis, Setting, finished
from onefold_auto.align.kernels import Projection, View
from onefold_auto.align.tuning import tune

# The first axis of each band. The matcher learns how far to trust each band.
_BANDS = np.array([0, 2, 4, 8, 16, 32, 64, 128])


class SharedSpace(SpaceFeaturizer):
    """Kernel CCA. A pair's features are the terms of a Gaussian likelihood ratio, band by band."""

    class Options(StageOptions):
        tune: bool = Field(True, description="Choose kernels and ridges on held-out anchors.")

    def fit(self, records: Records) -> None:
        spaces = as_spaces(records)
        setting = tune(spaces) if self.options.tune else Setting()
        self.sides = [
            view._asdict() | {"ridge": ridge}
            for view, ridge in zip(setting.views, setting.ridges, strict=True)
        ]
        self.power, self.unit = setting.power, setting.unit
        projections = self._projections(spaces, np.arange(spaces.anchors))
        self.width = max(projections[0].weights.shape[1], 1)
        self.projections = [_resized(side, self.width) for side in projections]

    def without(self, spaces: Spaces, held: slice) -> Self:
        projections = self._projections(spaces, np.delete(np.arange(spaces.anchors), held))
        other = copy(self)
        other.projections = [_resized(side, self.width) for side in projections]
        return other

    def axes(self) -> tuple[Feature, ...]:
        count = self.projections[0].weights.shape[1]
        return tuple(Feature(f"axis {n + 1}", measure="coordinate") for n in range(count))

    def place(self, points: Points, side: int) -> Floats:
        return finished(self.projections[side](points), self.unit)

    def contrast(self, left: Floats, right: Floats, axes: tuple[Feature, ...]) -> Features:
        starts = _BANDS[len(axes) > _BANDS]
        bands = np.searchsorted(starts, np.arange(len(axes)), "right") - 1
        members = np.eye(len(starts), dtype=np.float32)[bands]
        terms = {"product": left * right, "length": left * left + right * right}
        columns = (Feature(f"{t} from axis {s + 1}", measure=t) for t in terms for s in starts)
        return Features(tuple(columns), np.hstack([term @ members for term in terms.values()]))

    def report(self) -> dict[str, Any]:
        left, right = self.sides
        return {
            "left": left,
            "right": right,
            "axes": self.width,
            "power": self.power,
            "unit": self.unit,
        }

    def _projections(self, spaces: Spaces, anchors: Ints) -> list[Projection]:
        left, right = (View(*(side[name] for name in View._fields)) for side in self.sides)
        ridges = self.sides[0]["ridge"], self.sides[1]["ridge"]
        analysis = Analysis([side[anchors] for side in spaces.sides], spaces.sides)
        return analysis.projections(Setting((left, right), ridges, self.power, self.unit))


def _resized(projection: Projection, width: int) -> Projection:
    """Fewer anchors may give fewer axes; the missing ones are zero."""
    weights = projection.weights[:, :width]
    return replace(projection, weights=np.pad(weights, ((0, 0), (0, width - weights.shape[1]))))
