"""The link job: the pairs of rows, one from each table, that are the same thing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import SpecError
from onefold.files.labels import read_pairs
from onefold.files.metadata import Metadata
from onefold.files.table import Table, references_alike
from onefold.pairwise import warnings
from onefold.pairwise.clustering import link_rivals
from onefold.pairwise.explanation import explain_rows
from onefold.pairwise.inputs import Inputs
from onefold.pairwise.job import SHARD_PAIRS, Batches, PairJob
from onefold.pairwise.joins import best_of, ranked, with_unlinked
from onefold.pairwise.links import linked_rows, obeying
from onefold.pairwise.summary import summarise
from onefold.pairwise.work import FLOOR, Assembled, Fitted, Work
from onefold.pipeline.explanation import Explanation
from onefold.pipeline.result import Result
from onefold.pipeline.steps import PART, Step, Value, apply, constant
from onefold.plugin.data import Evidence, Pairs, ScoredPairs
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Floats, Ints


@dataclass(frozen=True)
class Asked:
    """The pairs that the user wants judged: their left and right rows, and their scores."""

    rows: tuple[Ints, Ints]
    scored: ScoredPairs


class Link(PairJob):
    wants = "links"

    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        super().__init__(spec, attached)
        if spec.pairs and (spec.keep or spec.top):
            raise SpecError("pairs lists the rows of the result, so keep and top cannot")
        # Whose candidates are ranked.
        self.side = "right" if spec.keep == "right" else "left"

    def tables(self) -> list[Table]:
        return references_alike([self.table(path) for path in self.spec.inputs])

    def rivals(self, tables: Sequence[Table]) -> list[tuple[Ints, str]]:
        return link_rivals([len(table.frame) for table in tables], self.spec.cardinality)

    @cached_property
    def read_pairs(self) -> Step[tuple[Ints, Ints]]:
        return Step("read pairs", apply(self._read_asked, self.read.output))

    @cached_property
    def score_pairs(self) -> Step[ScoredPairs]:
        rows = self.read_pairs.output
        parts = apply(lambda rows: len(rows[0]) // SHARD_PAIRS + 1, rows)
        return Step("score pairs", apply(_score_asked, self.fitted(), rows, PART), parts)

    def asked(self) -> Value[Pairs | None]:
        if self.spec.pairs is None:
            return constant(None)
        return apply(_between_records, self.assemble.output, self.read_pairs.output)

    @cached_property
    def rank(self) -> Step[ScoredPairs]:
        """The score step keeps only likely pairs, and a row's best may be unlikely."""
        return Step(
            "rank", apply(self._rank, self.batches, self.fitted(), PART), apply(len, self.batches)
        )

    def result(self) -> Value[Result]:
        asked: Value[Asked | None] = constant(None)
        if self.spec.pairs:
            scored = apply(ScoredPairs.joined, self.score_pairs.outputs)
            asked = apply(Asked, self.read_pairs.output, scored)
        best = self.rank.outputs if self.spec.top else constant(())
        return apply(self._result, self.work(), asked, best)

    def _rank(self, batches: Batches, fitted: Fitted, part: int) -> ScoredPairs:
        return best_of(fitted, fitted.score(*batches.part(part)), self.spec.top or 0, self.side)

    def _result(self, work: Work, asked: Asked | None, best: Sequence[ScoredPairs]) -> Result:
        (left, right), spec = work.inputs.tables, self.spec
        evidence = self.evidence(work.fitted, _contenders(work.scored, asked))
        clusterer = self.plan.new("clusterer")
        links = clusterer.link(evidence)
        if ruled := work.assembled.ruled:
            from onefold.pairwise.enforce import allowed_links  # scipy is slow to import

            links = links[allowed_links(links, ruled.decisions, ruled.identities)]
        rows = (
            _asked_rows(asked, links, len(left.frame))
            if asked
            else linked_rows(work, links, spec.cardinality)
        )
        if decisions := work.inputs.binding:
            rows = obeying(rows, decisions, len(left.frame), spec)
        linked = rows.filter(match=1) if spec.pairs else rows
        if spec.top:
            rows = ranked(work, ScoredPairs.joined(best), linked, spec.top, self.side)
        if spec.top or spec.keep:
            rows = with_unlinked(rows, spec.keep or "left", (len(left.frame), len(right.frame)))
        frame = pl.DataFrame(
            [
                left.ids[rows["left"]].alias("left_id"),
                right.ids[rows["right"]].alias("right_id"),
                rows["probability"].round(4),
                *(rows[name] for name in ("rank", "match") if name in rows),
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
            return explain_rows(work, one, other, len(linked.filter(left=one, right=other)) > 0)

        warned = warnings.about_links(evidence.records, links.pairs)
        summary = summarise(
            self.plan, work, counts, clusterer, _in_the_running(evidence, links), warned
        )
        metadata = _metadata(left, right, rows)
        files = self.files(work)
        if self.indexed:
            from onefold.index.build import index_writer

            files["index"] = index_writer(self.spec, work, None)
        return Result(frame, summary, explain, files, metadata, rows=rows["left"])

    def _read_asked(self, inputs: Inputs) -> tuple[Ints, Ints]:
        path = str(self.spec.pairs)
        return read_pairs(self.source(path), path, inputs.tables)


def _in_the_running(evidence: Evidence, links: ScoredPairs) -> Floats:
    """The links' probabilities, and those of the pairs between records that got no link."""
    scored, free = evidence.scored, np.ones(len(evidence.records), bool)
    free[links.pairs.records(len(free))] = False
    passed = scored.probability[free[scored.pairs.left] & free[scored.pairs.right]]
    return np.append(links.probability, passed)


def _contenders(scored: ScoredPairs, asked: Asked | None) -> ScoredPairs:
    """Pairs that were asked about compete with the candidates, as if the search found them."""
    if asked is None:
        return scored
    scored = ScoredPairs.joined([scored, asked.scored])
    scored = scored[np.unique(scored.pairs.packed(), return_index=True)[1]]
    return scored[scored.probability >= FLOOR]


def _between_records(assembled: Assembled, rows: tuple[Ints, Ints]) -> Pairs:
    return Pairs.of(*(assembled.record_of_row[side] for side in rows))


def _score_asked(fitted: Fitted, rows: tuple[Ints, Ints], part: int) -> ScoredPairs:
    some = slice(part * SHARD_PAIRS, (part + 1) * SHARD_PAIRS)
    return fitted.score(_between_records(fitted.assembled, (rows[0][some], rows[1][some])))


def _asked_rows(asked: Asked, links: ScoredPairs, split: int) -> pl.DataFrame:
    """A row for each pair that was asked about, in order. It matches if the job would link it."""
    left, right = asked.rows
    return pl.DataFrame(
        {
            "left": left,
            "right": right - split,
            "probability": asked.scored.probability,
            "match": np.isin(asked.scored.pairs.packed(), links.pairs.packed()).astype(np.int8),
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
    whole = left.id_column and right.id_column and not rows["probability"].has_nulls()
    key = ("left_id", "right_id") if whole else ()
    return Metadata(key, left.metadata.spreadsheet or right.metadata.spreadsheet, numbers)
