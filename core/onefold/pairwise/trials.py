"""Tries the job's matcher on subsets of the feature columns, for a selector."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from onefold.pipeline.plan import Plan
from onefold.plugin.data import Features, Pairs, Training
from onefold.plugin.stages import Matcher, SubsetScore
from onefold.toolkit.arrays import Flags, Floats, Ints

# A selector may try thousands of subsets, so a trial fits and checks on this many pairs.
_UNLABELLED, _LABELLED, _CHECKED = 2000, 600, 600
_FEWEST_LABELS = 10
_REMEMBERED = 8


def fitted_matcher(plan: Plan, training: Training) -> Matcher:
    matcher: Matcher = plan.new("matcher")
    matcher.fit(training)
    return matcher


def narrowed(training: Training, columns: Ints) -> Training:
    return replace(
        training,
        features=training.features.keep(columns),
        featurize=lambda pairs: training.featurize(pairs).keep(columns),
    )


def subset_score(plan: Plan, training: Training, stand_ins: Features | None = None) -> SubsetScore:
    """Fits on some pairs and scores on others, against the labels.

    With too few labels, the truth is the matcher's verdict from all the columns, and a selector's
    `stand_ins` may take the place of its matches.
    """
    random, labels = np.random.default_rng(plan.seed), training.labels
    if labels is not None and min((labels == 0).sum(), (labels == 1).sum()) >= _FEWEST_LABELS:
        held_out = _alternate(labels, random)
        fitted = _sample(training, ~held_out, random)
        values = training.features.values[held_out]
        classes = [values[labels[held_out] == answer] for answer in (0, 1)]
    else:
        fitted = _sample(training, np.ones(len(training.pairs), bool), random)
        verdicts = fitted_matcher(plan, training).predict(training.features) >= 0.5
        if labels is not None:
            verdicts = np.where(labels < 0, verdicts, labels == 1)
        classes = [training.features.values[chosen] for chosen in (~verdicts, verdicts)]
        if stand_ins is not None:
            wanted = max(len(classes[1]), _FEWEST_LABELS)
            return _thinned(plan, fitted, classes[0], stand_ins.values, wanted, random)
    return _thinned(plan, fitted, classes[0], classes[1], len(classes[1]), random)


@dataclass(frozen=True)
class HeldOut:
    """Scores subsets with a matcher that is fitted on `fitted`, and checked on other pairs.

    `checked` has the non-matches first, each standing for its weight, and then the matches, which
    together stand for `expected`.
    """

    plan: Plan
    fitted: Training
    checked: Features
    weights: Floats
    expected: int

    def score(self, columns: Ints) -> tuple[float, float]:
        matcher = fitted_matcher(self.plan, narrowed(self.fitted, columns))
        found = matcher.predict(self.checked.keep(columns)) >= 0.5
        wrong, right = np.split(found, [len(self.weights)])
        recall = right.sum() / max(len(right), 1)
        hits = recall * self.expected
        return float(hits / max(hits + self.weights[wrong].sum(), 1e-9)), float(recall)


def _thinned(
    plan: Plan,
    fitted: Training,
    others: Floats,
    matches: Floats,
    expected: int,
    random: np.random.Generator,
) -> SubsetScore:
    """Checks on a weighted sample of the non-matches, `others`, and of the matches."""
    # Mistakes are made on the few most similar non-matches, so those are all checked.
    similarities = [c.measure == "similarity" for c in fitted.features.columns]
    order = np.argsort(-np.nansum(others[:, similarities], axis=1), kind="stable")
    hard, easy = order[:_CHECKED], order[_CHECKED:]
    drawn = random.permutation(easy)[:_CHECKED]
    weights = np.repeat([1, len(easy) / max(len(drawn), 1)], [len(hard), len(drawn)])
    matches = matches[random.permutation(len(matches))[:_CHECKED]]
    values = np.concatenate([others[hard], others[drawn], matches])
    checked = Features(fitted.features.columns, values)
    return HeldOut(plan, fitted, checked, weights, expected).score


def _alternate(labels: Ints, random: np.random.Generator) -> Flags:
    """A random half of each class."""
    half = np.zeros(len(labels), bool)
    for answer in (0, 1):
        half[random.permutation(np.flatnonzero(labels == answer))[::2]] = True
    return half


def _sample(training: Training, allowed: Flags, random: np.random.Generator) -> Training:
    """A few unlabelled pairs, and a few labelled ones with the classes in proportion."""
    labels = np.full(len(allowed), -1) if training.labels is None else training.labels
    groups = [np.flatnonzero(allowed & (labels == answer)) for answer in (-1, 0, 1)]
    share = _LABELLED / max(len(groups[1]) + len(groups[2]), 1)
    counts = [_UNLABELLED, *(max(round(share * len(g)), 5 * _FEWEST_LABELS) for g in groups[1:])]
    drawn = [random.permutation(g)[:count] for g, count in zip(groups, counts, strict=True)]
    rows = np.sort(np.concatenate(drawn))
    return replace(
        training,
        pairs=training.pairs[rows],
        features=Features(training.features.columns, training.features.values[rows]),
        featurize=_remembering(training.featurize),
        labels=None if training.labels is None else training.labels[rows],
        weight=training.weight * len(allowed) / max(len(rows), 1),
    )


def _remembering(featurize: Callable[[Pairs], Features]) -> Callable[[Pairs], Features]:
    """Every trial's matcher asks about the same random pairs."""
    seen: dict[bytes, Features] = {}

    def remembered(pairs: Pairs) -> Features:
        if (key := pairs.packed().tobytes()) not in seen:
            if len(seen) >= _REMEMBERED:
                seen.clear()
            seen[key] = featurize(pairs)
        return seen[key]

    return remembered
