"""A fitted featurizer, selector and matcher, as one thing that scores pairs."""

from dataclasses import dataclass, replace

import numpy as np

from onefold.pipeline.plan import Plan
from onefold.plugin.data import Features, Pairs, Records, Training
from onefold.plugin.stages import Featurizer, Matcher, Selector, SubsetScore
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints


@dataclass(frozen=True)
class Scorer(Stored):
    featurizer: Featurizer
    matcher: Matcher
    selector: Selector | None = None
    kept: Ints | None = None

    def features(self, records: Records, pairs: Pairs) -> Features:
        features = self.featurizer.compare(records, pairs)
        return features if self.kept is None else features.keep(self.kept)

    def score(self, records: Records, pairs: Pairs) -> Floats:
        return self.matcher.predict(self.features(records, pairs)) if len(pairs) else np.empty(0)

    def judge(self, records: Records, pairs: Pairs, offsets: Ints) -> Floats:
        return self.matcher.predict_groups(self.features(records, pairs), offsets)


def fit_scorer(plan: Plan, featurizer: Featurizer, training: Training) -> Scorer:
    selector, kept = None, None
    if "selector" in plan:
        selector = plan.new("selector")
        kept = selector.select(training, _subset_score(plan, training))
        training = _narrowed(training, kept)
    return Scorer(featurizer, _fitted(plan, training), selector, kept)


def _fitted(plan: Plan, training: Training) -> Matcher:
    matcher: Matcher = plan.new("matcher")
    matcher.fit(training)
    return matcher


def _narrowed(training: Training, columns: Ints) -> Training:
    return replace(
        training,
        features=training.features.keep(columns),
        featurize=lambda pairs: training.featurize(pairs).keep(columns),
    )


def _subset_score(plan: Plan, training: Training) -> SubsetScore:
    """Scores against the labels or, without any, against the verdicts from all the columns."""
    truth = training.labels
    if truth is None:
        truth = (_fitted(plan, training).predict(training.features) >= 0.5).astype(np.int8)

    def score(columns: Ints) -> tuple[float, float]:
        narrowed = _narrowed(training, columns)
        found = (_fitted(plan, narrowed).predict(narrowed.features) >= 0.5) & (truth >= 0)
        hits = (found & (truth == 1)).sum()
        return hits / max(found.sum(), 1), hits / max((truth == 1).sum(), 1)

    return score
