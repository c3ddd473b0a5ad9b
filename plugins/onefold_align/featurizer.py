"""Places both sides on the axes along which their anchors agree."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import Field

from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.stages import StageOptions
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.points import Points
from onefold.toolkit.spaces import SpaceFeaturizer, Spaces, as_spaces, rooms, shared_space
from onefold_align.cca import Analysis, Setting, finished
from onefold_align.kernels import Projection, View
from onefold_align.tuning import tune


class SharedSpace(SpaceFeaturizer):
    """Kernel CCA. A pair's features say how near its objects lie, and how near others do."""

    class Options(StageOptions):
        tune: bool = Field(True, description="Choose kernels and ridges on held-out anchors.")

    def fit(self, records: Records) -> None:
        spaces = as_spaces(records)
        setting = tune(spaces) if self.options.tune else Setting()
        self.sides: list[dict[str, Any]] = [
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

    def compare(self, records: Records, pairs: Pairs) -> Features:
        places, room = shared_space(records).values, rooms(records, pairs)
        left, right = places[pairs.left], places[pairs.right]
        gaps = left - right
        gap, lengths = _squares(gaps), (_squares(left), _squares(right))
        product = (lengths[0] + lengths[1] - gap) / 2
        values = {
            "distance": gap,
            "log distance": np.log(gap + np.float32(1e-6)),
            "distance on 4 axes": _squares(gaps[:, :4]),
            "distance on 16 axes": _squares(gaps[:, :16]),
            "cosine": product / np.sqrt(lengths[0] * lengths[1] + np.float32(1e-12)),
            "lengths": lengths[0] + lengths[1],
            "left room": room[:, 0],
            "right room": room[:, 1],
            "log left room": np.log(room[:, 0]),
            "log right room": np.log(room[:, 1]),
        }
        columns = tuple(Feature(name, measure="geometry") for name in values)
        return Features(columns, np.column_stack(list(values.values())))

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


def _squares(rows: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", rows, rows)
    return squares


def _resized(projection: Projection, width: int) -> Projection:
    """Fewer anchors may give fewer axes; the missing ones are zero."""
    weights = projection.weights[:, :width]
    return replace(projection, weights=np.pad(weights, ((0, 0), (0, width - weights.shape[1]))))
