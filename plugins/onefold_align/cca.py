"""Regularised canonical correlation analysis between two sides' kernel components."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onefold.toolkit.arrays import Floats
from onefold.toolkit.points import Points, Scaling, unit_rows
from onefold_align.kernels import (
    Components,
    Projection,
    View,
    components,
    focused,
    leading,
    scaled,
)

MOST_AXES = 256
# The share of the squared weights that the kept axes hold.
_ENOUGH = 0.995
_SCALING_SAMPLE = 4000


class Setting(NamedTuple):
    """A view and a ridge for each side. Axes are weighted by their correlation to the `power`,
    and with `unit`, only an object's direction counts."""

    views: tuple[View, View] = (View(), View())
    ridges: tuple[float, float] = (0.3, 0.3)
    power: float = 2.0
    unit: bool = True


class Canonical(NamedTuple):
    """For each side, the map from its components to the axes, most correlated first."""

    maps: tuple[Floats, Floats]
    correlations: Floats

    def weights(self, power: float) -> Floats:
        """They give a typical object the length 1."""
        weights: Floats = (self.correlations / self.correlations.max(initial=1e-9)) ** np.float32(
            power
        )
        return weights / np.float32(np.linalg.norm(weights) or 1)


class Analysis:
    """Some anchors, with their components under each view worked out once.

    `samples` are objects of each side, anchors or not, that set the columns' scales.
    """

    def __init__(self, anchors: list[Points], samples: tuple[Points, ...]) -> None:
        self.anchors, self.samples = anchors, samples
        self._known: dict[tuple[int, View], Components] = {}

    def components(self, side: int, view: View) -> Components:
        if (side, view) not in self._known:
            self._known[side, view] = components(
                self.anchors[side], self._scaling(side, view), view.gamma
            )
        return self._known[side, view]

    def canonical(self, setting: Setting) -> Canonical:
        count = len(self.anchors[0])
        sides = [self.components(side, view) for side, view in enumerate(setting.views)]
        left, right = (
            1 / np.sqrt(side.variances + np.float32(ridge / count))
            for side, ridge in zip(sides, setting.ridges, strict=True)
        )
        cross = left[:, None] * (sides[0].scores.T @ sides[1].scores / count) * right
        squares, directions = leading(cross.T @ cross, MOST_AXES)
        maps = left[:, None] * (cross @ directions), right[:, None] * directions
        spreads = (np.sqrt(side.variances @ m**2) for side, m in zip(sides, maps, strict=True))
        return Canonical((maps[0] / next(spreads), maps[1] / next(spreads)), np.sqrt(squares))

    def projections(self, setting: Setting) -> list[Projection]:
        """From each side's vectors to the weighted axes."""
        canonical = self.canonical(setting)
        weights = canonical.weights(setting.power)
        # The search takes time in proportion to the axes.
        count = np.searchsorted(np.cumsum(weights**2), _ENOUGH) + 1
        sides = (self.components(side, view).projection for side, view in enumerate(setting.views))
        return [
            replace(side, weights=side.weights @ (axes * weights)[:, :count])
            for side, axes in zip(sides, canonical.maps, strict=True)
        ]

    def _scaling(self, side: int, view: View) -> Scaling:
        scaling = scaled(self.samples[side][-_SCALING_SAMPLE:], view.scale)
        if not view.focus:
            return scaling
        return focused(scaling, self.anchors[side], self.components(1 - side, View()))


def finished(places: Floats, unit: bool) -> Floats:
    return unit_rows(places) if unit else places
