"""What a pair's name and the sizes of its groups say, whatever their papers are about."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from onefold.plugin.authorships import Authorships
from onefold.plugin.data import Feature, Pairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.points import unit_rows
from onefold_authors.topics import membership

# These are about the whole name, and the others about the two groups.
OF_NAME = ("name rarity", "surname rarity", "crowding", "name size", "concentration", "coherence")
_MEASURES = (*OF_NAME, "smaller group", "larger group", "decades apart")
COLUMNS = (*(Feature(m, measure=m) for m in _MEASURES), Feature("same team", measure="flag"))

# A name with more teams than this has shown itself more ambiguous than its rarity can say.
_CROWD = 100
# A mean over a name's pairs leans on this many more, so that a small name says little.
_PRIOR_PAIRS = 10
# Two careers that are further apart than this are no less alike.
_MOST_DECADES = 5
# Two spans of years that miss each other by this much still half count as one time.
_SLACK_YEARS = 1
# More papers than this show a group's places and co-authors no better.
_ESTABLISHED = 8


@dataclass(frozen=True)
class Context(Stored):
    """By block: `crowding` grows with its teams, and `coherence` is how alike their subjects are.

    One person's teams share a subject, and many people's do not.
    """

    crowding: Floats
    coherence: Floats
    years: Floats

    @classmethod
    def of(cls, papers: Authorships, teams: Ints, subjects: list[Floats]) -> Self:
        leaders = np.unique(teams)
        blocks = papers.blocks[leaders]
        counts, coherence = np.bincount(blocks), np.zeros(blocks[-1] + 1)
        for rows in subjects:
            pooled = unit_rows(membership(teams)[leaders] @ rows)
            sums = membership(blocks, len(counts)) @ pooled
            # The square of a sum holds every two teams' cosine, with no loop over pairs.
            coherence += (sums**2).sum(axis=1) - np.bincount(blocks, pooled.any(axis=1))
        coherence /= counts * (counts - 1) + _PRIOR_PAIRS
        years = papers.texts("year").cast(pl.Float32, strict=False).to_numpy()
        return cls(np.log1p(counts / _CROWD), coherence, years)

    def between(self, papers: Authorships, ends: Pairs, groups: Ints, start: int) -> list[Floats]:
        """The `COLUMNS` for pairs of `groups`, which are of whole blocks from record `start` on."""
        span, left, right = slice(start, start + len(groups)), ends.left, ends.right
        blocks, sizes = papers.blocks[span] - papers.blocks[start], np.bincount(groups)
        fullest = np.zeros(len(groups), np.float32)
        np.maximum.at(fullest, groups, papers.rarity[span])
        counts = np.bincount(blocks)
        # The share of the name's pairs of papers that are already one person's.
        together = np.bincount(blocks, sizes[groups] - 1) + 1
        concentration = together / (counts * (counts - 1) + _PRIOR_PAIRS)
        years, block = _means(self.years[span], groups), papers.blocks[start + left]
        return [
            np.minimum(fullest[left], fullest[right]),
            papers.surname_rarity[start + left],
            self.crowding[block],
            np.log(counts)[blocks[left]],
            np.log(concentration)[blocks[left]],
            3 * self.coherence[block],
            np.log(np.minimum(sizes[left], sizes[right])),
            np.log(np.maximum(sizes[left], sizes[right])),
            np.minimum(np.abs(years[left] - years[right]) / 10, _MOST_DECADES),
            (left == right).astype(np.float32),
        ]

    def side_by_side(self, ends: Pairs, groups: Ints, start: int) -> Floats:
        """How much two groups published at one time: the logarithm of the smaller's papers, less
        the further apart their years are. One after the other, they may be a person who moved."""
        sizes, years = np.bincount(groups), self.years[start : start + len(groups)]
        middle = _means(years, groups)
        spread = np.sqrt(_means((years - middle[groups]) ** 2, groups))
        reach = spread[ends.left] + spread[ends.right] + _SLACK_YEARS
        gap = np.nan_to_num((middle[ends.left] - middle[ends.right]) / reach)
        smaller = np.minimum(sizes[ends.left], sizes[ends.right]).clip(max=_ESTABLISHED)
        concurrent: Floats = np.log(smaller) / (1 + gap**2)
        return concurrent


def _means(values: Floats, groups: Ints) -> Floats:
    """Of each group's known values; NaN if it has none."""
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, np.nan_to_num(values)) / np.bincount(groups, ~np.isnan(values))
