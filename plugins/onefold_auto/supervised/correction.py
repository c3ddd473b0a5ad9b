"""Learns corrections to the self-taught log odds, and tests by cross-validation that they help."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from onefold.plugin.data import Pairs, Training
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, logit, sigmoid
from onefold.toolkit.boosting import Boosted, Boosting
from onefold.toolkit.checks import require
from onefold.toolkit.components import components
from onefold_auto.competition import contested

# Entities with a labelled match, and labelled non-matches that are not plain to see.
_FEWEST = 20
_MOST_LABELLED, _MOST_ANCHORS = 100_000, 5_000
# An unlabelled pair weighs this much of a labelled one, and all of them this many.
_ANCHOR_WEIGHT, _ANCHORS_WEIGHT = 0.05, 300
_FOLDS = 4
# Further folds add nothing once this many matches have been held out.
_ENOUGH_MATCHES = 1000
_TRUSTS, _LIFTS = (0.25, 0.5, 0.75, 1.0), (0.0, 0.5, 1.0, 2.0, 3.0)
# Standard errors by which the labelled model must be better.
_PROOF, _FAIR_PROOF = 2.5, 1.0
# Held-out labels vouch only for pairs like themselves, and a reviewer's are no fair sample. So a
# correction may make this many matches for each labelled near miss, and undo one for each
# labelled match.
_OVERTURNED = 3


@dataclass(frozen=True)
class Correction(Stored):
    """Moves the self-taught log odds the share `trust` of the way to the labelled model's.

    `lift` makes up for the competition between links, which the trees have partly done already.
    The labels may also show that links should not compete at all.
    """

    trees: Boosted
    trust: float
    lift: float
    competes: bool = True

    def of(self, values: Floats, probability: Floats) -> Floats:
        odds = logit(probability)
        return sigmoid(self.applied(odds, self.trees.log_odds(_inputs(values, odds))))

    def applied(self, odds: Floats, shifts: Floats) -> Floats:
        return (1 - self.trust) * odds + self.trust * (_tempered(odds) + shifts) + self.lift

    def validate(self) -> None:
        sound = isinstance(self.trees, Boosted) and 0 <= self.trust <= 1 and np.isfinite(self.lift)
        require(sound, "the trees' weight is out of range")


def correction(
    training: Training, labels: Ints, odds: Floats, seed: int, fair: bool = False
) -> Correction | None:
    """The correction that does best on held-out labels, or None if its gain could be chance.

    If the labels are a `fair` sample of the pairs to be judged, held-out ones are the whole test,
    and nothing has to protect the rest of the table from them.
    """
    entity = _entities(training.pairs, labels, len(training.records))
    misses = (labels[(odds > 0) | _near_misses(labels, odds)] == 0).sum()
    missed = (labels[odds < 0] == 1).sum()
    informative = (labels == 0).sum() if fair else misses + missed * (misses >= _FEWEST // 2)
    if min(len(np.unique(entity[labels == 1])), informative) < _FEWEST:
        return None
    examples = _Examples(training, labels, odds, fair, seed)
    trees = examples.trees(np.ones(len(examples.rows), bool))
    linking = training.records.split is not None
    shifts = trees.log_odds(_inputs(training.features.values, odds))
    tested, shifts_unseen = examples.held_out(entity)
    shifts[tested] = shifts_unseen

    def errors(log_odds: Floats, competes: bool) -> Floats:
        rivals = linking and competes
        final = _in_turns(training, labels, log_odds, tested) if rivals else log_odds[tested]
        return (sigmoid(final + examples.bias) - labels[tested]) ** 2

    tried = [Correction(trees, *way) for way in product(_TRUSTS, _LIFTS if linking else (0.0,))]
    tried += [Correction(trees, trust, 0.0, False) for trust in _TRUSTS if fair and linking]
    verdicts = _verdicts(training, labels, odds)

    def modest(way: Correction) -> bool:
        changed = _verdicts(training, labels, way.applied(odds, shifts)) != verdicts
        made, unmade = (training.weight * (changed & was).sum() for was in (~verdicts, verdicts))
        return bool(made <= _OVERTURNED * (misses + missed) and unmade <= (labels == 1).sum())

    tried = tried if fair else list(filter(modest, tried))
    if not tried:
        return None
    best = min(tried, key=lambda way: errors(way.applied(odds, shifts), way.competes).sum())
    # One entity's pairs are right or wrong together, so it counts as one observation.
    gains = errors(odds, True) - errors(best.applied(odds, shifts), best.competes)
    by_entity, proof = np.bincount(entity[tested], gains), _FAIR_PROOF if fair else _PROOF
    return best if by_entity.sum() > proof * np.sqrt((by_entity**2).sum()) else None


class _Examples:
    """The labelled pairs, and as anchors some others that keep their self-taught probability.

    The anchors hold the model still wherever the labels say nothing.
    """

    def __init__(
        self, training: Training, labels: Ints, odds: Floats, fair: bool, seed: int
    ) -> None:
        self.seed, random, unknown = seed, np.random.default_rng(seed), np.flatnonzero(labels < 0)
        labelled = random.permutation(np.flatnonzero(labels >= 0))[:_MOST_LABELLED]
        anchors = random.permutation(unknown)[: 0 if fair else _MOST_ANCHORS]
        self.rows = rows = np.concatenate([labelled, anchors])
        self.labels, self.bias = labels[rows], 0.0 if fair else _selection_bias(labels, odds)
        known, tempered = self.labels >= 0, _tempered(odds[rows])
        self.values = _inputs(training.features.values[rows], odds[rows])
        self.targets = np.where(known, self.labels, sigmoid(tempered))
        anchor_weight = min(_ANCHOR_WEIGHT * len(unknown), _ANCHORS_WEIGHT) / max(len(anchors), 1)
        self.weights = np.where(known, 1, anchor_weight)
        self.offset = tempered + self.bias * known
        self.rounds = int(min(60 + 2 * np.sqrt(len(labelled)), 300))

    def trees(self, used: Flags) -> Boosted:
        boosting = Boosting(self.rounds, rate=0.06, depth=5, columns=0.3)
        values, targets, weights = self.values[used], self.targets[used], self.weights[used]
        return boosting.fit(values, targets, weights, offset=self.offset[used], seed=self.seed)

    def held_out(self, entity: Ints) -> tuple[Ints, Floats]:
        """Labelled pairs, and what trees that never saw their entity make of them."""
        folds = np.random.default_rng(self.seed).integers(_FOLDS, size=entity.max() + 1)
        fold_of = np.where(self.labels >= 0, folds[entity[self.rows]], -1)
        rows, shifts, matches = [], [], 0
        for fold in range(_FOLDS):
            unseen = fold_of == fold
            rows.append(self.rows[unseen])
            shifts.append(self.trees(~unseen).log_odds(self.values[unseen]))
            if (matches := matches + self.labels[unseen].sum()) >= _ENOUGH_MATCHES:
                break
        return np.concatenate(rows), np.concatenate(shifts)


def is_fair(labelled: Floats, asked: Floats) -> bool:
    """Whether the labelled pairs and those to be judged are alike in their self-taught log odds,
    by the Kolmogorov-Smirnov distance."""
    if not len(asked):
        return False
    marks = np.quantile(labelled, np.linspace(0.05, 0.95, 19))
    one, other = ((odds[:, None] <= marks).mean(axis=0) for odds in (labelled, asked))
    return bool(
        np.abs(one - other).max() < 0.05 + 1.4 * np.sqrt(1 / len(labelled) + 1 / len(asked))
    )


def _verdicts(training: Training, labels: Ints, log_odds: Floats) -> Flags:
    return contested(training, np.where(labels < 0, sigmoid(log_odds), labels)) > 0.5


def _inputs(values: Floats, odds: Floats) -> Floats:
    inputs = np.empty((len(values), values.shape[1] + 1), np.float32, order="F")
    inputs[:, :-1], inputs[:, -1] = values, _tempered(odds)
    return inputs


def _tempered(odds: Floats) -> Floats:
    """The same order and sign, but never so sure that labels could not overturn it."""
    tempered: Floats = 3 * np.arcsinh(odds / 3)
    return tempered


def _entities(pairs: Pairs, labels: Ints, size: int) -> Ints:
    """The entity of each pair's left record, as far as the labelled matches show it."""
    matches = pairs[labels == 1]
    return components(matches.left, matches.right, size)[pairs.left]


