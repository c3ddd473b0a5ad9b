"""Corrects for hubness: some objects lie near many of the other side's, so nearness to them says
little."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.checks import require_array
from onefold.toolkit.points import squared_distances
from onefold.toolkit.spaces import SpaceFeaturizer, Spaces

_SAMPLE = 1000
# The nearest two are passed over, since one of them may be the partner.
_FIRST, _LAST = 2, 10


@dataclass(frozen=True)
class Hubness(Stored, formerly="onefold.spaces.crowding:Crowds"):
    """The places of a sample of each side."""

    sides: list[Floats]

    @classmethod
    def of(cls, featurizer: SpaceFeaturizer, spaces: Spaces) -> Self:
        sides = enumerate(spaces.sides)
        return cls([featurizer.place(points[-_SAMPLE:], side) for side, points in sides])

    def keep(self, axes: Ints) -> Hubness:
        return Hubness([np.ascontiguousarray(places[:, axes]) for places in self.sides])

    def room(self, places: Floats, side: int) -> Floats:
        """The mean squared distance from each place to its near neighbours on the other side."""
        gaps = squared_distances(places, self.sides[1 - side])
        near = np.sort(np.partition(gaps, _LAST - 1, axis=1)[:, :_LAST], axis=1)
        room: Floats = near[:, _FIRST:].mean(axis=1)
        return room

    def validate(self) -> None:
        for places in self.sides:
            require_array(places, np.float32, (None, None))
