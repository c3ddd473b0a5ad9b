"""A fitted featurizer, selector and matcher, as one thing that scores pairs."""

from dataclasses import dataclass

import numpy as np

from onefold.pairwise.trials import fitted_matcher, narrowed, subset_score
from onefold.pipeline.plan import Plan
from onefold.plugin.data import Feature, Features, Pairs, Records, Training
from onefold.plugin.stages import Featurizer, Matcher, Selector
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints


@dataclass(frozen=True)
class Scorer(Stored):
    """`columns` are those that the matcher was fitted on."""

    featurizer: Featurizer
    matcher: Matcher
    columns: tuple[Feature, ...]
    selector: Selector | None = None

    def features(self, records: Records, pairs: Pairs) -> Features:
        return self.arranged(self.featurizer.compare(records, pairs))

    def arranged(self, features: Features) -> Features:
        """A column of a saved model that this table cannot give is unknown."""
        if features.columns == self.columns:
            return features
        places = {(column.name, column.field): i for i, column in enumerate(features.columns)}
        values = np.full((len(features), len(self.columns)), np.nan, np.float32)
        for i, column in enumerate(self.columns):
            if (place := places.get((column.name, column.field))) is not None:
                values[:, i] = features.values[:, place]
        return Features(self.columns, values)

    def score(self, records: Records, pairs: Pairs, features: Features | None = None) -> Floats:
        """`features` spare the featurizer, if it has compared these pairs before."""
        if not len(pairs):
            return np.empty(0)
        return self.matcher.predict(
            self.arranged(features or self.featurizer.compare(records, pairs))
        )

    def judge(self, records: Records, pairs: Pairs, offsets: Ints) -> Floats:
        return self.matcher.predict_groups(self.features(records, pairs), offsets)


def fit_scorer(plan: Plan, featurizer: Featurizer, training: Training) -> Scorer:
    selector = None
    if "selector" in plan:
        selector = plan.new("selector")
        score = subset_score(plan, training, selector.stand_ins(training))
        training = narrowed(training, selector.select(training, score))
    return Scorer(featurizer, fitted_matcher(plan, training), training.features.columns, selector)
