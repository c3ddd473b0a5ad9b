"""The dedupe job: a cluster for every row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import SpecError
from onefold.files.content import name_of
from onefold.files.table import Table, load_together
from onefold.index.place import check_target, is_index
from onefold.master_data import survivorship, unique
from onefold.master_data.id_assignment import IdAssignment
from onefold.master_data.previous import (
    LAST_ID,
    History,
    Previous,
    check_ids_stayed,
    history,
    read_previous,
)
from onefold.pairwise import shards, warnings
from onefold.pairwise.clustering import clean_rivals, obedient, sources_by_record
from onefold.pairwise.explanation import explain_rows
from onefold.pairwise.inputs import Inputs
from onefold.pairwise.job import PairJob
from onefold.pairwise.rows import for_rows, natural_order, numbered
from onefold.pairwise.summary import summarise
from onefold.pairwise.work import Assembled, Fitted, Scoring, Work, likely_pairs
from onefold.pipeline.explanation import Explanation
from onefold.pipeline.result import Derived, Result
from onefold.pipeline.steps import PART, Step, Value, apply, both, constant
from onefold.plugin.data import Clusters, ScoredPairs
from onefold.plugin.fields import Field
from onefold.plugin.stages import Clusterer
from onefold.plugin.state import Stored
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Ints


@dataclass(frozen=True)
class Clustered(Stored):
    """The records that one shard decides, their clusters, and the stage for its report."""

    records: Ints
    clusters: Clusters
    clusterer: Clusterer


class Dedupe(PairJob):
    wants = "clusters"

    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        super().__init__(spec, attached)
        if spec.clean and max(spec.clean) > len(spec.inputs):
            raise SpecError(f"clean names input {max(spec.clean)}, of only {len(spec.inputs)}")
        if spec.clean:
            self.plan.check("dedupe with clean inputs", self.given(), "separate sources")
        # With no output, the caller is Python, and can ask the result for these tables.
        tables = (("rules", "golden"), ("prefer", "unique")) if spec.output else ()
        for setting, needed in (("changes", "previous"), *tables):
            if getattr(spec, setting) and not getattr(spec, needed):
                raise SpecError(f"the setting {setting!r} needs {needed!r} too")

    def tables(self) -> list[Table]:
        paths = self.spec.inputs
        if self.spec.index:
            check_target(self.spec.index, continued=bool(self.spec.previous))
        table = load_together([self.source(path) for path in paths], paths, self.spec.id)
        if LAST_ID in table.frame.columns:
            table = replace(table, labelling=(*table.labelling, LAST_ID))
        # A bad rule should not wait for the result.
        survivorship.check_rules(table, self.spec.rules)
        unique.preferences(table, self.spec.prefer)
        return [table]

    def clean_sources(self, table: Table) -> Ints | None:
        if not self.spec.clean:
            return None
        bits = [1 << i if i + 1 in self.spec.clean else 0 for i in range(len(self.spec.inputs))]
        sources: Ints = np.array(bits)[table.source_of_row.to_numpy()]
        return sources

    def rivals(self, tables: Sequence[Table]) -> list[tuple[Ints, str]]:
        return clean_rivals(self.clean_sources(tables[0]))

    @cached_property
    def previous(self) -> Step[Previous]:
        return Step("read previous", apply(self._previous))

    @cached_property
    def recall(self) -> Step[History]:
        return Step("recall", apply(self._recall, self.read.output, self.previous.output))

    @cached_property
    def sort(self) -> Step[Ints]:
        """The rows in the order of their ids."""
        ids = apply(lambda inputs: inputs.tables[0].ids, self.read.output)
        return Step("sort", apply(natural_order, ids))

    @cached_property
    def cluster(self) -> Step[Clustered]:
        groups = Step("group", apply(self._group, self.assemble.output, self.score.outputs)).output
        scored = apply(lambda groups, part: groups[part], groups, PART)
        found = apply(self._cluster, self.fitted(), scored, self._sources())
        return Step("cluster", found, apply(len, groups))

    def clusters(self) -> Value[Clusters]:
        """Each record's cluster."""
        found = apply(_gathered, self.assemble.output, self.cluster.outputs)
        return apply(_enforced, found, self.assemble.output, self.score.outputs, self._sources())

    def result(self) -> Value[Result]:
        clusterer = apply(lambda shards: shards[0].clusterer, self.cluster.outputs)
        past = (
            both(self.recall.output, self.previous.output) if self.spec.previous else constant(None)
        )
        fields = self.normalise.outputs if self.spec.golden or self.indexed else constant(())
        return apply(
            self._result,
            self.work(),
            both(self.clusters(), clusterer),
            self.sort.output,
            past,
            fields,
        )

    def _sources(self) -> Value[Ints | None]:
        """The bits of `clean_sources`, for each record."""
        if not self.spec.clean:
            return constant(None)
        bits = apply(lambda inputs: self.clean_sources(inputs.tables[0]), self.read.output)
        return apply(sources_by_record, bits, self.assemble.output)

    def _previous(self) -> Previous:
        source = self.source(path := str(self.spec.previous))
        if isinstance(source, str) and is_index(source):
            from onefold.index.entities import Index

            return Index.open(source).as_previous()
        return read_previous(source, path)

    def _recall(self, inputs: Inputs, previous: Previous) -> History:
        evidence = {c: self.types[r.type].role for r in inputs.readings for c in r.columns[0]}
        found = history(inputs.tables[0], evidence, previous)
        if inputs.decisions and not inputs.decisions.by_cells:
            rows, name = np.flatnonzero(inputs.decisions.group >= 0), str(self.spec.decisions)
            check_ids_stayed(inputs.tables[0], previous, found, rows, name_of(name))
        return found

    def _group(self, assembled: Assembled, scorings: Sequence[Scoring]) -> list[ScoredPairs]:
        scored, divisible = likely_pairs(scorings), self.plan.new("clusterer").by_component
        return shards.by_component(scored, len(assembled.records)) if divisible else [scored]

    def _cluster(self, fitted: Fitted, scored: ScoredPairs, sources: Ints | None) -> Clustered:
        size, clusterer = len(fitted.assembled.records), self.plan.new("clusterer")
        found = clusterer.cluster(replace(self.evidence(fitted, scored), sources=sources))
        decided = scored.pairs.records(size) if clusterer.by_component else np.arange(size)
        clusters = Clusters(found.labels[decided], found.confidence[decided])
        return Clustered(decided, clusters, clusterer)

    def _result(
        self,
        work: Work,
        clustering: tuple[Clusters, Clusterer],
        order: Ints,
        past: tuple[History, Previous] | None,
        fields: Sequence[Field],
    ) -> Result:
        table, (found, clusterer) = work.inputs.tables[0], clustering
        clusters = for_rows(work.fitted, found, work.inputs.binding)
        ids = numbered(clusters.labels, order)
        counts, derived, extra = _counts(ids), dict[str, Callable[[], Derived]](), []
        last_id = counts["entities"]
        if past:
            recalled, previous = past
            assignment = IdAssignment.of(ids, recalled, previous)
            ids, last_id = assignment.ids, assignment.last_id
            extra = [pl.Series(LAST_ID, np.full(len(ids), last_id))]
            counts |= recalled.counts(previous) | assignment.counts()
            derived["changes"] = lambda: Derived(assignment.changes)
        derived["golden"] = cache(lambda: self._golden(work.inputs, ids, order, fields))
        derived["unique"] = cache(lambda: self._unique(work.inputs, ids, order))
        asked = {name: make().write for name, make in derived.items() if getattr(self.spec, name)}
        files = self.files(work) | asked
        if self.indexed:
            from onefold.index.build import Clustering, index_writer

            kept = Clustering(ids, clusters.confidence, last_id, self.clean_sources(table), fields)
            files["index"] = index_writer(self.spec, work, kept)

        def explain(one_id: str, other_id: str) -> Explanation:
            one, other = table.row_of(one_id), table.row_of(other_id)
            return explain_rows(work, one, other, bool(ids[one] == ids[other]), ids)

        confidence = pl.Series("confidence", clusters.confidence.round(4))
        added = (pl.Series("cluster_id", ids), confidence, *extra)
        warned = warnings.about_clusters(work.records, found.labels)
        summary = summarise(self.plan, work, counts, clusterer, work.scored.probability, warned)
        if table.source_column:
            summary["sources"] = unique.by_source(table, ids)
        if past and past[1].frame.is_empty():
            summary["notes"].append("There was no previous result yet, so every entity is new.")
        return Result(
            table.with_results(*added),
            summary,
            explain,
            files,
            table.metadata_with(*added),
            derived=derived,
            rows=pl.int_range(len(ids), dtype=pl.UInt32, eager=True),
        )

    def _golden(self, inputs: Inputs, ids: Ints, order: Ints, fields: Sequence[Field]) -> Derived:
        """`fields` were kept only if the spec asked for golden records."""
        fields = fields or [self._normalise(inputs, part) for part in range(len(inputs.readings))]
        table, names = survivorship.with_fields_joined(inputs.tables[0], inputs.readings)
        fields = [replace(field, name=names.get(field.name, field.name)) for field in fields]
        rules = survivorship.rules_for(table, self.spec.rules)
        merged, metadata = survivorship.golden(
            table, ids, order, rules, fields, self.spec.provenance
        )
        # A cluster's id names the same entity again only if ids are handed on.
        return Derived(merged, replace(metadata, key=("cluster_id",) if self.spec.previous else ()))

    def _unique(self, inputs: Inputs, ids: Ints, order: Ints) -> Derived:
        table = inputs.tables[0]
        joined = survivorship.with_fields_joined(table, inputs.readings)[0]
        rows = unique.kept_rows(joined, ids, order, self.spec.prefer)
        frame = table.frame.drop(table.source_column or ())[rows]
        metadata = table.metadata_with().of_rows(rows)
        key = () if table.qualified_ids is not None else metadata.key
        return Derived(frame, replace(metadata, key=key), pl.Series(rows))


def _gathered(assembled: Assembled, shards: Sequence[Clustered]) -> Clusters:
    size = len(assembled.records)
    clusters = Clusters(np.arange(size), np.ones(size))
    for shard in shards:
        clusters.labels[shard.records] = shard.clusters.labels
        clusters.confidence[shard.records] = shard.clusters.confidence
    return clusters


def _enforced(
    clusters: Clusters, assembled: Assembled, scorings: Sequence[Scoring], sources: Ints | None
) -> Clusters:
    """The pairs are gathered only if there is something to enforce."""
    if not assembled.decisions:
        return clusters
    return obedient(clusters, assembled, likely_pairs(scorings), sources)


def _counts(numbers: Ints) -> dict[str, int]:
    sizes = np.bincount(numbers)
    return {
        "rows": len(numbers),
        "entities": len(sizes) - 1,
        "duplicates": len(numbers) - len(sizes) + 1,
        "largest cluster": int(sizes.max()),
    }
