"""What the network learns from: the user's labels, or else the links that the data is sure of."""

from collections.abc import Callable

import numpy as np

from onefold.plugin.authorships import Authorships
from onefold.plugin.data import Pairs, Records
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold.toolkit.components import components
from onefold_gcn.embedding import Space

# 1 for a match, 0 for a non-match, -1 where it cannot say.
Labeller = Callable[[Pairs], Ints]

# Mean similarities above and below which two rows are surely the same, or surely not.
ALIKE, UNLIKE = 0.8, 0.5
_SAME_ORGANISATION, _OTHER_ORGANISATION = 0.7, 0.2
_OTHER_SUBJECT = 0.5


def from_labels(pairs: Pairs, labels: Ints, size: int) -> Labeller:
    """The labels and what follows from them: a match's matches are matches too."""
    matches, others = pairs[labels == 1], pairs[labels == 0]
    entity = components(matches.left, matches.right, size)
    apart = Pairs.of(entity[others.left], entity[others.right]).distinct().packed()

    def teach(asked: Pairs) -> Ints:
        ends = Pairs.of(entity[asked.left], entity[asked.right])
        return np.select([ends.left == ends.right, np.isin(ends.packed(), apart)], [1, 0], -1)

    return teach


def from_data(records: Records, space: Space, near: Pairs) -> Labeller:
    """Matches are chains of sure links. Non-matches are in different chains, and plainly unlike."""
    papers = records if isinstance(records, Authorships) else None
    links = near[_alike(space, near, papers is not None)]
    if papers is None:
        entity = components(links.left, links.right, len(records))
    else:
        entity = papers.constraints.unite(links, papers.teams())

    def teach(asked: Pairs) -> Ints:
        same = entity[asked.left] == entity[asked.right]
        return np.select([same, _unlike(space, asked, papers is not None)], [1, 0], -1)

    return teach


def mean_similarity(space: Space, pairs: Pairs) -> Floats:
    similar = [column.measure == "similarity" for column in space.columns()]
    means: Floats = np.nanmean(space.similarities(pairs.left, pairs.right)[:, similar], axis=1)
    return means


def _alike(space: Space, pairs: Pairs, papers: bool) -> Ints:
    if papers:
        return np.flatnonzero(_organisations(space, pairs) > _SAME_ORGANISATION)
    return np.flatnonzero(mean_similarity(space, pairs) > ALIKE)


def _unlike(space: Space, pairs: Pairs, papers: bool) -> Flags:
    if not papers:
        return mean_similarity(space, pairs) < UNLIKE
    subject = space.similarities(pairs.left, pairs.right)[:, 0]
    organisation = _organisations(space, pairs)
    return np.where(
        np.isnan(organisation), subject < _OTHER_SUBJECT, organisation < _OTHER_ORGANISATION
    )


def _organisations(space: Space, pairs: Pairs) -> Floats:
    if "organisation" not in space.exact:
        return np.full(len(pairs), np.nan)
    return space.exact["organisation"].dots(pairs.left, pairs.right)
