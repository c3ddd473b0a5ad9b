"""Puts features where a kernel can compare them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from onefold.plugin.data import Features
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats
from onefold.toolkit.checks import require_array


@dataclass(frozen=True)
class Scaling(Stored):
    """Each feature as its shortfall from the top, so that identical records lie at the origin.

    An unknown value is the `usual` one of non-duplicates, and so is a lower one if `one_sided`.
    """

    top: Floats
    usual: Floats
    one_sided: bool

    @classmethod
    def of(cls, candidates: Features, others: Floats, one_sided: bool) -> Self:
        highest = np.fmax.reduce(np.abs(candidates.values), axis=0, initial=1e-6)
        similarity = [column.measure == "similarity" for column in candidates.columns]
        top = np.where(similarity, 1, highest).astype(np.float32)
        return cls(top, mean_of_known(others), one_sided)

    def points(self, values: Floats) -> Floats:
        if self.one_sided:
            known = np.fmax(values, self.usual)
        else:
            known = np.where(np.isnan(values), self.usual, values)
        points: Floats = (1 - known / self.top).clip(0) * np.float32(len(self.top) ** -0.5)
        return points

    def validate(self) -> None:
        require_array(self.top, np.float32, (None,), (1e-7, np.inf))
        require_array(self.usual, np.float32, self.top.shape)


def mean_of_known(values: Floats) -> Floats:
    """By column, and 0 where none is known."""
    means: Floats = np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
    return means.astype(np.float32)
