"""What the index of a dedupe or link job holds: its scored pairs, and the reasons for each."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from onefold.errors import InputError
from onefold.files.labels import read_pairs
from onefold.files.table import Table
from onefold.index.lookup import Reader
from onefold.index.snapshot import Snapshot
from onefold.jobs.link import prefixed
from onefold.pairwise.clustering import clean_rivals, link_rivals
from onefold.pairwise.decisions import read_decisions
from onefold.pairwise.work import FLOOR
from onefold.pipeline.explanation import FieldEvidence
from onefold.plugin.data import Pairs, ScoredPairs
from onefold.toolkit.arrays import Flags, Floats, Ints
from onefold_api.review import questions
from onefold_api.review.answers import SCHEMA, frame_of, latest
from onefold_api.review.histogram import Bar, score_bars
from onefold_api.review.sheet import ClusterSheet, Sheet, cells_of, shortened

_SCORED_AT_ONCE = 200_000


class Comparison(BaseModel):
    left_id: str
    right_id: str
    matched: bool = Field(description="Whether the result has the two as one thing.")
    probability: float = Field(description="The pair's own, before the other rows are weighed.")
    fields: list[FieldEvidence]
    others: list[FieldEvidence] = Field(description="The columns that were no evidence.")
    stake: int = Field(1, description="How many pairs of rows an answer would decide.")


class JobEvidence:
    """Rows are numbered through the tables in turn. The clusters are the sheet's."""

    def __init__(self, snapshot: Snapshot, sheet: Sheet) -> None:
        self.reader, self.sheet, self._stored = Reader(snapshot), sheet, snapshot.alive()
        self._right_start = snapshot.manifest.split or 0

    @cached_property
    def tables(self) -> list[Table]:
        snapshot = self.reader.snapshot
        if snapshot.manifest.split is None:
            return [snapshot.exported(self._stored)]
        return [snapshot.table(rows, i) for i, rows in enumerate(snapshot.sides(self._stored))]

    @cached_property
    def _ids(self) -> pl.Series:
        return self.reader.snapshot.ids(self._stored)

    def scores(self) -> list[Bar]:
        return score_bars(self._scored.probability)

    def kept_decisions(self) -> pl.DataFrame:
        """The fewest answers that say what the index holds as decided."""
        snapshot = self.reader.snapshot
        if (apart := snapshot.stages.facts.answers.apart) is None:
            return pl.DataFrame(schema=SCHEMA)
        rows = pl.DataFrame({"id": self._ids, "group": snapshot.column("group", self._stored)})
        rows = rows.filter(pl.col("group") >= 0).with_columns(first=pl.first("id").over("group"))
        first = dict(rows.select("group", "first").rows())
        same = {pair: True for pair in rows.select("first", "id").rows() if pair[0] != pair[1]}
        ends = zip(apart.left.tolist(), apart.right.tolist(), strict=True)
        differ = {(first[a], first[b]): False for a, b in ends if a in first and b in first}
        return frame_of({**same, **differ})

    def of_result(self, row: int, other: int | None) -> Comparison:
        """Compare two rows of a dedupe's result, or the two sides of one row of a link's."""
        if max(row, other or 0) >= len(self.sheet.frame):
            raise InputError(f"the result has only {len(self.sheet.frame):,} rows")
        if not isinstance(self.sheet, ClusterSheet):
            return self.compare(int(self._listed.left[row]), int(self._listed.right[row]))
        if other is None:
            raise InputError("give the other row too")
        return self.compare(row, other)

    def rows_of_result(self) -> pl.DataFrame:
        """The inputs' cells, laid out as the result should have them."""
        if isinstance(self.sheet, ClusterSheet):
            return self.tables[0].frame.drop(self.sheet.verdicts)
        chosen = self._listed.left, self._listed.right - self._right_start
        sides = zip(self.tables, ("left", "right"), map(pl.Series, chosen), strict=True)
        return pl.DataFrame([column for side in sides for column in prefixed(*side)])

    def between(self, left_id: str, right_id: str) -> Comparison:
        one, other = self._rows_of(frame_of({(left_id, right_id): None}))
        return self.compare(int(one[0]), int(other[0]))

    def compare(self, one: int, other: int, stake: int = 1) -> Comparison:
        rows = one, other - self._right_start
        found = self.reader.explain(
            self._stored[one], self._stored[other], self._matched(one, other)
        )
        fields = [replace(f, one=shortened(f.one), other=shortened(f.other)) for f in found.fields]
        return Comparison(
            left_id=self._ids[one],
            right_id=self._ids[other],
            matched=found.matched,
            probability=found.probability,
            fields=fields,
            others=self._others(rows, {field.field for field in fields}),
            stake=stake,
        )

    def questions(self, answers: pl.DataFrame, limit: int) -> list[Comparison]:
        """The most informative pairs that `answers` (left_id, right_id, match) leave open."""
        clustered = isinstance(self.sheet, ClusterSheet)
        group = self.sheet.group_of_row if clustered else np.arange(len(self._stored))
        rows = Pairs.of(*self._rows_of(answers))
        known = pl.DataFrame({"one": rows.left, "other": rows.right, "match": answers["match"]})
        chosen = questions.unsettled(self._questions, group, known.filter(rows.left >= 0)).head(
            limit
        )
        return [self.compare(*row) for row in chosen.select("one", "other", "stake").rows()]

    def in_order(self, answers: pl.DataFrame) -> pl.DataFrame:
        """Each pair of one table under one name, whichever way round it was given."""
        if len(self.tables) == 2:
            return latest(answers)
        ends = "left_id", "right_id"
        left, right = pl.min_horizontal(ends), pl.max_horizontal(ends)
        return latest(answers.with_columns(left_id=left, right_id=right))

    def check_ids(self, pairs: pl.DataFrame) -> None:
        for column, rows in zip(("left_id", "right_id"), self._rows_of(pairs), strict=True):
            for lost in pairs[column].filter(rows < 0):
                raise InputError(f"there is no row with the id {lost!r:.80}")

    def check(self, decisions: pl.DataFrame) -> None:
        """Raise what a rerun with these decisions would, from only the rows that they name."""
        named = np.unique(np.concatenate(self._rows_of(decisions)))
        named = named[named >= 0]
        sides = np.split(named, np.searchsorted(named, [self._right_start]))[-len(self.tables) :]
        tables = [Table("", self._ids[rows].to_frame(), "id") for rows in sides]
        rivals = [(np.flatnonzero(rows[named]), reason) for rows, reason in self._rivals]
        read_decisions(decisions, "The answers", tables, rivals)

    @cached_property
    def _rivals(self) -> list[tuple[Flags, str]]:
        snapshot, every = self.reader.snapshot, np.arange(len(self._stored))
        sources = snapshot.column("sources", self._stored) if snapshot.has("sources") else None
        rivals, sizes = clean_rivals(sources), [len(table.frame) for table in self.tables]
        if len(sizes) == 2:
            rivals = link_rivals(sizes, snapshot.manifest.spec.cardinality)
        return [(np.isin(every, rows), reason) for rows, reason in rivals]

    def _rows_of(self, pairs: pl.DataFrame) -> tuple[Ints, Ints]:
        """The rows that left_id and right_id name, or -1."""
        left = self._found(pairs["left_id"], 0, self.tables[0])
        return left, self._found(pairs["right_id"], self._right_start, self.tables[-1])

    def _found(self, wanted: pl.Series, start: int, table: Table) -> Ints:
        rows = self._ids.slice(start, len(table.frame)).is_in(wanted.implode()).arg_true() + start
        found = wanted.replace_strict(self._ids[rows], rows, default=-1, return_dtype=pl.Int32)
        return found.cast(pl.Int32).to_numpy()

    @cached_property
    def _scored(self) -> ScoredPairs:
        snapshot = self.reader.snapshot
        scored, row = snapshot.pairs(), np.empty(snapshot.end, np.int32)
        row[self._stored] = np.arange(len(self._stored))
        rows = Pairs.of(row[scored.pairs.left], row[scored.pairs.right])
        return ScoredPairs(rows, scored.probability)[scored.probability >= FLOOR]

    @cached_property
    def _questions(self) -> pl.DataFrame:
        if isinstance(self.sheet, ClusterSheet):
            return questions.for_clusters(self.sheet.group_of_row, self._scored, self._score)
        return questions.for_links(self._links, self._scored)

    def _score(self, one: Ints, other: Ints) -> Floats:
        """Most pairs within a cluster are stored, and only the rest are compared."""
        stored = pl.DataFrame({"pair": self._scored.pairs.packed(), "p": self._scored.probability})
        asked = pl.DataFrame({"pair": Pairs.of(one, other).packed()})
        found = asked.join(stored, "pair", "left", maintain_order="left")["p"].to_numpy().copy()
        rest = np.flatnonzero(np.isnan(found))
        for start in range(0, len(rest), _SCORED_AT_ONCE):
            some = rest[start : start + _SCORED_AT_ONCE]
            found[some] = self.reader.score(
                Pairs.of(self._stored[one[some]], self._stored[other[some]])
            )
        return found

    @cached_property
    def _listed(self) -> Pairs:
        """The two rows behind each row of a link's result."""
        ids = self.sheet.frame.select("left_id", "right_id")
        if ids.is_empty():
            return Pairs.of([], [])
        return Pairs.of(*read_pairs(ids, "the result", self.tables))

    @cached_property
    def _links(self) -> ScoredPairs:
        frame = self.sheet.frame
        listed = ScoredPairs(self._listed, self.sheet.row_scores)
        # A list of given pairs has the verdict on each.
        judged = "match" in frame.columns
        return listed[frame["match"].cast(pl.Float64).to_numpy() == 1] if judged else listed

    def _matched(self, one: int, other: int) -> bool:
        if isinstance(self.sheet, ClusterSheet):
            return bool(self.sheet.group_of_row[one] == self.sheet.group_of_row[other])
        links = self._links.pairs
        return bool((links.right[links.left == one] == other).any())

    def _others(self, rows: tuple[int, int], shown: set[str]) -> list[FieldEvidence]:
        """A person may learn something from a column that the matcher left out."""
        sides = self.tables[0], self.tables[-1]
        readings = [r for r, _ in self.reader.snapshot.stages.readings if r.name in shown]
        used = {name for reading in readings for side in reading.columns for name in side}
        used |= {table.id_column for table in sides if table.id_column}
        names = [*{name: 0 for table in sides for name in table.frame.columns if name not in used}]
        one, other = (cells_of(t.frame[row], names)[0] for t, row in zip(sides, rows, strict=True))
        cells = zip(names, one, other, strict=False)
        return [FieldEvidence(*values, None, None) for values in cells if values[1] or values[2]]
