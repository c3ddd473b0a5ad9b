"""The matcher that needs no labels."""

from typing import Any

from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Matcher
from onefold.toolkit.arrays import Floats, Ints
from onefold_auto.comparisons import comparisons_in
from onefold_auto.events.copies import Copies
from onefold_auto.events.drift import Drift
from onefold_auto.identifiers import Identifiers
from onefold_auto.people.fellegi_sunter import FellegiSunter
from onefold_auto.things import prior
from onefold_auto.things.learned import Learned
from onefold_auto.things.scorecard import Scorecard
from onefold_auto.things.word_model import LEARNED, directions


class SelfTaught(Matcher):
    """Needs no labels: a mixture for people, a scorecard for things, copies for events."""

    identifiers: Identifiers | None = None

    def fit(self, training: Training) -> None:
        comparisons = comparisons_in(training.features, training.records)
        survey, roles = training.records.survey, {comparison.role for comparison in comparisons}
        linking = training.records.split is not None
        self.model: FellegiSunter | Learned | Scorecard | Copies | Drift
        if "given" in roles:
            self.model = FellegiSunter(training, comparisons, self.seed)
        elif drift := Drift.fitting(training, comparisons, self.seed):
            self.model = drift
        elif (
            survey
            and survey.subject is None
            and any(comparison.rarity >= 0 for comparison in comparisons)
        ):
            self.model = Copies(training, comparisons)
        elif sum(comparison.measure == LEARNED for comparison in comparisons) == len(
            directions(linking)
        ):
            trees = prior.shipped().link if linking else prior.shipped().dedupe
            self.model = Learned(training, comparisons, trees)
        else:
            # Another featurizer or a selector has left the trees without their inputs.
            self.model = Scorecard(training, [c for c in comparisons if c.measure != LEARNED])
        if not isinstance(self.model, Copies | Drift):
            identifiers = Identifiers(training, comparisons, self.model.predict)
            self.identifiers = identifiers if identifiers.found else None

    def predict(self, features: Features) -> Floats:
        return self._decided(features, self.model.predict(features))

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        return self._decided(features, self.model.predict_groups(features, offsets), offsets)

    def weigh(self, features: Features) -> Floats:
        weights = self.model.weigh(features)
        if self.identifiers:
            self.identifiers.credit(features, self.model.predict(features), weights)
        return weights

    def report(self) -> dict[str, Any]:
        return self.model.report()

    def _decided(self, features: Features, likely: Floats, offsets: Ints | None = None) -> Floats:
        return self.identifiers.decide(features, likely, offsets) if self.identifiers else likely
