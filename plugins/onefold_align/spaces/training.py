"""The labelled pairs that cross-fitting yields, and the score of a subset of their features."""

from dataclasses import replace
from functools import partial

import numpy as np

from onefold.pairwise.trials import HeldOut
from onefold.pipeline.plan import Plan
from onefold.plugin.data import Features, Pairs, Training
from onefold.plugin.stages import SubsetScore
from onefold.toolkit.arrays import Flags
from onefold.toolkit.spaces import SpaceFeaturizer
from onefold_align.spaces.cross_fitting import CrossFit

# The fewer the features, the more strangers each anchor can be set against.
_CELLS, _FEWEST_STRANGERS, _MOST_STRANGERS = 8_000_000, 3, 100


def training_for(featurizer: SpaceFeaturizer, cross_fit: CrossFit, seed: int) -> Training:
    featurize = partial(featurizer.compare, cross_fit.spaces)
    cells = len(featurize(Pairs.of([], [])).columns) * cross_fit.spaces.anchors
    strangers = min(max(_CELLS // cells - 1, _FEWEST_STRANGERS), _MOST_STRANGERS)
    pairs = cross_fit.examples(strangers, seed)
    labels = cross_fit.matches(pairs).astype(np.int8)
    return Training(cross_fit.spaces, pairs, featurize(pairs), featurize, labels, 1, "one-to-one")


def part_of(training: Training, rows: Flags) -> Training:
    assert training.labels is not None
    features = Features(training.features.columns, training.features.values[rows])
    return replace(
        training, pairs=training.pairs[rows], features=features, labels=training.labels[rows]
    )


def subset_score(plan: Plan, training: Training) -> SubsetScore:
    """The matcher learns from half of the anchors, and is scored on the others."""
    even = training.pairs.left % 2 == 0
    learning, testing = part_of(training, even), part_of(training, ~even)
    truth = np.asarray(testing.labels) == 1
    values = testing.features.values
    checked = Features(testing.features.columns, np.concatenate([values[~truth], values[truth]]))
    return HeldOut(plan, learning, checked, np.ones((~truth).sum()), int(truth.sum())).score
