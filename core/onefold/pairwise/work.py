"""Names for what the steps of a dedupe or link job have produced."""

import numpy as np

from onefold.pairwise.decisions import Decisions
from onefold.pairwise.inputs import Inputs
from onefold.pairwise.known import Known
from onefold.pairwise.scorer import Scorer
from onefold.pipeline.job import Done
from onefold.plugin.data import Records, ScoredPairs
from onefold.toolkit.arrays import Ints


def inputs_of(done: Done) -> Inputs:
    inputs: Inputs = done["read"][0]
    return inputs


def records_of(done: Done) -> Records:
    records: Records = done["index"][0][0]
    return records


def record_of_row(done: Done) -> Ints:
    """Each row's record, for the rows of the tables in turn."""
    numbers: Ints = done["index"][0][1]
    return numbers


def row_of_record(done: Done) -> Ints:
    """Identical rows share a record, for which the first of them stands."""
    record, row = record_of_row(done), np.empty(len(records_of(done)), np.int32)
    row[record[::-1]] = np.arange(len(record))[::-1]
    return row


def known_of(done: Done) -> Known | None:
    """The known answers, between records."""
    known: Known | None = done["index"][0][2]
    return known


def decisions_of(done: Done) -> Decisions | None:
    """The decisions, between records."""
    known = known_of(done)
    return known.decisions if known else None


def scorer_of(done: Done) -> Scorer:
    scorer: Scorer = done["learn"][0][0]
    return scorer


def scorings_of(done: Done) -> list[tuple[ScoredPairs, int]]:
    """Each shard's likely pairs, and the number that it compared."""
    return [*done["score"], *done.get("reopen", ())]


def scored_of(done: Done) -> ScoredPairs:
    return ScoredPairs.joined([scored for scored, _ in scorings_of(done)])
