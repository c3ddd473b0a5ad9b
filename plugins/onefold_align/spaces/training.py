"""The labelled pairs that a rehearsal yields, and the score of a subset of their features."""

from dataclasses import replace
from functools import partial

import numpy as np

from onefold.pipeline.plan import Plan
from onefold.plugin.data import Features, Pairs, Training
from onefold.plugin.stages import Matcher, SubsetScore
from onefold.toolkit.arrays import Flags, Ints
from onefold.toolkit.spaces import SpaceFeaturizer
from onefold_align.spaces.rehearsal import Rehearsal

# The fewer the features, the more strangers each anchor can be set against.
_CELLS, _FEWEST_STRANGERS, _MOST_STRANGERS = 8_000_000, 3, 100


def training_for(featurizer: SpaceFeaturizer, rehearsal: Rehearsal, seed: int) -> Training:
    featurize = partial(featurizer.compare, rehearsal.spaces)
    cells = len(featurize(Pairs.of([], [])).columns) * rehearsal.spaces.anchors
    strangers = min(max(_CELLS // cells - 1, _FEWEST_STRANGERS), _MOST_STRANGERS)
    pairs = rehearsal.examples(strangers, seed)
    labels = rehearsal.matches(pairs).astype(np.int8)
    return Training(rehearsal.spaces, pairs, featurize(pairs), featurize, labels, 1, "one-to-one")


def part_of(training: Training, rows: Flags) -> Training:
    assert training.labels is not None
    features = Features(training.features.columns, training.features.values[rows])
    return replace(
        training, pairs=training.pairs[rows], features=features, labels=training.labels[rows]
    )


def fitted_matcher(plan: Plan, training: Training) -> Matcher:
    matcher: Matcher = plan.new("matcher")
    matcher.fit(training)
    return matcher


def subset_score(plan: Plan, training: Training) -> SubsetScore:
    """The matcher learns from half of the anchors, and is scored on the others."""
    even = training.pairs.left % 2 == 0
    learning, testing = part_of(training, even), part_of(training, ~even)
    truth = np.asarray(testing.labels) == 1

    def score(columns: Ints) -> tuple[float, float]:
        narrowed = replace(
            learning,
            features=learning.features.keep(columns),
            featurize=lambda pairs: training.featurize(pairs).keep(columns),
        )
        found = fitted_matcher(plan, narrowed).predict(testing.features.keep(columns)) >= 0.5
        hits = (found & truth).sum()
        return hits / max(found.sum(), 1), hits / truth.sum()

    return score
