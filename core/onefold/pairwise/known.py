"""A person's answers stand, whatever the matcher says."""

import numpy as np

from onefold.files.labels import Labels
from onefold.pairwise.scorer import Scorer
from onefold.plugin.data import Pairs, Records, ScoredPairs
from onefold.toolkit.arrays import Floats, Ints


def scored(scorer: Scorer, records: Records, labels: Labels | None, pairs: Pairs) -> ScoredPairs:
    probability = scorer.score(records, pairs)
    if labels is not None:
        answers = labels.of(pairs)
        probability = np.where(answers < 0, probability, answers)
    return ScoredPairs(pairs, probability)


def judged(
    scorer: Scorer, records: Records, labels: Labels | None, pairs: Pairs, offsets: Ints
) -> Floats:
    """Two groups are apart if any pair between them is, and else together if any pair is."""
    probability = scorer.judge(records, pairs, offsets)
    if labels is None:
        return probability
    answers = labels.of(pairs)
    apart, together = (np.logical_or.reduceat(answers == a, offsets[:-1]) for a in (0, 1))
    return np.select([apart, together], [0.0, 1.0], probability)
