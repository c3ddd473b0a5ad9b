"""Compares two authorships by all that their groups have published."""

from typing import cast

import numpy as np
from pydantic import Field as Option
from scipy import sparse

from onefold.plugin.authorships import Authorships
from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.stages import Featurizer, StageOptions
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.points import unit_rows
from onefold.toolkit.vectors import Vectors
from onefold_auto.authors.topics import topics_of

# Words that nearly every organisation has, as the bibliography may be too small to show.
_ANY_ORGANISATION = r"\b(univ|dep|inst|scho|sch\b|coll|lab|cent|facu)\w*"
_COLUMNS = (
    Feature("coauthors", "coauthors"),
    Feature("organisation", "organisation"),
    Feature("venue", "venue"),
    Feature("words", "title"),
    Feature("phrases", "title"),
    Feature("topic", "title"),
    Feature("area", "title"),
    Feature("name rarity", measure="name rarity"),
    Feature("crowding", measure="crowding"),
    Feature("same team", measure="flag"),
)
# A name with more teams than this has shown itself more ambiguous than its rarity can say.
_CROWD = 100
_BATCH = 50_000


class Profiles(Featurizer):
    """Cosines between pooled co-authors, organisations, venues, words, phrases and topics.

    The groups are the teams that shared co-authors make, until a clusterer asks for others.
    """

    class Options(StageOptions):
        topics: int = Option(64, ge=4, le=512, description="Dimensions of the latent topics.")

    needs = frozenset({"authorships", "pairs"})
    gives = frozenset({"pair features", "pooled features"})

    def fit(self, records: Records) -> None:
        papers = cast(Authorships, records)
        titles, venues = papers.texts("title", "keywords"), papers.texts("venue")
        venues = venues.str.replace_all(r"\b\d+( ?(st|nd|rd|th))?\b", "")
        organisations = papers.texts("organisation").str.replace_all(_ANY_ORGANISATION, "")
        words, venue = Vectors.stems(titles, 6), Vectors.matching(venues.str.replace_all(" ", ""))
        self.views = [
            papers.coauthors,
            Vectors.stems(organisations, 4),
            venue,
            words,
            Vectors.phrases(titles, 6),
        ]
        self.teams = papers.teams()
        teams = np.bincount(papers.blocks[np.unique(self.teams)])
        self.crowding = np.log1p(teams / _CROWD)[papers.blocks].astype(np.float32)
        lesser = (venue, Vectors.stems(venues, 4), Vectors.stems(papers.texts("abstract"), 6))
        texts = [(words, 1.0), *((view, 0.5) for view in lesser)]
        self.topics = topics_of(texts, self.teams, self.options.topics, self.seed)

    def compare(self, records: Records, pairs: Pairs) -> Features:
        papers = cast(Authorships, records)
        if len(pairs) == 0:
            return Features(_COLUMNS, np.empty((0, len(_COLUMNS)), np.float32))
        # Only the blocks that the pairs are in need pooling.
        start = int(np.searchsorted(papers.blocks, papers.blocks[pairs.left.min()], "left"))
        stop = int(np.searchsorted(papers.blocks, papers.blocks[pairs.right.max()], "right"))
        groups = (self.teams if papers.groups is None else papers.groups)[start:stop] - start
        ends = Pairs.of(groups[pairs.left - start], groups[pairs.right - start])
        _, first, place = np.unique(ends.packed(), return_index=True, return_inverse=True)
        values = self._between(ends[first], groups, papers.rarity[start:stop], start)
        return Features(_COLUMNS, values[place])

    def _between(self, ends: Pairs, groups: Ints, rarity: Floats, start: int) -> Floats:
        size, left, right = len(groups), ends.left, ends.right
        pooled = (view.part(start, start + size).pooled(groups, size) for view in self.views)
        topics = self.topics[start : start + size]
        areas = unit_rows(topics[:, : self.options.topics // 4])
        fullest = np.zeros(size, np.float32)
        np.maximum.at(fullest, groups, rarity)
        values = np.column_stack(
            [
                *(view.dots(left, right) for view in pooled),
                *(_topic_cosines(rows, groups, ends) for rows in (topics, areas)),
                np.minimum(fullest[left], fullest[right]),
                self.crowding[start + left],
                left == right,
            ]
        )
        return values.astype(np.float32)


def _topic_cosines(topics: Floats, groups: Ints, ends: Pairs) -> Floats:
    size = len(groups)
    members = sparse.csr_array((np.ones(size, np.float32), (groups, np.arange(size))), (size, size))
    pooled = unit_rows(members @ topics)
    batches = (ends[start : start + _BATCH] for start in range(0, len(ends), _BATCH))
    return np.concatenate([(pooled[some.left] * pooled[some.right]).sum(1) for some in batches])
