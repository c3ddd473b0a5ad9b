"""The link job: the pairs of rows, one from each table, that are the same thing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from onefold.files.labels import read_pairs
from onefold.files.metadata import Metadata
from onefold.files.table import Table, load_table
from onefold.pairwise import known, warnings
from onefold.pairwise.explanation import Explanation, explain_rows
from onefold.pairwise.job import FLOOR, SHARD_PAIRS, PairJob
from onefold.pairwise.links import linked_rows, obeying
from onefold.pairwise.work import (
    inputs_of,
    known_of,
    record_of_row,
    records_of,
    scored_of,
    scorer_of,
)
from onefold.pipeline.job import Done, Step
from onefold.pipeline.local import call
from onefold.pipeline.result import Result
from onefold.plugin.data import Evidence, Pairs, ScoredPairs, single_partners
from onefold.toolkit.arrays import Floats, Ints


def link(left: Any, right: Any, **settings: Any) -> Result:
    """Pair the rows of two files, or of polars, pandas or Arrow tables.

    `settings` are the fields of `JobSpec`.
    """
    return call("link", (left, right), settings)


class Link(PairJob):
    wants = "links"

    def tables(self) -> list[Table]:
        return [load_table(self.source(path), path, self.spec.id) for path in self.spec.inputs]

    def rivals(self, tables: Sequence[Table]) -> list[tuple[Ints, str]]:
        split, size = len(tables[0].frame), sum(len(table.frame) for table in tables)
        sides = zip(
            np.split(np.arange(size), [split]), single_partners(self.spec.cardinality), strict=True
        )
        return [(rows, f"the links are {self.spec.cardinality}") for rows, one in sides if one]

    def steps(self) -> Sequence[Step]:
        if self.spec.pairs is None:
            return super().steps()
        read, *others = super().steps()
        scoring = Step(
            "score pairs",
            _score_asked,
            lambda done: len(done["read pairs"][0][0]) // SHARD_PAIRS + 1,
        )
        return (read, Step("read pairs", self._read_asked), *others, scoring)

    def asked(self, done: Done) -> Pairs | None:
        if self.spec.pairs is None:
            return None
        return Pairs.of(*(record_of_row(done)[rows] for rows in done["read pairs"][0]))

    def _contenders(self, done: Done) -> ScoredPairs:
        """Pairs that were asked about compete with the candidates, as if the search found them."""
        if self.spec.pairs is None:
            return scored_of(done)
        scored = ScoredPairs.joined([scored_of(done), *done["score pairs"]])
        scored = scored[np.unique(scored.pairs.packed(), return_index=True)[1]]
        return scored[scored.probability >= FLOOR]

    def result(self, done: Done) -> Result:
        left, right = done["read"][0].tables
        evidence, clusterer = (
            self.evidence(done, self._contenders(done)),
            self.plan.new("clusterer"),
        )
        links = clusterer.link(evidence)
        rows = (
            _asked_rows(done, links)
            if self.spec.pairs
            else linked_rows(done, links, self.spec.cardinality)
        )
        if decisions := inputs_of(done).decisions:
            rows = obeying(rows, decisions, len(left.frame), self.spec)
        linked = rows.filter(match=1) if self.spec.pairs else rows
        frame = pl.DataFrame(
            [
                left.ids[rows["left"]].alias("left_id"),
                right.ids[rows["right"]].alias("right_id"),
                rows["probability"].round(4),
                *([rows["match"]] if self.spec.pairs else []),
                *prefixed(left, "left", rows["left"]),
                *prefixed(right, "right", rows["right"]),
            ]
        )
        counts = {
            "left rows": len(left.frame),
            "right rows": len(right.frame),
            "links": len(linked),
            "left rows linked": linked["left"].n_unique(),
            "right rows linked": linked["right"].n_unique(),
        }

        def explain(left_id: str, right_id: str) -> Explanation:
            one, other = left.row_of(left_id), right.row_of(right_id)
            return explain_rows(done, one, other, len(linked.filter(left=one, right=other)) > 0)

        warned = warnings.about_links(evidence.records, links.pairs)
        summary = self.summary(done, counts, clusterer, _in_the_running(evidence, links), warned)
        return Result(frame, summary, explain, self.files(done), _metadata(left, right, rows))

    def _read_asked(self, done: Done, part: int) -> tuple[Ints, Ints]:
        path = str(self.spec.pairs)
        return read_pairs(self.source(path), path, done["read"][0].tables)


def _in_the_running(evidence: Evidence, links: ScoredPairs) -> Floats:
    """The links' probabilities, and those of the pairs between records that got no link."""
    scored, free = evidence.scored, np.ones(len(evidence.records), bool)
    free[links.pairs.records(len(free))] = False
    passed = scored.probability[free[scored.pairs.left] & free[scored.pairs.right]]
    return np.append(links.probability, passed)


def _score_asked(done: Done, part: int) -> ScoredPairs:
    record, start = record_of_row(done), part * SHARD_PAIRS
    pairs = Pairs.of(*(record[rows[start : start + SHARD_PAIRS]] for rows in done["read pairs"][0]))
    probability = scorer_of(done).score(records_of(done), pairs)
    return known.overruled(known_of(done), ScoredPairs(pairs, probability))


def _asked_rows(done: Done, links: ScoredPairs) -> pl.DataFrame:
    """A row for each pair that was asked about, in order. It matches if the job would link it."""
    left, right = done["read pairs"][0]
    asked = ScoredPairs.joined(done["score pairs"])
    return pl.DataFrame(
        {
            "left": left,
            "right": right - len(done["read"][0].tables[0].frame),
            "probability": asked.probability,
            "match": np.isin(asked.pairs.packed(), links.pairs.packed()).astype(np.int8),
        }
    )


def prefixed(table: Table, side: str, rows: pl.Series) -> list[pl.Series]:
    return [table.frame[column][rows].alias(name) for name, column in _names(table, side).items()]


def _names(table: Table, side: str) -> dict[str, str]:
    """The table's columns other than its id, by their names in the result."""
    # Where another column is the id, one named id must not take the name left_id.
    return {
        f"{side}_{'input_id' if column == 'id' else column}": column
        for column in table.frame.columns
        if column != table.id_column
    }


def _metadata(left: Table, right: Table, rows: pl.DataFrame) -> Metadata:
    numbers: dict[str, pl.Series] = {}
    for side, table in (("left", left), ("right", right)):
        names = _names(table, side) | {f"{side}_id": table.id_column or ""}
        taken = {name: (column, rows[side]) for name, column in names.items()}
        numbers |= table.metadata.gathered(taken).numbers
    key = ("left_id", "right_id") if left.id_column and right.id_column else ()
    return Metadata(key, left.metadata.spreadsheet or right.metadata.spreadsheet, numbers)
