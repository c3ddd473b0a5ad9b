"""The matcher that needs no labels."""

from typing import Any

from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Matcher
from onefold.toolkit.arrays import Floats, Ints
from onefold_auto.clues import clues_in
from onefold_auto.events.copies import Copies
from onefold_auto.people.mixture import Mixture
from onefold_auto.things.scorecard import Scorecard


class SelfTaught(Matcher):
    """Needs no labels: a mixture for people, a scorecard for things, copies for events."""

    def fit(self, training: Training) -> None:
        clues = clues_in(training.features, training.records)
        survey, roles = training.records.survey, {clue.role for clue in clues}
        self.model: Mixture | Scorecard | Copies
        if "given" in roles:
            self.model = Mixture(training, clues, self.seed)
        elif survey and survey.subject is None and any(clue.rarity >= 0 for clue in clues):
            self.model = Copies(training, clues)
        else:
            self.model = Scorecard(training, clues)

    def predict(self, features: Features) -> Floats:
        return self.model.predict(features)

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        return self.model.predict_groups(features, offsets)

    def weigh(self, features: Features) -> Floats:
        return self.model.weigh(features)

    def report(self) -> dict[str, Any]:
        return self.model.report()
