"""The shipped pair model for things, set to one table by a few of that table's rates."""

import numpy as np

from onefold.plugin.data import Features, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, logit, sigmoid
from onefold.toolkit.boosting import Boosted
from onefold_auto.comparisons import FieldComparison
from onefold_auto.things.credibility import RARE
from onefold_auto.things.scorecard import Scorecard
from onefold_auto.things.variants import Variants
from onefold_auto.things.word_model import LEARNED, directions

_TITLE_MEASURES = ("similarity", "held", "numbers", "no clash", "codes", "whole", "spelling")
_FORMS = ("amount", "year", "number", "text", "long text", "category")
_ROLES = ("own", "home", "area")
# An entity with many records is worded in many ways, which lowers the mean over its pairs.
_SPREAD = 0.1
# The trees' share in the log odds, for a dedupe and a link. It falls as more of the matches are
# plain copies, since the scorecard then has sure pairs to learn this table's own weights from.
_SAY = (([0.55, 0.8], [1.0, 0.5]), ([0.3, 0.8], [0.55, 0.2]))
# A small table shows little about its terms.
_SAY_BY_SIZE = ([150, 600], [0.25, 1.0])
# A share of the records that is too small to go by, and the share of a title that holds it all.
_FEW, _HELD = 0.02, 0.95
# Codes clash below this similarity, and numbers if a duplicate would keep each with this chance.
# The trees then have no more say than the last figure.
_CLASH, _KEPT_NUMBER, _CLASH_SAY = 0.5, 0.6, 0.4
# Numbers do not clash if a shared term is this likely both to be kept and to name the thing.
_NAMING = 0.3
# Typos are common if this share of the records have one.
_TYPOS, _MOSTLY = 0.01, 0.6
# The least probability of two rows that differ only in a misspelled word.
_SLIP = 0.9
# The fields besides its title that describe a thing, and the most say where matches are rare.
_DESCRIBED, _SPARSE_SAY = 3, 0.5
_PLACES = {name: place for place, name in enumerate(directions(False))}
# Trees that have not seen a kind of table are too doubtful of it. This much log odds, for a dedupe
# and a link, did best on the sets that were left out.
_LIFT = (1.2, 1.6)
# By the share of a side that is linked: log odds for the trees, and for the blend. The latter are
# halved for a side of this many records.
_LIFT_BY_LINKED, _SHIFT_BY_LINKED = ([0.5, 0.7], [0.0, 3.0]), ([0.1, 0.45], [-2.0, 0.0])
_FEW_RECORDS = 50


def input_directions(linking: bool) -> list[int]:
    """For each of `Learned.inputs`: 1 if more may only raise the probability, -1 if only lower."""
    graded = 3 + len(_TITLE_MEASURES) + len(_FORMS) + len(_ROLES)
    return [*directions(linking).values(), *[1] * graded, 1, 1, 1]


