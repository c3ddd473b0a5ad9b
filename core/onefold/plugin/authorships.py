"""The records and the evidence that the authors job hands its stages."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from onefold.plugin.data import Evidence, Features, Pairs, Records, Training
from onefold.plugin.stages import Featurizer
from onefold.toolkit.arrays import Floats, Ints, run_starts
from onefold.toolkit.constraints import Constraints
from onefold.toolkit.vectors import Vectors

# A shard is whole blocks: this many records or more, so long as there are not too many shards.
_SHARD_RECORDS, _MOST_SHARDS = 1000, 256
# Shared co-authors make a team when chance would supply them this rarely.
_COINCIDENCE = 0.05
TEAM_WINDOW = 4


@dataclass(frozen=True, kw_only=True)
class Authorships(Records):
    """One record for each author on a paper who is to be resolved.

    The fields are title, coauthors, organisation, venue, keywords, abstract and year. Records
    are sorted by `blocks`: a block is a name and its variants, and no person spans two.
    `rarity` is minus the logarithm of the chance that a stranger has the record's name, of
    which `surname_rarity` is the surname's part.
    `coauthors` weighs each by the root of minus the logarithm of the chance that a stranger's
    paper has that co-author. `namesakes` numbers each first name and surname, and `names` holds
    the rarity of each fuller or shorter form of the name. `papers` numbers the papers.
    `groups`, if set, asks for features pooled over those groups.
    """

    blocks: Ints
    rarity: Floats
    surname_rarity: Floats
    coauthors: Vectors
    namesakes: Ints
    names: Vectors
    papers: Ints
    emails: Vectors
    references: Vectors
    constraints: Constraints
    groups: Ints | None = None

    def texts(self, *names: str) -> pl.Series:
        """Each record's normalised values of these fields, joined."""
        columns = [
            field.values.gather(pl.Series(field.codes).replace(-1, None)).alias(field.name)
            for field in self.fields
            if field.name in names
        ]
        return pl.select(pl.concat_str(columns, separator=" ", ignore_nulls=True)).to_series()

    def shards(self) -> Ints:
        """The records at which shards start, and the end of the last."""
        starts = np.flatnonzero(run_starts(self.blocks))
        size = max(_SHARD_RECORDS, len(self) // _MOST_SHARDS + 1)
        return np.append(starts[run_starts(starts // size)], len(self))

    def part(self, start: int, stop: int) -> Self:
        """Some whole blocks, numbered from 0."""
        return type(self)(
            stop - start,
            tuple(replace(field, codes=field.codes[start:stop]) for field in self.fields),
            blocks=self.blocks[start:stop],
            rarity=self.rarity[start:stop],
            surname_rarity=self.surname_rarity[start:stop],
            coauthors=self.coauthors.part(start, stop),
            namesakes=self.namesakes[start:stop],
            names=self.names.part(start, stop),
            papers=self.papers[start:stop],
            emails=self.emails.part(start, stop),
            references=self.references.part(start, stop),
            constraints=self.constraints.part(start, stop),
        )

    def teams(self) -> Ints:
        """Groups tied together by co-authors, or identifiers, that chance is unlikely to explain.

        The more records a block has, the rarer the shared co-authors must be.
        """
        pairs = self.coauthors.sharing(self.blocks, TEAM_WINDOW)
        surprise = self.coauthors.dots(pairs.left, pairs.right)
        sure = surprise > np.log(np.bincount(self.blocks)[self.blocks[pairs.left]] / _COINCIDENCE)
        ties = pairs[sure][np.argsort(-surprise[sure], kind="stable")]
        mailed = self.emails.sharing(self.blocks, TEAM_WINDOW)
        return self.constraints.unite(Pairs.joined([self.constraints.bound, mailed, ties]))


class SearchingFeaturizer(Featurizer):
    """A featurizer that also proposes pairs, so that an authors job needs no blocker."""

    @abstractmethod
    def near(self) -> Pairs:
        """The candidates that `fit` found."""


@dataclass(frozen=True, kw_only=True)
class PooledTraining(Training):
    """What a matcher gets after a featurizer that gives "pooled features".

    `pooled(groups, pairs)` is all of that featurizer's columns, each record standing for its group.
    """

    pooled: Callable[[Ints, Pairs], Features]

    def pools_every_column(self) -> bool:
        """False once a selector has left some out."""
        alone = np.arange(len(self.records))
        return self.pooled(alone, self.pairs[:0]).columns == self.features.columns


@dataclass(frozen=True, kw_only=True)
class NamesakeEvidence(Evidence):
    """`rejudge(groups, pairs)` scores the pairs again, each record standing for its group."""

    records: Authorships
    rejudge: Callable[[Ints, Pairs], Floats]
