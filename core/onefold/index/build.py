"""Makes an index of one segment from a finished dedupe or link."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain

import numpy as np
import polars as pl

from onefold.files.location import shown
from onefold.files.table import Table
from onefold.index import keys
from onefold.index.arrow import Arrays, table_of
from onefold.index.intake import Normalised
from onefold.index.manifest import Header, Manifest
from onefold.index.place import place_of
from onefold.index.postings import packed
from onefold.index.segment import (
    CELLS,
    NUMBERS,
    ORIGINAL,
    VALUES,
    Segment,
    clusters_of,
    pairs_of,
    prefixed,
)
from onefold.index.snapshot import Snapshot
from onefold.index.stages import Answers, IndexFacts, Stages
from onefold.index.storage import writing
from onefold.pairwise.inputs import Inputs
from onefold.pairwise.saved import as_model
from onefold.pairwise.work import Work
from onefold.plugin.data import Pairs, Records, ScoredPairs
from onefold.plugin.fields import Field
from onefold.plugin.frozen import Freeze, Freezing, Postings
from onefold.spec import READS, WRITES, JobSpec
from onefold.toolkit.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Clustering:
    """A dedupe's outcome, by row: cluster `ids`, `confidence`, the bits of clean `sources`, and
    the `fields` before placeholders were dropped. No id was ever above `last_id`."""

    ids: Ints
    confidence: Floats
    last_id: int
    sources: Ints | None
    fields: Sequence[Field]


def index_writer(spec: JobSpec, work: Work, clustering: Clustering | None) -> Callable[[str], None]:
    """Writes the index at a path, in place of any that is there. It is built at the first call."""
    snapshot = cache(partial(built, spec, work, clustering))

    def write(path: str) -> None:
        made = snapshot()
        with writing(place_of(path)) as writer:
            writer.stage(made)

    return write


def built(spec: JobSpec, work: Work, clustering: Clustering | None) -> Snapshot:
    """A link has no `clustering`. Its index can be read, but not searched or changed."""
    inputs, featurizer = work.inputs, work.scorer.featurizer
    freeze = featurizer.freeze(work.records) if isinstance(featurizer, Freezing) else None
    fields = freeze.featurizer.fields(work.records) if freeze else work.records.fields
    rows = Normalised(_by_row(replace(work.records, fields=fields), work), [])
    counted = _counted(work, freeze, clustering)
    facts = IndexFacts(
        freeze.featurizer if freeze else None,
        keys.Keys.of(rows.records),
        {field.name: field.type for field in fields},
        {field.name: float(np.mean(field.codes >= 0)) for field in rows.records.fields},
        float(counted.mean()),
        _answers(inputs),
    )
    model = as_model(work.scorer, inputs.readings, work.records.survey)
    spec = spec.with_paths(READS, shown).with_paths(WRITES, shown)
    stages = Stages(replace(model, facts=model.facts | {"index": facts}), spec)
    frame, row = _frame(inputs, rows, clustering), work.assembled.row_of_record()
    pairs = Pairs.of(row[work.scored.pairs.left], row[work.scored.pairs.right])
    scored = pairs_of(ScoredPairs(pairs, work.scored.probability))
    segment = Segment(0, table_of(frame), packed([], 0), pairs=scored)
    if clustering:
        everyone = np.arange(len(frame))
        exact = [
            Postings(everyone, keys.id_terms(frame["id"])),
            Postings(everyone, keys.member_terms(clustering.ids)),
            *keys.rule_postings(facts.answers.rules, inputs.tables[0]),
        ]
        postings = packed(
            chain(rows.postings(facts), exact), 0, counted, _dropped(work, clustering)
        )
        clusters = clusters_of(everyone, clustering.ids, clustering.confidence)
        segment = replace(segment, postings=postings, clusters=clusters)
    return Snapshot(_manifest(spec, inputs, clustering), stages, _weights(freeze), (segment,))


def _by_row(records: Records, work: Work) -> Records:
    record = work.assembled.record_of_row
    fields = tuple(replace(field, codes=field.codes[record]) for field in records.fields)
    return Records(len(record), fields, survey=records.survey)


def _counted(work: Work, freeze: Freeze | None, clustering: Clustering | None) -> Flags:
    """One row of each record or, where records weigh less than one, that share of a cluster's."""
    rows = work.assembled.row_of_record()
    if freeze and freeze.record_weights is not None and clustering:
        order = np.argsort(clustering.ids[rows], kind="stable")
        reached = np.floor(np.cumsum(freeze.record_weights[order]) + 1e-6)
        rows = rows[order[np.diff(reached, prepend=0) > 0]]
    counted = np.zeros(len(work.assembled.record_of_row), bool)
    counted[rows] = True
    return counted


