"""Learns from the anchors how much a pair of objects looks like partners."""

from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from onefold.pairwise.trials import fitted_matcher
from onefold.pipeline.plan import Plan
from onefold.plugin.data import Feature, Features, Pairs, Records, Training
from onefold.plugin.stages import Matcher, Selector
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints, logit
from onefold.toolkit.checks import require
from onefold.toolkit.logistic import Line, fit_logistic
from onefold.toolkit.points import Points
from onefold.toolkit.spaces import SpaceFeaturizer, Spaces, as_spaces, rooms
from onefold_align.spaces.cross_fitting import FOLDS, CrossFit
from onefold_align.spaces.hubness import Hubness
from onefold_align.spaces.overlap import joined_words, overlap_signs, partners_overlap
from onefold_align.spaces.training import part_of, subset_score, training_for

# Coordinates in a batch of pairs, which then stays in the processor's cache.
_BATCH_CELLS = 250_000


@dataclass(frozen=True)
class HeldOutScore(Stored, formerly="onefold.spaces.aligner:Trial"):
    """Of `anchors` held out, `first` found their partner first among `crowd` objects."""

    anchors: int
    first: int
    crowd: int

    def validate(self) -> None:
        require(0 <= self.first <= self.anchors and min(self.anchors, self.crowd) > 0, "odd counts")


@dataclass(frozen=True)
class Aligner(Stored):
    """`axes` and `kept` are the featurizer's axes and pair features that selection left.

    With `overlap`, the words that two objects share count too.
    """

    featurizer: SpaceFeaturizer
    matcher: Matcher
    axes: Ints
    kept: Ints
    hubness: Hubness
    calibration: Line
    overlap: bool = False

    def columns(self) -> tuple[Feature, ...]:
        axes = self.featurizer.axes()
        return tuple(axes[number] for number in self.axes)

    def place(self, points: Points, side: int) -> tuple[Floats, Floats]:
        """The objects' places in the shared space, and the room that they have there."""
        places = np.ascontiguousarray(self.featurizer.place(points, side)[:, self.axes])
        return places, self.hubness.room(places, side)

    def features(self, records: Records, pairs: Pairs) -> Features:
        return self.featurizer.compare(records, pairs).keep(self.kept)

    def signs(self, records: Records, pairs: Pairs) -> Floats:
        """The matcher's log odds for each pair, and its objects' shared words or their room."""
        size = max(_BATCH_CELLS // len(self.axes), 1)
        batches = (pairs[start : start + size] for start in range(0, len(pairs), size))
        chances = [self.matcher.predict(self.features(records, batch)) for batch in batches]
        odds = logit(np.concatenate([np.empty(0), *chances]))
        # Beside shared words, room adds nothing but noise that differs from fold to fold.
        if (words := as_spaces(records).words) is not None:
            return np.column_stack([odds, *overlap_signs(words, pairs)])
        room = rooms(records, pairs)
        return np.column_stack([odds, room, np.log(room)])

    def log_ratio(self, records: Records, pairs: Pairs) -> Floats:
        """The logarithm of how much likelier each pair is as partners than as strangers."""
        return self.calibration(self.signs(records, pairs))


def fit_aligner(plan: Plan, spaces: Spaces) -> tuple[Aligner, Selector | None, HeldOutScore]:
    featurizer = cast(SpaceFeaturizer, plan.new("featurizer"))
    featurizer.fit(spaces)
    cross_fit = CrossFit.of(featurizer, spaces)
    training = training_for(featurizer, cross_fit, plan.seed)
    selector, chosen = None, training.features.columns
    if "selector" in plan:
        selector = plan.new("selector")
        chosen = tuple(chosen[i] for i in selector.select(training, subset_score(plan, training)))
    axes = _axes_for(chosen, featurizer)
    cross_fit, hubness = cross_fit.keep(axes), Hubness.of(featurizer, spaces).keep(axes)
    columns, wanted = featurizer.compare(cross_fit.spaces, training.pairs[:1]).columns, set(chosen)
    kept = np.flatnonzero([column in wanted for column in columns])
    raw = Aligner(featurizer, plan.new("matcher"), axes, kept, hubness, Line(np.empty(0), 0.0))
    featurize = partial(raw.features, cross_fit.spaces)
    training = replace(
        training, records=cross_fit.spaces, features=featurize(training.pairs), featurize=featurize
    )
    raw.matcher.fit(training)
    if overlap := partners_overlap(spaces):
        words = joined_words(*cross_fit.spaces.sides)
        cross_fit = replace(cross_fit, spaces=replace(cross_fit.spaces, words=words))
    calibration, trial = _calibrated(plan, raw, cross_fit, training)
    return replace(raw, calibration=calibration, overlap=overlap), selector, trial


def _axes_for(chosen: tuple[Feature, ...], featurizer: SpaceFeaturizer) -> Ints:
    fields = {None, *(column.field for column in chosen)}
    return np.flatnonzero([axis.field in fields for axis in featurizer.axes()])


def _calibrated(
    plan: Plan, raw: Aligner, cross_fit: CrossFit, training: Training
) -> tuple[Line, HeldOutScore]:
    """Scores each fold with a matcher that has not seen it, and fits the odds to those scores."""
    contests = [cross_fit.contest(number, plan.seed) for number in range(FOLDS)]
    by_fold = []
    for fold, (pairs, _) in zip(cross_fit.folds, contests, strict=True):
        matcher = fitted_matcher(plan, part_of(training, ~np.isin(training.pairs.left, fold)))
        by_fold.append(replace(raw, matcher=matcher).signs(cross_fit.spaces, pairs))
    pairs, signs = Pairs.joined([pairs for pairs, _ in contests]), np.vstack(by_fold)
    weights, matches = np.concatenate([w for _, w in contests]), cross_fit.matches(pairs)
    odds = fit_logistic(signs, matches, weights, ridge=0.1)
    ratio = Line(odds.slopes, odds.intercept - np.log(matches.sum() / weights[~matches].sum()))
    if odds.slopes[0] <= 0 and cross_fit.spaces.words is None:
        # A negative slope is noise, so give every pair the same odds and do not invert them.
        ratio = Line(np.zeros_like(odds.slopes), 0.0)
    scores, best_rival = ratio(signs), np.full(cross_fit.spaces.anchors, -np.inf)
    np.maximum.at(best_rival, pairs.left[~matches], scores[~matches])
    first = int((scores[matches] > best_rival).sum())
    return ratio, HeldOutScore(len(best_rival), first, len(cross_fit.choices[-1]))
