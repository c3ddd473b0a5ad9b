"""What the steps of a dedupe or link job hand to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onefold.pairwise.decisions import Decisions
from onefold.pairwise.inputs import Inputs
from onefold.pairwise.known import Known, judged, overruled
from onefold.pairwise.rules import Ruled
from onefold.pairwise.scorer import Scorer
from onefold.plugin.data import Features, Pairs, Records, ScoredPairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints

# A pair less likely than this is not passed to the clusterer.
FLOOR = 0.01


@dataclass(frozen=True)
class Assembled(Stored):
    """The records, each row's record (for the tables in turn), and the answers between records."""

    records: Records
    record_of_row: Ints
    known: Known | None
    ruled: Ruled | None = None

    @property
    def decisions(self) -> Decisions | None:
        """With the groups that rules make."""
        source = self.ruled or self.known
        return source.decisions if source else None

    def answers(self, pairs: Pairs) -> Ints | None:
        """As `Known.of`. Rules go before labels, but teach the matcher nothing."""
        known = self.known.of(pairs) if self.known else None
        if self.ruled is None:
            return known
        ruled = self.ruled.answers(pairs)
        return ruled if known is None else np.where(ruled < 0, known, ruled)

    def row_of_record(self) -> Ints:
        """Identical rows share a record, for which the first of them stands."""
        row = np.empty(len(self.records), np.int32)
        row[self.record_of_row[::-1]] = np.arange(len(self.record_of_row))[::-1]
        return row


@dataclass(frozen=True)
class Scoring(Stored):
    """Of the `compared` pairs, those that are worth a clusterer's time."""

    likely: ScoredPairs
    compared: int


@dataclass(frozen=True)
class Fitted:
    """The records, and the scorer that was fitted on them."""

    assembled: Assembled
    scorer: Scorer

    def score(self, pairs: Pairs, features: Features | None = None) -> ScoredPairs:
        """A known answer replaces the matcher's."""
        probability = self.scorer.score(self.assembled.records, pairs, features)
        return overruled(self.assembled.answers(pairs), ScoredPairs(pairs, probability))

    def judge(self, pairs: Pairs, offsets: Ints) -> Floats:
        probability = self.scorer.judge(self.assembled.records, pairs, offsets)
        return judged(self.assembled.answers(pairs), probability, offsets)

    def scoring(self, pairs: Pairs, features: Features | None = None) -> Scoring:
        scored = self.score(pairs, features)
        return Scoring(scored[scored.probability >= FLOOR], len(pairs))


@dataclass(frozen=True)
class Work:
    """All that a job has found before it clusters. `searches` are each pass's sorted candidates."""

    inputs: Inputs
    fitted: Fitted
    searches: Sequence[Pairs]
    scorings: Sequence[Scoring]

    @property
    def assembled(self) -> Assembled:
        return self.fitted.assembled

    @property
    def records(self) -> Records:
        return self.fitted.assembled.records

    @property
    def scorer(self) -> Scorer:
        return self.fitted.scorer

    @cached_property
    def scored(self) -> ScoredPairs:
        return likely_pairs(self.scorings)


def likely_pairs(scorings: Sequence[Scoring]) -> ScoredPairs:
    return ScoredPairs.joined([scoring.likely for scoring in scorings])
