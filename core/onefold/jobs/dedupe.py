"""The dedupe job: a cluster for every row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import SpecError
from onefold.files.table import Table, load_together
from onefold.pairwise import shards
from onefold.pairwise.explanation import Explanation, explain_rows
from onefold.pairwise.job import PairJob
from onefold.pairwise.work import (
    decisions_of,
    inputs_of,
    record_of_row,
    records_of,
    scored_of,
    scorer_of,
)
from onefold.pipeline.job import Done, Step
from onefold.pipeline.local import call
from onefold.pipeline.result import Result
from onefold.plugin.data import Clusters, Pairs, ScoredPairs
from onefold.plugin.stages import Stage
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Ints


def dedupe(*inputs: Any, **settings: Any) -> Result:
    """Find the rows that are the same thing, in files or in polars, pandas or Arrow tables.

    `settings` are the fields of `JobSpec`.
    """
    return call("dedupe", inputs, settings)


class Dedupe(PairJob):
    wants = "clusters"

    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        super().__init__(spec, attached)
        if spec.clean and max(spec.clean) > len(spec.inputs):
            raise SpecError(f"clean names input {max(spec.clean)}, of only {len(spec.inputs)}")
        if spec.clean:
            self.plan.check("dedupe with clean inputs", self.given(), "separate sources")

    def tables(self) -> list[Table]:
        paths = self.spec.inputs
        return [load_together([self.source(path) for path in paths], paths, self.spec.id)]

    def clean_sources(self, table: Table) -> Ints | None:
        if not self.spec.clean:
            return None
        bits = [1 << i if i + 1 in self.spec.clean else 0 for i in range(len(self.spec.inputs))]
        sources: Ints = np.array(bits)[table.source_of_row.to_numpy()]
        return sources

    def rivals(self, tables: Sequence[Table]) -> list[tuple[Ints, str]]:
        source = tables[0].source_of_row.to_numpy() + 1
        return [
            (np.flatnonzero(source == number), f"input {number} is said to be free of duplicates")
            for number in self.spec.clean
        ]

    def _sources(self, done: Done) -> Ints | None:
        """The bits of `clean_sources`, for each record."""
        if (bits := self.clean_sources(inputs_of(done).tables[0])) is None:
            return None
        sources = np.zeros(len(records_of(done)), np.int64)
        np.bitwise_or.at(sources, record_of_row(done), bits)
        return sources

    def steps(self) -> Sequence[Step]:
        return (
            *super().steps(),
            Step("group", self._group, lambda done: 2),
            Step("cluster", self._cluster, lambda done: len(done["group"][0])),
        )

    def _group(self, done: Done, part: int) -> list[ScoredPairs] | Ints:
        """Two chores that can run side by side: sharding the scored pairs, and sorting the ids."""
        if part == 1:
            return natural_order(done["read"][0].tables[0].ids)
        scored = scored_of(done)
        divisible = self.plan.new("clusterer").by_component
        return shards.by_component(scored, len(records_of(done))) if divisible else [scored]

    def _cluster(self, done: Done, part: int) -> tuple[Ints, Clusters, Stage]:
        """The records that one shard decides, their clusters, and the stage for its report."""
        scored, size = done["group"][0][part], len(records_of(done))
        evidence, clusterer = self.evidence(done, scored), self.plan.new("clusterer")
        found = clusterer.cluster(replace(evidence, sources=self._sources(done)))
        decided = scored.pairs.records(size) if clusterer.by_component else np.arange(size)
        return decided, Clusters(found.labels[decided], found.confidence[decided]), clusterer

    def result(self, done: Done) -> Result:
        table: Table = done["read"][0].tables[0]
        clusters = _gathered(done)
        if decisions := decisions_of(done):
            from onefold.lasting.enforce import enforced  # scipy is slow to import

            clusters = enforced(clusters, decisions, scored_of(done), self._sources(done))
        clusters = _for_rows(done, clusters)
        numbers = _numbered(clusters.labels, done["group"][1])
        sizes = np.bincount(numbers)
        counts = {
            "rows": len(numbers),
            "entities": len(sizes) - 1,
            "duplicates": len(numbers) - len(sizes) + 1,
            "largest cluster": int(sizes.max()),
        }

        def explain(one_id: str, other_id: str) -> Explanation:
            one, other = table.row_of(one_id), table.row_of(other_id)
            return explain_rows(done, one, other, bool(numbers[one] == numbers[other]))

        frame = table.with_results(
            pl.Series("cluster_id", numbers), pl.Series("confidence", clusters.confidence.round(4))
        )
        summary = self.summary(done, counts, done["cluster"][0][2])
        return Result(frame, summary, explain, self.files(done))


def cluster_numbers(labels: Ints, ids: pl.Series) -> Ints:
    """Number the clusters from 1 by their lowest id, so that the rows' order does not matter."""
    return _numbered(labels, natural_order(ids))


def natural_order(ids: pl.Series) -> Ints:
    """The rows by id, with r9 before r10."""
    keys = [pl.col("id").str.len_bytes(), "id"] if ids.dtype == pl.String else ["id"]
    return ids.to_frame("id").select(pl.arg_sort_by(keys)).to_series().to_numpy()


def _numbered(labels: Ints, order: Ints) -> Ints:
    in_order = pl.Series(labels[order]).unique(maintain_order=True).to_numpy()
    numbers = np.zeros(labels.max() + 1, np.int64)
    numbers[in_order] = np.arange(1, len(in_order) + 1)
    return numbers[labels]


def _gathered(done: Done) -> Clusters:
    size = len(records_of(done))
    clusters = Clusters(np.arange(size), np.ones(size))
    for decided, found, _ in done["cluster"]:
        clusters.labels[decided], clusters.confidence[decided] = found.labels, found.confidence
    return clusters


def _for_rows(done: Done, clusters: Clusters) -> Clusters:
    """Identical rows share their record's cluster, unless they hold too little to tell."""
    records, record = records_of(done), record_of_row(done)
    alone = np.bincount(clusters.labels)[clusters.labels] == 1
    repeated = np.flatnonzero(alone & (np.bincount(record) > 1))
    itself = scorer_of(done).score(records, Pairs.of(repeated, repeated))
    confidence = clusters.confidence.astype(np.float64)
    confidence[repeated] = np.minimum(confidence[repeated], np.maximum(itself, 1 - itself))
    labels = clusters.labels[record].astype(np.int64)
    apart = np.isin(record, repeated[itself < 0.5])
    if decisions := inputs_of(done).decisions:
        apart &= decisions.group < 0
    labels[apart] = len(records) + np.arange(apart.sum())
    return Clusters(labels, confidence[record])
