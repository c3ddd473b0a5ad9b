"""Finds the setting under which held-out anchors best pick out their partners."""

from collections.abc import Iterator
from itertools import product
from typing import Any, get_args

import numpy as np

from onefold.toolkit.arrays import Floats
from onefold.toolkit.points import squared_distances
from onefold.toolkit.spaces import Spaces
from onefold_align.cca import Analysis, Setting, finished
from onefold_align.kernels import Scale, View

_FOLDS = 5
# Anchors that a fold learns from, those held out in all folds together, and a fold's crowd.
_LEARNED, _HELD, _CROWD = 800, 400, 200
_POWERS = (1.0, 2.0, 4.0, 8.0)
_SHARPNESS = np.array([1.5, 3, 5, 8, 13, 20, 40, 200, 2000], np.float32)
# Where several settings find every partner, a blunt score still tells their margins apart.
_BLUNT, _MARGIN = _SHARPNESS <= 40, 0.2
# A change must gain this much log likelihood for each anchor.
_WORTH = 0.003

# The sides that a change is tried on.
Groups = tuple[tuple[int, ...], ...]
_TOGETHER, _EACH = ((0, 1),), ((0,), (1,))


def tune(spaces: Spaces) -> Setting:
    """A greedy search, one choice at a time: first for both sides together, then for each."""
    search = _Search(list(_folds(spaces)))
    search.try_views("gamma", (0.0,), _TOGETHER)
    search.try_views("scale", get_args(Scale), _TOGETHER)
    search.try_ridges(_TOGETHER)
    search.try_faint_directions()
    search.try_ridges(_EACH)
    search.try_views("gamma", (0.0, View().gamma), _TOGETHER + _EACH)
    search.try_views("scale", get_args(Scale), _EACH)
    search.try_views("focus", (True,), _EACH)
    search.try_views("gamma", (0.2, 1.0), _TOGETHER)
    search.try_ridges(_TOGETHER + _EACH)
    return search.best


class _Fold:
    """The first `count` rows of the two crowds are held-out anchors; the rest are strangers."""

    def __init__(self, spaces: Spaces, start: int, count: int) -> None:
        learned = np.delete(np.arange(spaces.anchors), slice(start, start + count))[:_LEARNED]
        self.analysis = Analysis([side[learned] for side in spaces.sides], spaces.sides)
        self.count = count
        self.crowds = [
            side[np.r_[start : start + count, spaces.anchors : len(side)][:_CROWD]]
            for side in spaces.sides
        ]
        self._scores: dict[tuple[int, View], Floats] = {}

    def likelihoods(self, setting: Setting) -> Floats:
        """The held-out anchors' log likelihood for each power, geometry and sharpness."""
        canonical = self.analysis.canonical(setting)
        left, right = (
            self._components(side, view) @ canonical.maps[side]
            for side, view in enumerate(setting.views)
        )
        found = []
        for power, unit in product(_POWERS, (True, False)):
            weights = canonical.weights(power)
            gaps = squared_distances(
                finished(left * weights, unit), finished(right * weights, unit)
            )
            found.append(_partner_likelihood(gaps, self.count))
        return np.array(found)

    def _components(self, side: int, view: View) -> Floats:
        if (side, view) not in self._scores:
            self._scores[side, view] = self.analysis.components(side, view).projection(
                self.crowds[side]
            )
        return self._scores[side, view]


def _folds(spaces: Spaces) -> Iterator[_Fold]:
    size = min(spaces.anchors // _FOLDS, _CROWD)
    for start in range(0, min(size * _FOLDS, _HELD), size):
        yield _Fold(spaces, start, size)


def _partner_likelihood(gaps: Floats, count: int) -> Floats:
    """A few Sinkhorn rounds stand in for the one-to-one rule, which discounts popular objects."""
    gaps = gaps - gaps.min(axis=1, keepdims=True)
    gaps -= gaps.min(axis=0)
    chances = np.exp(-np.minimum(_SHARPNESS[:, None, None] * gaps, 40))
    for axis in (2, 1, 2, 1, 2):
        chances /= chances.sum(axis=axis, keepdims=True)
    # Bound each anchor's loss, so that one wrong anchor cannot choose the settings.
    partners = chances[:, np.arange(count), np.arange(count)] + 0.01 / gaps.shape[1]
    totals: Floats = np.log(partners).sum(axis=1)
    return totals


class _Search:
    def __init__(self, folds: list[_Fold]) -> None:
        self.folds, self.best, self.score = folds, Setting(), -np.inf
        self.tried: set[object] = set()
        self._improves(self.best)

    def try_views(self, field: str, values: tuple[Any, ...], groups: Groups) -> None:
        for sides, value in product(groups, values):
            self._improves(_changed(self.best, sides, **{field: value}))

    def try_ridges(self, groups: Groups) -> None:
        for sides, factor in product(groups, (4.0, 0.25)):
            while self._improves(_changed(self.best, sides, factor)):
                pass

    def try_faint_directions(self) -> None:
        """A linear kernel with little ridge sees them, and neither change may help alone."""
        for sides in _EACH:
            self._improves(_changed(self.best, sides, 1 / 16, gamma=0.0))

    def _improves(self, setting: Setting) -> bool:
        if (setting.views, setting.ridges) in self.tried:
            return False
        self.tried.add((setting.views, setting.ridges))
        totals = np.sum([fold.likelihoods(setting) for fold in self.folds], axis=0)
        totals = totals.max(axis=1) + _MARGIN * totals[:, _BLUNT].max(axis=1)
        score = totals.max() / sum(fold.count for fold in self.folds)
        if score < self.score + _WORTH:
            return False
        power, unit = list(product(_POWERS, (True, False)))[totals.argmax()]
        self.best, self.score = setting._replace(power=power, unit=unit), score
        return True


def _changed(setting: Setting, sides: tuple[int, ...], ridge: float = 1.0, **view: Any) -> Setting:
    """With the ridge of these sides multiplied, and their view altered."""
    views, ridges = list(setting.views), list(setting.ridges)
    for side in sides:
        views[side], ridges[side] = views[side]._replace(**view), ridges[side] * ridge
    return setting._replace(views=(views[0], views[1]), ridges=(ridges[0], ridges[1]))