class Learned(Stored):
    """The scorecard sums up whatever fields a table has, so that one model fits every table.

    `rates` are the shares of the records that the scorecard matches, whose title another's holds,
    and that have a plain copy. In a `sparse` table few records have a match, so doubtful pairs need
    the scorecard's credibility too.
    """

    variants: Variants | None = None
    shift = typos = 0.0

    def __init__(
        self, training: Training, comparisons: list[FieldComparison], trees: Boosted
    ) -> None:
        self.trees, self.words = trees, [c.column for c in comparisons if c.measure == LEARNED]
        plain = [c for c in comparisons if c.measure != LEARNED]
        self.scorecard = Scorecard(training, plain)
        titles, details = ([c for c in plain if c.role == role] for role in ("title", "detail"))
        self.groups = [
            *([c.column for c in titles if c.measure == measure] for measure in _TITLE_MEASURES),
            *([c.column for c in details if c.form == form] for form in _FORMS),
            *([c.column for c in plain if c.role == role] for role in _ROLES),
        ]
        self.others = [place for place, c in enumerate(plain) if c.role != "title"]
        self._set_blend(training)
        if training.records.split is not None:
            self._follow_prevalence(training)
        else:
            self._follow_typos(training)
            self.variants = Variants(training, comparisons, self.predict(training.features) > 0.5)

    def inputs(self, features: Features) -> Floats:
        probability, points = self.scorecard.judge(features, self.others)
        values, odds = features.values.T, logit(probability).clip(-15, 15)
        unknown = np.full(len(features), np.nan, np.float32)
        rows = [
            *values[self.words],
            odds,
            points.clip(min=0).sum(axis=0),
            points.clip(max=0).sum(axis=0),
            *(np.fmin.reduce(values[group]) if group else unknown for group in self.groups),
            *(np.full(len(features), rate) for rate in self.rates),
        ]
        return np.array(rows, np.float32).T

    def predict(self, features: Features) -> Floats:
        inputs = self.inputs(features)
        learned, scored = self.trees.log_odds(inputs) + self.lift, inputs[:, len(self.words)]
        # Other tables may teach that an odd code is noise. Two that clash seldom are.
        codes = self._title(features, "codes")
        measures = ("sizes clash", "number missing (less)", "kept and telling")
        sizes, numbers, shared = (inputs[:, _PLACES[name]] for name in measures)
        clash = (codes < _CLASH) | (sizes > 0) | ((numbers > _KEPT_NUMBER) & (shared <= _NAMING))
        # Where few rows match, or there are few rows, the table cannot show which words are noise.
        if self.sparse or self.small:
            doubtful = clash | (self._title(features, "no clash") < _CLASH) | self.small
            learned = np.where(doubtful, np.minimum(learned, scored), learned)
        say = np.where(clash & (scored < learned), min(self.say, _CLASH_SAY), self.say)
        if self.small:
            say = np.where(self._title(features, "spelling") > 0, say, _CLASH_SAY)
        probability = sigmoid(say * learned + (1 - say) * scored + self.shift)
        if self.sparse and (credibility := self.scorecard.credibility):
            probability = np.minimum(probability, credibility.of(features))
            probability = np.maximum(probability, self.typos * credibility.mistyped(features))
        if self.variants and (credibility := self.scorecard.credibility):
            slips = self.variants.slips(features) & credibility.mistyped(features)
            probability = np.maximum(probability * self.variants.of(features), _SLIP * slips)
        return probability

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        """Average linkage: one close pair must not join two series of near misses."""
        totals: Floats = np.add.reduceat(self.predict(features), offsets[:-1])
        pairs = np.diff(offsets)
        return sigmoid(logit(totals / pairs) + _SPREAD * np.log(pairs))

    def weigh(self, features: Features) -> Floats:
        """The scorecard's weights, with what the trees add to its verdict put down to the words."""
        weights = self.scorecard.weigh(features)
        added = logit(self.predict(features)) - logit(self.scorecard.predict(features)).clip(
            -15, 15
        )
        weights[:, self.words[0]] = added
        return weights

    def report(self) -> dict[str, object]:
        return {"model": "learned", "notes": self.variants.notes() if self.variants else []}

    def _set_blend(self, training: Training) -> None:
        """How far to go by the trees, from the table's rates."""
        features, linking = training.features, training.records.split is not None
        held, spelled = (self._title(features, measure) for measure in ("held", "spelling"))
        kinds = (self.scorecard.predict(features) > 0.5, held > _HELD, spelled > 0)
        self.rates = scored, _, plain = [_share_of_records(training, pairs) for pairs in kinds]
        learned = _share_of_records(training, self.trees.predict(self.inputs(features)) > 0.5)
        # With other fields to go by, the scorecard is the judge of whether matches are rare.
        if not linking and scored < RARE and len(self.others) >= _DESCRIBED:
            learned = min(learned, scored)
        self.sparse = not linking and max(scored, learned) < RARE
        self.small = not linking and len(training.records) <= _SAY_BY_SIZE[0][0]
        self.lift, copied = _LIFT[linking], (plain + _FEW) / (max(scored, learned) + _FEW)
        if not (linking or self.sparse):
            # Beside many plain copies, the matches that only the trees see are mostly variants.
            copied = max(copied, plain / (scored + 2 * _FEW))
            self.lift *= float(np.interp(copied, _SAY[0][0], [1, 0]))
        by_size = np.interp(len(training.records), *_SAY_BY_SIZE)
        most = _SPARSE_SAY if self.sparse else 1
        self.say = float(min(np.interp(copied, *_SAY[linking]), by_size, most))

    def _follow_typos(self, training: Training) -> None:
        """Where typos are common and mostly believed, those in short names are believed too."""
        if self.sparse and (credibility := self.scorecard.credibility):
            believed = (
                self.predict(training.features)[credibility.mistyped(training.features)] > 0.5
            )
            common = believed.sum() * training.weight >= max(_TYPOS * len(training.records), 20)
            self.typos = float(believed.mean()) if common and believed.mean() > _MOSTLY else 0.0

    def _follow_prevalence(self, training: Training) -> None:
        """The more of a side's records have found a partner, the likelier the others have one."""
        linked = _share_of_records(training, self.predict(training.features) > 0.5)
        split = training.records.split or 0
        size = min(split, len(training.records) - split)
        self.lift += float(np.interp(linked, *_LIFT_BY_LINKED))
        self.shift = float(np.interp(linked, *_SHIFT_BY_LINKED)) * size / (size + _FEW_RECORDS)

    def _title(self, features: Features, measure: str) -> Floats:
        return features.values[:, self.groups[_TITLE_MEASURES.index(measure)][0]]


def _share_of_records(training: Training, chosen: Flags) -> float:
    """Those that have a copy or are in a chosen pair. In a link, of the side with more."""
    records, split = training.records, training.records.split
    found = np.zeros(len(records), bool)
    if training.copies is not None and split is None:
        found = training.copies > 1
    found[training.pairs[chosen].records(len(records))] = True
    sides = np.split(found, [split or 0])
    if training.weight > 1:
        # A sample holds all the pairs of the first records, and only some of the others'.
        sides = [found[: max(round((split or len(records) / 2) / training.weight), 1)]]
    return max(float(side.sum() / (len(side) + 1)) for side in sides)
