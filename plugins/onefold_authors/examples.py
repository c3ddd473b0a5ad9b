"""Turns labelled pairs of papers into examples of the choices that pooling has to make."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from onefold.plugin.authorships import Authorships, NamesakeEvidence, PooledTraining
from onefold.plugin.data import Features, Pairs, ScoredPairs, Training
from onefold.toolkit.arrays import Floats, Hashes, Ints, mix
from onefold_authors.pooling import Pooling

# A labelled record counts as this share of an example, since one person's papers are much alike.
_WORTH = 0.2
_MOST_A_ROUND = 50_000


class GroupExamples(NamedTuple):
    """For pairs of groups: their features, the share of their pairs that match, and a weight."""

    values: Floats
    shares: Floats
    weights: Floats


def group_examples(
    training: Training, labels: Ints, predict: Callable[[Features], Floats]
) -> GroupExamples:
    """From the groups that `predict` makes round by round, or from the pairs if none are pooled.

    Groups grow, and their features change with them, so the first round alone would mislead.
    """
    papers, pairs = cast(Authorships, training.records), training.pairs
    if isinstance(training, PooledTraining) and training.pools_every_column():
        found = _rounds(training, labels, predict)
    else:
        # Within a team there is nothing to decide.
        flags = [column.name == "same team" for column in training.features.columns]
        rows = np.flatnonzero(~training.features.values[:, flags].any(axis=1))
        answers, ones = labels[rows].astype(np.float64), np.ones_like(rows)
        found = [(training.features.values[rows], answers, pairs.left[rows], ones)]
    values, shares, record, stakes = map(np.concatenate, zip(*found, strict=True))
    labelled = pairs.records(len(papers))
    # Weight larger groups more, but damp it so that no one group or name dominates the fit.
    weights = stakes**0.25 / np.bincount(papers.blocks[labelled])[papers.blocks[record]]
    return GroupExamples(
        values, shares, weights * _WORTH * len(labelled) / max(weights.sum(), 1e-9)
    )


def _rounds(
    training: PooledTraining, labels: Ints, predict: Callable[[Features], Floats]
) -> list[tuple[Floats, Floats, Ints, Ints]]:
    """For each two groups, when they first meet: features, share, a record, and their pairs."""
    found: list[tuple[Floats, Floats, Ints, Ints]] = []
    last: Hashes = np.empty(0, np.uint64)

    def rejudge(groups: Ints, ends: Pairs) -> Floats:
        nonlocal last
        features, sizes = training.pooled(groups, ends), np.bincount(groups)
        stakes = sizes[ends.left] * sizes[ends.right]
        keys = mix(mix(np.zeros(len(ends), np.uint64), ends.packed()), stakes)
        new = np.flatnonzero(~np.isin(keys, last))
        new, last = new[:: len(new) // _MOST_A_ROUND + 1], keys
        shares = _shares(training.pairs, labels, groups, ends[new])
        found.append((features.values[new], shares, ends.left[new], stakes[new]))
        return predict(features)

    scored = ScoredPairs(training.pairs, predict(training.features))
    papers = cast(Authorships, training.records)
    Pooling().cluster(NamesakeEvidence(records=papers, scored=scored, rejudge=rejudge))
    return found


def _shares(pairs: Pairs, labels: Ints, groups: Ints, ends: Pairs) -> Floats:
    """The share of matches among the pairs between each two groups, of which there are some."""
    between = Pairs.of(groups[pairs.left], groups[pairs.right]).packed()
    keys, place, counts = np.unique(between, return_inverse=True, return_counts=True)
    shares: Floats = np.bincount(place, labels) / counts
    return shares[np.searchsorted(keys, ends.packed())]