def _in_turns(training: Training, labels: Ints, log_odds: Floats, tested: Ints) -> Floats:
    """The tested pairs' log odds after the competition that the clusterer will hold.

    There the labelled pairs are certain, so here they are too, apart from a few at a time.
    """
    final, guessed = log_odds[tested], sigmoid(log_odds)
    for turn in range(_FOLDS):
        probability, hidden = np.where(labels < 0, guessed, labels), tested[turn::_FOLDS]
        probability[hidden] = guessed[hidden]
        final[turn::_FOLDS] = logit(contested(training, probability)[hidden])
    return final


def _near_misses(labels: Ints, odds: Floats) -> Flags:
    """The likeliest of the pairs that were turned down: about as many as there are matches."""
    accepted, near = int((odds > 0).sum()), np.zeros(len(odds), bool)
    count = max(accepted, 2 * int((labels == 1).sum()), 100)
    # The least likely half holds the plain strangers that came only with the labels.
    count = min(count, (len(odds) - accepted + 1) // 2)
    near[np.argsort(-odds, kind="stable")[accepted : accepted + count]] = True
    return near


def _selection_bias(labels: Ints, odds: Floats) -> float:
    """How much likelier a match was to be labelled than a near miss, as a logarithm.

    People tend to label matches and plain strangers. Taken at face value, such labels would say
    that every pair in between is a match. Up to a factor of 2 is put down to chance.
    """
    likely, near = odds > 0, _near_misses(labels, odds)
    matches = ((labels[likely] == 1).sum() + 0.5) / (likely.sum() + 1)
    misses = ((labels[near] == 0).sum() + 0.5) / (near.sum() + 1)
    return max(float(np.log(matches / misses / 2)), 0.0)
