"""Some rows of an index as a small table, which the fitted stages treat as they did the whole."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from onefold.files.labels import Labels
from onefold.index import keys
from onefold.index.segment import VALUES
from onefold.index.snapshot import Snapshot
from onefold.pairwise.clustering import clean_rivals
from onefold.pairwise.decisions import Decisions
from onefold.pairwise.known import Known
from onefold.pairwise.rules import Ruled
from onefold.pairwise.scorer import Scorer
from onefold.pairwise.work import Assembled, Fitted
from onefold.plugin.data import Pairs, Records, ScoredPairs
from onefold.plugin.fields import Field
from onefold.records.assemble import assemble
from onefold.toolkit.arrays import Floats, Hashes, Ints
from onefold.toolkit.dictionary import hashed_dictionary

_NONE = np.empty(0, np.int32)


@dataclass(frozen=True)
class _Statistics:
    snapshot: Snapshot

    @property
    def size(self) -> int:
        return round(self.snapshot.manifest.rows * self.snapshot.stages.facts.counted)

    def holders(self, field: str, values: Hashes) -> Floats:
        return self.snapshot.counts(keys.value_terms(field, values))

    def term_holders(self, terms: Hashes) -> Floats:
        return self.snapshot.counts(keys.featurizer_terms(terms))

    def term_weights(self, terms: Hashes) -> Floats:
        stored, *columns = self.snapshot.weights.values()
        weights = np.full((len(terms), len(columns)), np.nan, np.float32)
        known = np.flatnonzero((at := stored.searchsorted(terms)) < len(stored))
        known = known[stored[at[known]] == terms[known]]
        weights[known] = np.transpose([column[at[known]] for column in columns])
        return weights


def values_of(snapshot: Snapshot, rows: Ints) -> pl.DataFrame:
    return snapshot.take(rows, list(snapshot.stages.facts.types), VALUES)


def records_of(snapshot: Snapshot, values: pl.DataFrame) -> Records:
    """A record for each row of normalised values."""
    fields = []
    for name, kind in snapshot.stages.facts.types.items():
        distinct, codes = hashed_dictionary(values[name])
        fields.append(Field.of(name, kind, codes, distinct))
    return Records(len(values), tuple(fields), survey=snapshot.stages.survey)


def scorer_for(snapshot: Snapshot, records: Records) -> Scorer:
    """A featurizer that is not frozen takes these records for the whole table."""
    stages = snapshot.stages
    if frozen := stages.facts.featurizer:
        return stages.scorer(frozen.fitted(records, _Statistics(snapshot)))
    featurizer = stages.plan.new("featurizer")
    featurizer.fit(records)
    return stages.scorer(featurizer)


@dataclass(frozen=True)
class LocalTable:
    """`rows` are sorted, and identical ones are one record. The rest is by row: `decisions`
    with the groups that rules make, and the bits of `sources` that are free of duplicates."""

    rows: Ints
    fitted: Fitted
    decisions: Decisions | None
    ruled: Ruled | None
    sources: Ints | None

    def record(self, rows: Ints) -> Ints:
        return self.fitted.assembled.record_of_row[self.rows.searchsorted(rows)]

    def between(self, pairs: Pairs) -> Pairs:
        """From pairs of rows to pairs of records."""
        return Pairs.of(self.record(pairs.left), self.record(pairs.right))

    def score(self, pairs: Pairs) -> ScoredPairs:
        return ScoredPairs(pairs, self.fitted.score(self.between(pairs)).probability)


class LocalTables:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def holding(self, rows: Ints) -> LocalTable:
        """Just these rows if the featurizer is frozen, and else all the index's."""
        return (
            self._table(np.unique(rows)) if self.snapshot.stages.facts.featurizer else self._whole
        )

    @cached_property
    def _whole(self) -> LocalTable:
        return self._table(np.flatnonzero(~self.snapshot.dead[:-1]))

    def _table(self, rows: Ints) -> LocalTable:
        snapshot = self.snapshot
        by_row = records_of(snapshot, values_of(snapshot, rows))
        sources, decisions = self._column("sources", rows), self._decisions(rows)
        ruled, labels = self._ruled(rows, decisions, sources), self._labels(rows)
        records, record_of_row = assemble(
            by_row.fields,
            [len(side) for side in snapshot.sides(rows)],
            sources,
            decisions.group if decisions else None,
            ruled.codes if ruled else None,
            whole=False,
        )
        records = replace(records, survey=by_row.survey)
        known = Known(
            labels and labels.for_records(record_of_row, records.split),
            decisions and decisions.for_records(record_of_row),
        )
        assembled = Assembled(
            records,
            record_of_row,
            known if labels or decisions else None,
            ruled and ruled.for_records(record_of_row),
        )
        fitted = Fitted(assembled, scorer_for(snapshot, records))
        return LocalTable(rows, fitted, ruled.decisions if ruled else decisions, ruled, sources)

    def _ruled(self, rows: Ints, decisions: Decisions | None, sources: Ints | None) -> Ruled | None:
        snapshot = self.snapshot
        if not (rules := snapshot.stages.facts.answers.rules):
            return None
        tables = [
            replace(snapshot.table(own, side), qualified_ids=snapshot.ids(own))
            for side, own in enumerate(snapshot.sides(rows))
        ]
        return Ruled.of(rules, tables, decisions, clean_rivals(sources))

    def _column(self, name: str, rows: Ints) -> Ints | None:
        return self.snapshot.column(name, rows) if self.snapshot.has(name) else None

    def _decisions(self, rows: Ints) -> Decisions | None:
        apart, group = self.snapshot.stages.facts.answers.apart, self._column("group", rows)
        if apart is None or group is None or group.max(initial=-1) < 0:
            return None
        return Decisions(group, apart, Pairs(_NONE, _NONE))

    def _labels(self, rows: Ints) -> Labels | None:
        answers = self.snapshot.stages.facts.answers
        if (entity := self._column("entity", rows)) is not None:
            return Labels(Pairs(_NONE, _NONE), _NONE, entity)
        if answers.labelled is None:
            return None
        own, ends = self.snapshot.column("key", rows), answers.labelled
        here = np.isin(ends.left, own) & np.isin(ends.right, own)
        order = np.argsort(own)
        places = (order[own[order].searchsorted(end[here])] for end in (ends.left, ends.right))
        return Labels(Pairs.of(*places), answers.match[here], _NONE)
