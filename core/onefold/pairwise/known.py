"""A person's answers stand, whatever the matcher says."""

from dataclasses import dataclass

import numpy as np

from onefold.files.labels import Labels
from onefold.pairwise.decisions import Decisions
from onefold.plugin.data import Pairs, ScoredPairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints


@dataclass(frozen=True)
class Known(Stored):
    """Labels and decisions between records. Where they disagree, the decision wins."""

    labels: Labels | None
    decisions: Decisions | None

    def of(self, pairs: Pairs) -> Ints:
        """1 for a match, 0 for a non-match and -1 where nothing is known."""
        answers: Ints = np.full(len(pairs), -1, np.int8)
        for source in (self.decisions, self.labels):
            if source is not None:
                answers = np.where(answers < 0, source.of(pairs), answers)
        return answers

    def examples(self) -> Pairs:
        """The sorted pairs that are worth learning from."""
        labelled = [self.labels.examples()] if self.labels else []
        return Pairs.joined(
            labelled + ([self.decisions.pairs] if self.decisions else [])
        ).distinct()

    def judged(self) -> ScoredPairs:
        """The examples, each with 1 for a match or 0."""
        pairs = self.examples()
        judged = ScoredPairs(pairs, self.of(pairs).astype(float))
        return judged[judged.probability >= 0]


def overruled(answers: Ints | None, scored: ScoredPairs) -> ScoredPairs:
    if answers is None:
        return scored
    return ScoredPairs(scored.pairs, np.where(answers < 0, scored.probability, answers))


def judged(answers: Ints | None, probability: Floats, offsets: Ints) -> Floats:
    """Two groups are apart if any pair between them is, and else together if any pair is."""
    if answers is None:
        return probability
    apart, together = (np.logical_or.reduceat(answers == a, offsets[:-1]) for a in (0, 1))
    return np.select([apart, together], [0.0, 1.0], probability)
