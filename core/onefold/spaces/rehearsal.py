"""The anchors as a featurizer would place them had it not known them, among strangers."""

from dataclasses import dataclass

import numpy as np

from onefold.plugin.data import Features, Pairs
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.neighbours import nearest
from onefold.toolkit.points import Points
from onefold.toolkit.spaces import SpaceFeaturizer, Spaces, shared_space

FOLDS = 5
_MOST_ANCHORS = 2000
_NEAR, _FAR = 20, 20


@dataclass(frozen=True)
class Rehearsal:
    """Each fold of the anchors is placed by a featurizer fitted without it.

    Places from two folds cannot be compared, so each fold has its own copy of the strangers:
    right objects that are no anchors. `crowds` are each fold's right records, its partners first.
    """

    spaces: Spaces
    folds: list[Ints]
    crowds: list[Ints]

    @classmethod
    def of(cls, featurizer: SpaceFeaturizer, spaces: Spaces) -> "Rehearsal":
        left, right = spaces.sides
        count, strangers = min(spaces.anchors, _MOST_ANCHORS), right[spaces.anchors :]
        folds: list[Ints] = list(np.array_split(np.arange(count), FOLDS))
        places: list[list[Floats]] = [[], [], []]
        crowds: list[Ints] = []
        for number, fold in enumerate(folds):
            fitted = featurizer.without(spaces, slice(fold[0], fold[-1] + 1))
            places[0].append(fitted.place(left[fold], 0))
            places[1].append(fitted.place(right[fold], 1))
            places[2].append(fitted.place(strangers, 1))
            copies = 2 * count + number * len(strangers) + np.arange(len(strangers))
            crowds.append(np.concatenate([count + fold, copies]))
        shared = Features(featurizer.axes(), np.vstack([*places[0], *places[1], *places[2]]))
        rights = Points.joined([right[:count], *[strangers] * FOLDS])
        return cls(Spaces.of(left[:count], rights, count, shared), folds, crowds)

    def matches(self, pairs: Pairs) -> Flags:
        is_match: Flags = pairs.right == pairs.left + self.spaces.anchors
        return is_match

    def examples(self, strangers: int, seed: int) -> Pairs:
        """Each anchor with its partner, and with about so many others drawn at random."""
        random, found = np.random.default_rng(seed), []
        for fold, crowd in zip(self.folds, self.crowds, strict=True):
            steps = random.integers(1, len(crowd), (len(fold), strangers))
            steps = np.column_stack([np.zeros(len(fold), int), steps])
            others = crowd[(np.arange(len(fold))[:, None] + steps) % len(crowd)]
            found.append(Pairs.of(np.repeat(fold, strangers + 1), others.ravel()))
        return Pairs.joined(found).distinct()

    def contest(self, number: int, seed: int) -> tuple[Pairs, Floats]:
        """A fold's anchors against its whole crowd, and how many pairs each pair stands for.

        The partner and the nearest rivals are all there; the rest are sampled.
        """
        fold, crowd = self.folds[number], self.crowds[number]
        places = shared_space(self.spaces).values
        weights = np.zeros((len(fold), len(crowd)))
        share = min(_FAR / len(crowd), 1.0)
        weights[np.random.default_rng([seed, number]).random(weights.shape) < share] = 1 / share
        np.put_along_axis(weights, nearest(places[fold], places[crowd], _NEAR), 1, axis=1)
        np.fill_diagonal(weights, 1)
        rows, columns = np.nonzero(weights)
        return Pairs.of(fold[rows], crowd[columns]), weights[rows, columns]
