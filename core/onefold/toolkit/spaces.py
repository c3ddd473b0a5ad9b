"""What the stages of an align job work on: two collections of vectors in unrelated spaces."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.stages import Featurizer
from onefold.toolkit.arrays import Floats
from onefold.toolkit.points import Points
from onefold.toolkit.vectors import Vectors


@dataclass(frozen=True)
class Spaces(Records):
    """The first `anchors` objects of the two sides are known pairs, in the same random order.

    `sides` holds the objects as given, wherever a stage is fitted. `shared` holds every record's
    place in the featurizer's common space, once there is one, and `room` its mean squared distance
    there to its near neighbours on the other side. If `wanted` is set, a blocker should find at
    least so many candidates for each left object. `words` has a row for every record, if the
    sides have terms in common.
    """

    sides: tuple[Points, ...] = ()
    anchors: int = 0
    shared: Features | None = None
    room: Floats | None = None
    wanted: int | None = None
    words: Vectors | None = None

    @classmethod
    def of(cls, left: Points, right: Points, anchors: int, shared: Features | None = None) -> Self:
        return cls(len(left) + len(right), (), len(left), (left, right), anchors, shared)


def as_spaces(records: Records) -> Spaces:
    """For a stage that needs "vectors", and so is never handed other records."""
    assert isinstance(records, Spaces)
    return records


def shared_space(records: Records) -> Features:
    shared = as_spaces(records).shared
    assert shared is not None
    return shared


def rooms(records: Records, pairs: Pairs) -> Floats:
    """Two columns: the `room` of each pair's left object and of its right one. Never 0."""
    room = as_spaces(records).room
    assert room is not None
    return np.column_stack([room[pairs.left], room[pairs.right]]) + np.float32(1e-5)


class SpaceFeaturizer(Featurizer):
    """Places the objects of both sides in one space, in which partners lie near each other."""

    needs = frozenset({"vectors", "anchors"})
    gives = frozenset({"a shared space", "record features", "pair features"})

    @abstractmethod
    def axes(self) -> tuple[Feature, ...]:
        """An axis with a `field` is dropped if a selector keeps no pair feature of that field."""

    @abstractmethod
    def place(self, points: Points, side: int) -> Floats:
        """A float32 row for each object of side 0 or 1, and a column for each axis."""

    @abstractmethod
    def without(self, spaces: Spaces, held: slice) -> Self:
        """A featurizer with the same axes, to which these anchors are like any other objects."""

    @abstractmethod
    def compare(self, records: Records, pairs: Pairs) -> Features:
        """A row per pair, from the records' `shared` places and their `room` alone."""

    def describe(self, records: Records) -> Features:
        sides = enumerate(as_spaces(records).sides)
        return Features(self.axes(), np.vstack([self.place(rows, side) for side, rows in sides]))
