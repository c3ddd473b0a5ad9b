"""The dedupe job: a cluster for every row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import SpecError
from onefold.files.content import name_of
from onefold.files.table import Table, load_together
from onefold.files.write import write_table
from onefold.lasting import golden
from onefold.lasting.identity import Succession
from onefold.lasting.incremental import Standing
from onefold.lasting.previous import (
    LAST_ID,
    History,
    Previous,
    check_ids_stayed,
    history,
    read_previous,
)
from onefold.pairwise import shards, warnings
from onefold.pairwise.explanation import Explanation, explain_rows
from onefold.pairwise.inputs import Inputs
from onefold.pairwise.job import PairJob, likely
from onefold.pairwise.rows import for_rows, gathered, natural_order, numbered
from onefold.pairwise.work import (
    decisions_of,
    inputs_of,
    record_of_row,
    records_of,
    scored_of,
)
from onefold.pipeline.job import Done, Step
from onefold.pipeline.local import call
from onefold.pipeline.result import Result
from onefold.plugin.data import Clusters, Pairs, ScoredPairs
from onefold.plugin.stages import Stage
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Flags, Ints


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
        for setting, needed in (("changes", "previous"), ("rules", "golden")):
            if getattr(spec, setting) and not getattr(spec, needed):
                raise SpecError(f"the setting {setting!r} needs {needed!r} too")
        self.incremental = bool(spec.previous and spec.model)

    def tables(self) -> list[Table]:
        paths = self.spec.inputs
        table = load_together([self.source(path) for path in paths], paths, self.spec.id)
        if LAST_ID in table.frame.columns:
            table = replace(table, labelling=(*table.labelling, LAST_ID))
        golden.rules_for(table, self.spec.rules)  # a bad rule should not wait for the result
        return [table]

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
        steps = [
            *super().steps(),
            Step("group", self._group, lambda done: 2),
            Step("cluster", self._cluster, lambda done: len(done["group"][0])),
        ]
        if self.spec.previous:
            read, normalise, index, *later = steps
            both = Step("read", partial(self._read_both, read), lambda done: 2)
            steps = [both, Step("recall", self._recall), normalise, index, *later]
        if self.incremental:
            steps.insert(4, Step("settle", _settle))
            steps.insert(-2, Step("reopen", _reopen))
        return steps

    def candidates(self, done: Done, index: int) -> Pairs:
        if not self.incremental:
            return super().candidates(done, index)
        standing: Standing = done["settle"][0]
        return standing.candidates(done["prepare"][0], records_of(done), index)

    def _read_both(self, read: Step, done: Done, part: int) -> Inputs | Previous:
        path = str(self.spec.previous)
        return read_previous(self.source(path), path) if part else read.run(done, part)

    def _recall(self, done: Done, part: int) -> History:
        inputs, previous = inputs_of(done), done["read"][1]
        evidence = {c: self.types[r.type].role for r in inputs.readings for c in r.columns[0]}
        found = history(inputs.tables[0], evidence, previous)
        if inputs.decisions and not inputs.decisions.by_cells:
            rows, name = np.flatnonzero(inputs.decisions.group >= 0), str(self.spec.decisions)
            check_ids_stayed(inputs.tables[0], previous, found, rows, name_of(name))
        return found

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
        table, found = inputs_of(done).tables[0], self._clusters(done)
        clusters = for_rows(done, found)
        ids = numbered(clusters.labels, done["group"][1])
        counts, files, extra = _counts(ids), self.files(done), []
        if self.spec.previous:
            succession = Succession.of(ids, done["recall"][0], done["read"][1])
            ids, extra = succession.ids, [pl.Series(LAST_ID, np.full(len(ids), succession.last_id))]
            counts |= done["recall"][0].counts(done["read"][1]) | succession.counts()
            if self.spec.changes:
                files["changes"] = partial(write_table, succession.changes)
        if self.spec.golden:
            rules = golden.rules_for(table, self.spec.rules)
            merged, metadata = golden.golden(table, ids, done["group"][1], rules, done["normalise"])
            # A cluster's id names the same entity again only if ids are handed on.
            metadata = replace(metadata, key=("cluster_id",) if self.spec.previous else ())
            files["golden"] = partial(write_table, merged, metadata=metadata)

        def explain(one_id: str, other_id: str) -> Explanation:
            one, other = table.row_of(one_id), table.row_of(other_id)
            return explain_rows(done, one, other, bool(ids[one] == ids[other]))

        confidence = pl.Series("confidence", clusters.confidence.round(4))
        added = (pl.Series("cluster_id", ids), confidence, *extra)
        warned = warnings.about_clusters(records_of(done), found.labels)
        clusterer, scored = done["cluster"][0][2], scored_of(done).probability
        summary = self.summary(done, counts, clusterer, scored, warned)
        return Result(
            table.with_results(*added), summary, explain, files, table.metadata_with(*added)
        )

    def _clusters(self, done: Done) -> Clusters:
        clusters = gathered(done)
        if self.incremental:
            clusters = done["settle"][0].completed(clusters, _reopened(done))
        if decisions := decisions_of(done):
            from onefold.pairwise.enforce import enforced  # scipy is slow to import

            clusters = enforced(clusters, decisions, scored_of(done), self._sources(done))
        return clusters


def _counts(numbers: Ints) -> dict[str, int]:
    sizes = np.bincount(numbers)
    return {
        "rows": len(numbers),
        "entities": len(sizes) - 1,
        "duplicates": len(numbers) - len(sizes) + 1,
        "largest cluster": int(sizes.max()),
    }


def _settle(done: Done, part: int) -> Standing:
    rows, decisions = record_of_row(done), inputs_of(done).decisions
    decided = decisions.group >= 0 if decisions else np.zeros(len(rows), bool)
    return Standing.of(done["recall"][0], done["read"][1], rows, decided)


def _reopened(done: Done) -> Flags:
    standing: Standing = done["settle"][0]
    return standing.reopened(Pairs.joined([scored.pairs for scored, _ in done["score"]]))


def _reopen(done: Done, part: int) -> tuple[ScoredPairs, int]:
    """Scores the pairs within the reopened clusters, apart from those that are scored already."""
    pairs = done["settle"][0].inside(_reopened(done))
    scored = Pairs.joined([scored.pairs for scored, _ in done["score"]])
    return likely(done, pairs[~np.isin(pairs.packed(), scored.packed())])
