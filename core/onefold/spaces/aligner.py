"""Learns from the anchors how much a pair of objects looks like partners."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from onefold.pipeline.plan import Plan
from onefold.plugin.data import Feature, Features, Pairs, Records, Training
from onefold.plugin.stages import Matcher, Selector, SubsetScore
from onefold.plugin.state import Stored
from onefold.spaces.rehearsal import FOLDS, Rehearsal
from onefold.toolkit.arrays import Flags, Floats, Ints, logit
from onefold.toolkit.logistic import Line, fit_logistic
from onefold.toolkit.points import Points
from onefold.toolkit.spaces import SpaceFeaturizer, Spaces, shared_space

# Feature values in the training set, and coordinates in a batch of pairs.
_TRAINING_CELLS, _BATCH_CELLS = 8_000_000, 1_000_000


@dataclass(frozen=True)
class Trial(Stored):
    """Of `anchors` held out, `first` found their partner first among `crowd` objects."""

    anchors: int
    first: int
    crowd: int


@dataclass(frozen=True)
class Aligner(Stored):
    """`axes` and `kept` are the featurizer's axes and pair features that selection left."""

    featurizer: SpaceFeaturizer
    matcher: Matcher
    axes: Ints
    kept: Ints
    calibration: Line

    def columns(self) -> tuple[Feature, ...]:
        axes = self.featurizer.axes()
        return tuple(axes[number] for number in self.axes)

    def place(self, points: Points, side: int) -> Floats:
        return np.ascontiguousarray(self.featurizer.place(points, side)[:, self.axes])

    def features(self, records: Records, pairs: Pairs) -> Features:
        return self.featurizer.compare(records, pairs).keep(self.kept)

    def log_ratio(self, records: Records, pairs: Pairs) -> Floats:
        """The logarithm of how much likelier each pair is as partners than as strangers."""
        size = max(_BATCH_CELLS // len(self.axes), 1)
        batches = (pairs[start : start + size] for start in range(0, len(pairs), size))
        chances = [self.matcher.predict(self.features(records, batch)) for batch in batches]
        return self.calibration(logit(np.concatenate([np.empty(0), *chances]))[:, None])


def fit_aligner(plan: Plan, spaces: Spaces) -> tuple[Aligner, Selector | None, Trial]:
    featurizer: SpaceFeaturizer = plan.new("featurizer")
    featurizer.fit(spaces)
    rehearsal = Rehearsal.of(featurizer, spaces)
    training = _training(featurizer, rehearsal, plan.seed)
    selector, chosen = None, training.features.columns
    if "selector" in plan:
        selector = plan.new("selector")
        chosen = training.features.keep(
            selector.select(training, _subset_score(plan, training))
        ).columns
    rehearsal, axes = _narrowed(rehearsal, chosen)
    columns, wanted = featurizer.compare(rehearsal.spaces, training.pairs[:1]).columns, set(chosen)
    kept = np.flatnonzero([column in wanted for column in columns])
    raw = Aligner(featurizer, plan.new("matcher"), axes, kept, Line(np.ones(1), 0.0))
    featurize = partial(raw.features, rehearsal.spaces)
    training = replace(
        training, records=rehearsal.spaces, features=featurize(training.pairs), featurize=featurize
    )
    raw.matcher.fit(training)
    calibration, trial = _calibrated(plan, raw, rehearsal, training)
    return replace(raw, calibration=calibration), selector, trial


def _training(featurizer: SpaceFeaturizer, rehearsal: Rehearsal, seed: int) -> Training:
    featurize = partial(featurizer.compare, rehearsal.spaces)
    cells = len(featurize(Pairs.of([], [])).columns) * rehearsal.spaces.anchors
    pairs = rehearsal.examples(int(np.clip(_TRAINING_CELLS // cells - 1, 3, 100)), seed)
    labels = rehearsal.matches(pairs).astype(np.int8)
    return Training(rehearsal.spaces, pairs, featurize(pairs), featurize, labels, 1, "one-to-one")


def _narrowed(rehearsal: Rehearsal, chosen: tuple[Feature, ...]) -> tuple[Rehearsal, Ints]:
    """Without the axes that none of the chosen pair features needs."""
    fields, shared = {None, *(column.field for column in chosen)}, shared_space(rehearsal.spaces)
    axes = np.flatnonzero([axis.field in fields for axis in shared.columns])
    return replace(rehearsal, spaces=replace(rehearsal.spaces, shared=shared.keep(axes))), axes


def _part(training: Training, rows: Flags) -> Training:
    assert training.labels is not None
    features = Features(training.features.columns, training.features.values[rows])
    return replace(
        training, pairs=training.pairs[rows], features=features, labels=training.labels[rows]
    )


def _fitted(plan: Plan, training: Training) -> Matcher:
    matcher: Matcher = plan.new("matcher")
    matcher.fit(training)
    return matcher


def _subset_score(plan: Plan, training: Training) -> SubsetScore:
    """The matcher learns from half of the anchors, and is scored on the others."""
    even = training.pairs.left % 2 == 0
    learning, testing = _part(training, even), _part(training, ~even)
    truth = np.asarray(testing.labels) == 1

    def score(columns: Ints) -> tuple[float, float]:
        narrowed = replace(
            learning,
            features=learning.features.keep(columns),
            featurize=lambda pairs: training.featurize(pairs).keep(columns),
        )
        found = _fitted(plan, narrowed).predict(testing.features.keep(columns)) >= 0.5
        hits = (found & truth).sum()
        return hits / max(found.sum(), 1), hits / truth.sum()

    return score


def _calibrated(
    plan: Plan, raw: Aligner, rehearsal: Rehearsal, training: Training
) -> tuple[Line, Trial]:
    """Scores each fold with a matcher that has not seen it, and fits the odds to those scores."""
    contests = [rehearsal.contest(number, plan.seed) for number in range(FOLDS)]
    scores = []
    for fold, (pairs, _) in zip(rehearsal.folds, contests, strict=True):
        matcher = _fitted(plan, _part(training, ~np.isin(training.pairs.left, fold)))
        scores.append(replace(raw, matcher=matcher).log_ratio(rehearsal.spaces, pairs))
    pairs, score = Pairs.joined([pairs for pairs, _ in contests]), np.concatenate(scores)
    weights, matches = np.concatenate([w for _, w in contests]), rehearsal.matches(pairs)
    line = fit_logistic(score[:, None], matches, weights)
    prior = np.log(matches.sum() / weights[~matches].sum())
    # A matcher that does worse than chance has found nothing, and not the opposite.
    line = (
        Line(line.slopes, line.intercept - prior) if line.slopes[0] > 0 else Line(np.zeros(1), 0.0)
    )
    best_rival = np.full(rehearsal.spaces.anchors, -np.inf)
    np.maximum.at(best_rival, pairs.left[~matches], score[~matches])
    first = int((score[matches] > best_rival).sum())
    return line, Trial(len(best_rival), first, len(rehearsal.crowds[-1]))
