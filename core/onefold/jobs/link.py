"""The link job: the pairs of rows, one from each table, that are the same thing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.labels import read_pairs
from onefold.files.table import Table, load_table
from onefold.lasting.decisions import Decisions
from onefold.pairwise import known
from onefold.pairwise.explanation import Explanation, explain_rows
from onefold.pairwise.job import FLOOR, SHARD_PAIRS, PairJob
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

# Identical rows on both sides multiply, so the links could outgrow any machine.
_LINKS_PER_ROW = 20
_LINKS_ALWAYS_ALLOWED = 5_000_000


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
        rows = _asked_rows(done, links) if self.spec.pairs else self._linked_rows(done, links)
        if decisions := inputs_of(done).decisions:
            rows = self._obeying(rows, decisions, len(left.frame))
        linked = rows.filter(match=1) if self.spec.pairs else rows
        frame = pl.DataFrame(
            [
                left.ids[rows["left"]].alias("left_id"),
                right.ids[rows["right"]].alias("right_id"),
                rows["probability"].round(4),
                *([rows["match"]] if self.spec.pairs else []),
                *_prefixed(left, "left", rows["left"]),
                *_prefixed(right, "right", rows["right"]),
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

        summary = self.summary(done, counts, clusterer, _in_the_running(evidence, links))
        return Result(frame, summary, explain, self.files(done))

    def _obeying(self, rows: pl.DataFrame, decisions: Decisions, split: int) -> pl.DataFrame:
        """Every decided link, and none that was refused or that a decided one crowds out."""
        named = pl.DataFrame({"group": decisions.group}).with_row_index("row")
        named = named.filter(pl.col("group") >= 0)
        lefts = named.filter(pl.col("row") < split).select("group", left="row")
        rights = named.filter(pl.col("row") >= split).select("group", right=pl.col("row") - split)
        ends = [rows[side].to_numpy() for side in ("left", "right")]
        answers = decisions.of(Pairs.of(ends[0], ends[1] + split))
        free, partners = answers < 0, ((rights, lefts, 1), (lefts, rights, 0))
        for single, (own, other, end) in zip(
            single_partners(self.spec.cardinality), partners, strict=True
        ):
            if single:
                free &= ~np.isin(ends[end], own.join(other, "group", "semi").to_series(1))
        if self.spec.pairs:
            return rows.with_columns(
                match=rows["match"].zip_with(pl.Series(free), pl.Series(answers == 1).cast(pl.Int8))
            )
        sizes = (
            np.bincount(s["group"], minlength=decisions.group.max() + 1) for s in (lefts, rights)
        )
        _check_size(int(np.dot(*sizes)), len(decisions.group))
        decided = lefts.join(rights, "group").select("left", "right", probability=1.0)
        return pl.concat([rows.filter(free).select(decided.columns), decided]).sort("left", "right")

    def _read_asked(self, done: Done, part: int) -> tuple[Ints, Ints]:
        path = str(self.spec.pairs)
        return read_pairs(self.source(path), path, done["read"][0].tables)

    def _linked_rows(self, done: Done, links: ScoredPairs) -> pl.DataFrame:
        """From links between records to links between the rows that they stand for."""
        left, right = done["read"][0].tables
        record = record_of_row(done)
        copies = np.bincount(record)
        lefts, rights = copies[links.pairs.left], copies[links.pairs.right]
        one_left, one_right = single_partners(self.spec.cardinality)
        if not (one_left or one_right):
            _check_size(int((lefts * rights).sum()), len(record))
        rows = pl.DataFrame(
            {"l": links.pairs.left, "r": links.pairs.right, "probability": links.probability}
        )
        left_rows = _copies(left, record[: len(left.frame)], "l", "left")
        right_rows = _copies(right, record[len(left.frame) :], "r", "right")
        if one_left != one_right:
            left_rows = left_rows.filter(copy=0) if one_left else left_rows
            right_rows = right_rows.filter(copy=0) if one_right else right_rows
        on = ["r", "copy"] if one_left and one_right else ["r"]
        return rows.join(left_rows, "l").join(right_rows, on).sort("left", "right")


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


def _copies(table: Table, record: Ints, key: str, side: str) -> pl.DataFrame:
    """Each row's record, and its place by id among the rows identical to it."""
    frame = pl.DataFrame({key: record, "id": table.ids}).with_row_index(side)
    return frame.sort("id").select(key, side, copy=pl.int_range(pl.len()).over(key))


def _check_size(links: int, rows: int) -> None:
    if links > max(_LINKS_PER_ROW * rows, _LINKS_ALWAYS_ALLOWED):
        raise InputError(
            f"rows repeated on both sides would make {links:,} links;"
            " dedupe one side first, or set the cardinality"
        )


def _prefixed(table: Table, side: str, rows: pl.Series) -> list[pl.Series]:
    columns = (column for column in table.frame if column.name != table.id_column)
    # Where another column is the id, one named id must not take the name left_id.
    return [
        column[rows].alias(f"{side}_{'input_id' if column.name == 'id' else column.name}")
        for column in columns
    ]
