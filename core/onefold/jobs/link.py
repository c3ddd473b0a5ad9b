"""The link job: the pairs of rows, one from each table, that are the same thing."""

from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.table import Table, load_table
from onefold.pairwise.explanation import Explanation, explain_rows
from onefold.pairwise.job import PairJob, pairs_in_doubt, record_of_row
from onefold.pipeline.job import Done
from onefold.pipeline.local import call
from onefold.pipeline.result import Result
from onefold.plugin.data import ScoredPairs, single_partners
from onefold.toolkit.arrays import Ints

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

    def result(self, done: Done) -> Result:
        left, right = done["read"][0].tables
        evidence, clusterer = self.evidence(done), self.plan.new("clusterer")
        rows = self._linked_rows(done, clusterer.link(evidence))
        frame = pl.DataFrame(
            [
                left.ids[rows["left"]].alias("left_id"),
                right.ids[rows["right"]].alias("right_id"),
                rows["probability"].round(4),
                *_prefixed(left, "left", rows["left"]),
                *_prefixed(right, "right", rows["right"]),
            ]
        )
        counts = {
            "left rows": len(left.frame),
            "right rows": len(right.frame),
            "links": len(rows),
            "left rows linked": rows["left"].n_unique(),
            "right rows linked": rows["right"].n_unique(),
            "pairs in doubt": pairs_in_doubt(evidence.scored),
        }

        def explain(left_id: str, right_id: str) -> Explanation:
            one, other = left.row_of(left_id), right.row_of(right_id)
            return explain_rows(done, one, other, len(rows.filter(left=one, right=other)) > 0)

        return Result(frame, self.summary(done, counts, clusterer), explain)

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