def _dropped(work: Work, clustering: Clustering) -> list[Postings]:
    """Marks the placeholders, so that new rows lose them too."""
    given, found = {field.name: field for field in clustering.fields}, []
    for field in (field for field in work.records.fields if field.type.personal):
        before = given[field.name]
        rows = np.flatnonzero((field.codes[work.assembled.record_of_row] < 0) & (before.codes >= 0))
        if len(rows):
            found.append(Postings(rows, keys.placeholder_terms(before)[rows]))
    return found


def _frame(inputs: Inputs, rows: Normalised, clustering: Clustering | None) -> pl.DataFrame:
    tables, labels = inputs.tables, inputs.labels
    sides = [
        pl.DataFrame([table.ids.cast(pl.String).alias("id"), *prefixed(prefix, table.frame)])
        for prefix, table in zip(CELLS, tables, strict=False)
    ]
    numbers = pl.DataFrame(tables[0].metadata.numbers if clustering else {})
    originals = tables[0].metadata.originals if clustering else None
    annotations = {
        "key": np.arange(len(rows.records)),
        "group": inputs.decisions.group if inputs.decisions else None,
        "entity": labels.entity if labels and len(labels.entity) else None,
        "sources": clustering.sources if clustering else None,
    }
    return pl.concat(sides, how="diagonal").with_columns(
        *prefixed(NUMBERS, numbers),
        *([] if originals is None else [originals.alias(ORIGINAL)]),
        *prefixed(VALUES, rows.values()),
        *(pl.Series(name, a, pl.Int64) for name, a in annotations.items() if a is not None),
    )


def _answers(inputs: Inputs) -> Answers:
    apart, labels = inputs.decisions.apart if inputs.decisions else None, inputs.labels
    rules = inputs.ruled.rules if inputs.ruled else []
    if labels is None or len(labels.entity):
        return Answers(rules, apart, None, np.empty(0, np.int8))
    return Answers(rules, apart, labels.pairs, labels.match)


def _weights(freeze: Freeze | None) -> Arrays:
    if freeze is None or freeze.terms is None or freeze.weights is None:
        return {"term": np.empty(0, np.uint64)}
    order = np.argsort(freeze.terms)
    columns = {str(place): column[order] for place, column in enumerate(freeze.weights.T)}
    return {"term": freeze.terms[order], **columns}


def _manifest(spec: JobSpec, inputs: Inputs, clustering: Clustering | None) -> Manifest:
    rows = sum(len(table.frame) for table in inputs.tables)
    return Manifest(
        spec=spec,
        headers=[_header(table) for table in inputs.tables],
        columns=inputs.columns,
        split=None if clustering else len(inputs.tables[0].frame),
        rows=rows,
        entities=pl.Series(clustering.ids).n_unique() if clustering else 0,
        last_id=clustering.last_id if clustering else 0,
        next_key=rows,
        fitted_rows=rows,
    )


def _header(table: Table) -> Header:
    return Header(
        name=table.name,
        columns=table.frame.columns,
        id_column=table.id_column,
        labelling=table.labelling,
        source_column=table.source_column,
        qualified=table.qualified_ids is not None,
        spreadsheet=table.metadata.spreadsheet,
        details=table.metadata.details,
        in_originals=table.metadata.in_originals,
    )
