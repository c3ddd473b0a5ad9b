"""Cross-fitting: each fold of anchors is placed by a featurizer that was fitted without it."""

from dataclasses import dataclass, replace

import numpy as np

from onefold.plugin.data import Features, Pairs
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.neighbours import nearest
from onefold.toolkit.points import Points
from onefold.toolkit.spaces import SpaceFeaturizer, Spaces, shared_space
from onefold_align.spaces.hubness import Hubness
from onefold_align.spaces.overlap import most_overlapping

FOLDS = 5
_MOST_ANCHORS = 2000
_NEAR, _FAR = 20, 20


@dataclass(frozen=True)
class CrossFit:
    """The held-out places of the anchors, among other objects.

    Places from two folds cannot be compared, so each fold has its own copy of the strangers:
    right objects that are no anchors. `folds` are each fold's left records, and `choices` its
    right records, the partners first.
    """

    spaces: Spaces
    folds: list[Ints]
    choices: list[Ints]
    hubness: list[Hubness]

    @classmethod
    def of(cls, featurizer: SpaceFeaturizer, spaces: Spaces) -> CrossFit:
        left, right = spaces.sides
        count, strangers = min(spaces.anchors, _MOST_ANCHORS), right[spaces.anchors :]
        rights = Points.joined([right[:count], *[strangers] * FOLDS])
        folds: list[Ints] = list(np.array_split(np.arange(count), FOLDS))
        copies = np.arange(count, len(rights)).reshape(FOLDS, len(strangers))
        choices: list[Ints] = [count + np.append(*own) for own in zip(folds, copies, strict=True)]
        places, hubness = np.empty((count + len(rights), len(featurizer.axes())), np.float32), []
        for fold, offered in zip(folds, choices, strict=True):
            fitted = featurizer.without(spaces, slice(fold[0], fold[-1] + 1))
            places[fold] = fitted.place(left[fold], 0)
            places[offered] = fitted.place(rights[offered - count], 1)
            hubness.append(Hubness.of(fitted, spaces))
        placed = Spaces.of(left[:count], rights, count, Features(featurizer.axes(), places))
        return cls(placed, folds, choices, hubness).keep(np.arange(places.shape[1]))

    def keep(self, axes: Ints) -> CrossFit:
        """The same on some of the axes, with the room that objects have there."""
        shared, room = shared_space(self.spaces).keep(axes), np.empty(len(self.spaces), np.float32)
        shared = replace(shared, values=np.ascontiguousarray(shared.values))
        hubness = [hubs.keep(axes) for hubs in self.hubness]
        for hubs, *sides in zip(hubness, self.folds, self.choices, strict=True):
            for side, records in enumerate(sides):
                room[records] = hubs.room(shared.values[records], side)
        return replace(self, spaces=replace(self.spaces, shared=shared, room=room), hubness=hubness)

    def matches(self, pairs: Pairs) -> Flags:
        is_match: Flags = pairs.right == pairs.left + self.spaces.anchors
        return is_match

    def examples(self, strangers: int, seed: int) -> Pairs:
        """Each anchor with its partner, and with about so many others drawn at random."""
        random, found = np.random.default_rng(seed), []
        for fold, offered in zip(self.folds, self.choices, strict=True):
            steps = random.integers(1, len(offered), (len(fold), strangers))
            steps = np.column_stack([np.zeros(len(fold), int), steps])
            others = offered[(np.arange(len(fold))[:, None] + steps) % len(offered)]
            found.append(Pairs.of(np.repeat(fold, strangers + 1), others.ravel()))
        return Pairs.joined(found).distinct()

    def contest(self, number: int, seed: int) -> tuple[Pairs, Floats]:
        """A fold's anchors against all their choices, and how many pairs each pair stands for.

        The partner and the nearest rivals are all there; the rest are sampled.
        """
        fold, offered = self.folds[number], self.choices[number]
        places = shared_space(self.spaces).values
        weights = np.zeros((len(fold), len(offered)))
        share = min(_FAR / len(offered), 1.0)
        weights[np.random.default_rng([seed, number]).random(weights.shape) < share] = 1 / share
        np.put_along_axis(weights, nearest(places[fold], places[offered], _NEAR), 1, axis=1)
        if self.spaces.words is not None:
            weights[most_overlapping(self.spaces.words, fold, offered, _NEAR)] = 1
        np.fill_diagonal(weights, 1)
        rows, columns = np.nonzero(weights)
        return Pairs.of(fold[rows], offered[columns]), weights[rows, columns]
