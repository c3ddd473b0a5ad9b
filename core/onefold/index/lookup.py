"""Reads an index without changing it: the entities that a record may be, and why rows match."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError, SpecError
from onefold.files.columns import plain
from onefold.files.table import no_such_column
from onefold.index import keys
from onefold.index.intake import context_of, normalised
from onefold.index.local import LocalTable, LocalTables, records_of, scorer_for, values_of
from onefold.index.postings import packed
from onefold.index.search import Effort, nearest
from onefold.index.snapshot import Snapshot
from onefold.master_data.previous import RESULT_COLUMNS
from onefold.pairwise.explanation import by_field, deciding_rule
from onefold.pipeline.explanation import Explanation, FieldEvidence
from onefold.plugin.data import Features, Pairs
from onefold.plugin.stages import Matcher
from onefold.records.encode import LONGEST
from onefold.records.profile import cells
from onefold.toolkit.arrays import Floats, Ints, run_starts

MOST_MATCHES = 100
# Rows compared for any look-up, and for each entity that it asks for.
_COMPARED, _COMPARED_EACH = 30, 4
_BUDGET, _STRETCH = 2000, 30
# A featurizer that is not frozen is fitted on the rows found, and on this many others.
_SAMPLE = 2000

# The size of a row's cluster, its id, and its cells by field.
type Described = tuple[int, str, dict[str, str | None]]


@dataclass(frozen=True)
class Match:
    """An entity of `size` rows. `probability` is that the record is this entity, judged on its own.

    `id` names the entity's closest row, and in `fields`, `one` is the record's cell and `other`
    that row's.
    """

    cluster_id: int
    probability: float
    size: int
    id: str
    fields: tuple[FieldEvidence, ...]


class Reader:
    """Any threads may share one."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.tables = snapshot, LocalTables(snapshot)
        self.columns = [reading.name for reading, _ in snapshot.stages.readings]

    def match(self, record: Mapping[str, Any], top: int) -> list[Match]:
        if not 1 <= top <= MOST_MATCHES:
            raise SpecError(f"top must be from 1 to {MOST_MATCHES}")
        texts = self._texts(record)
        if (compared := self._compared(texts, _COMPARED + _COMPARED_EACH * top)) is None:
            return []
        (rows, cluster, features), matcher = compared, self.snapshot.stages.model.stages["matcher"]
        closest, probability = _ranked(matcher, features, cluster, top)
        shown = Features(features.columns, features.values[closest])
        weights = matcher.weigh(shown)
        return [
            Match(
                int(cluster[closest[i]]),
                float(probability[i]),
                size,
                row_id,
                _evidence(shown, weights, i, texts, other),
            )
            for i, (size, row_id, other) in enumerate(self._described(rows[closest]))
        ]

    def explain(self, one: int, other: int, matched: bool) -> Explanation:
        """In a link, `other` is a row of the right table."""
        rows = np.array([one, other])
        snapshot, near = self.snapshot, rows
        if snapshot.stages.facts.answers.rules and snapshot.manifest.split is None:
            near = snapshot.members(snapshot.clusters(rows)[0])
        table = self.tables.holding(near)
        pair, scorer = table.between(Pairs.of([one], [other])), table.fitted.scorer
        features = scorer.features(table.fitted.assembled.records, pair)
        shown = self._shown(rows[:1])[0], self._shown(rows[1:], -1)[0]
        fields = _evidence(features, scorer.matcher.weigh(features), 0, *shown)
        compared = bool(pair.left[0] == pair.right[0]) or self._were_paired(rows)
        probability = float(scorer.matcher.predict(features)[0])
        return Explanation(matched, probability, compared, fields, self._rule(table, rows))

    def score(self, pairs: Pairs) -> Floats:
        """The matcher's own probability for pairs of rows."""
        table = self.tables.holding(np.append(pairs.left, pairs.right))
        return table.fitted.scorer.score(table.fitted.assembled.records, table.between(pairs))

    def _rule(self, table: LocalTable, rows: Ints) -> str | None:
        if table.ruled is None:
            return None
        linked, (one, other) = (
            self.snapshot.manifest.split is not None,
            table.rows.searchsorted(rows),
        )
        ids = None if linked else self.snapshot.clusters(table.rows)[0]
        return deciding_rule(table.ruled, (one, other), ids)

    def _were_paired(self, rows: Ints) -> bool:
        """Pairs are stored for one of any identical rows."""
        snapshot = self.snapshot
        terms = keys.content_terms(records_of(snapshot, values_of(snapshot, rows)))
        place, copies = snapshot.holders(terms)
        one, other = (np.append(copies[place == side], rows[side]) for side in (0, 1))
        pairs = snapshot.pairs(np.union1d(one, other)).pairs
        return bool((np.isin(pairs.left, one) != np.isin(pairs.right, one)).any())

    def _compared(self, texts: Mapping[str, str], count: int) -> tuple[Ints, Ints, Features] | None:
        """The nearest rows, with their clusters and features.

        It is the same search as for a new row, in a segment that is never written.
        """
        snapshot = self.snapshot
        frame = pl.DataFrame([pl.Series(c, [texts.get(c)], pl.String) for c in self.columns])
        asked = normalised(snapshot, frame, self._context)
        if all(field.codes[0] < 0 for field in asked.records.fields):
            raise self._no_value()
        postings = list(asked.postings(snapshot.stages.facts))
        own = replace(snapshot.next_segment(), postings=packed(postings, snapshot.end))
        counting = snapshot.plus(own)
        effort = Effort(count, _BUDGET, _STRETCH)
        rows = found = nearest(counting, postings, np.array([snapshot.end]), effort)[1]
        if not len(found):
            return None
        if snapshot.stages.facts.featurizer is None:
            rows = np.append(found, np.setdiff1d(self._sample, found))
        records = records_of(snapshot, pl.concat([values_of(snapshot, rows), asked.values()]))
        pairs = Pairs.of(np.arange(len(found)), np.full(len(found), len(rows)))
        features = scorer_for(counting, records).features(records, pairs)
        return found, snapshot.clusters(found)[0], features

    def _described(self, rows: Ints) -> list[Described]:
        snapshot = self.snapshot
        cluster = snapshot.clusters(rows)[0]
        sizes = (cluster[:, None] == snapshot.clusters(snapshot.members(cluster))[0]).sum(axis=1)
        return list(zip(sizes.tolist(), snapshot.ids(rows), self._shown(rows), strict=True))

    def _no_value(self) -> InputError:
        return InputError(f"the record has no value to look up in: {', '.join(self.columns)}")

    @cached_property
    def _context(self) -> dict[str, pl.Series]:
        return context_of(self.snapshot)

    @cached_property
    def _sample(self) -> Ints:
        rows = np.arange(0, self.snapshot.end, self.snapshot.end // _SAMPLE + 1)
        return rows[~self.snapshot.dead[rows]]

    @cached_property
    def _names(self) -> dict[str, str]:
        names = [*RESULT_COLUMNS, *self.snapshot.manifest.headers[0].columns]
        return {plain(name): name for name in names} | {name: name for name in names}

    def _texts(self, record: Mapping[str, Any]) -> dict[str, str]:
        """The filled cells that count as evidence, under the table's names for them."""
        texts = {}
        for key, value in record.items():
            name = self._names.get(key) or self._names.get(plain(str(key)))
            if name is None:
                table = self.snapshot.manifest.headers[0].name
                raise no_such_column(str(key)[:80], table, self.columns)
            if name in self.columns and value is not None:
                texts[name] = _text(name, value)[:LONGEST]
        return texts

    def _shown(self, rows: Ints, side: int = 0) -> list[dict[str, str | None]]:
        """Each row's cells, by field."""
        frame = self.snapshot.cells(rows, side % len(self.snapshot.manifest.headers))
        readings = (reading for reading, _ in self.snapshot.stages.readings)
        columns = {r.name: cells(frame, r.columns[side]).to_list() for r in readings}
        return [{name: own[i] for name, own in columns.items()} for i in range(len(rows))]


def _ranked(matcher: Matcher, features: Features, cluster: Ints, top: int) -> tuple[Ints, Floats]:
    """The best entities' closest pairs and probabilities. Ties keep the search's order."""
    rank = np.argsort(cluster, kind="stable")
    features, cluster = replace(features, values=features.values[rank]), cluster[rank]
    starts = np.flatnonzero(run_starts(cluster))
    together = matcher.predict_groups(features, np.append(starts, len(cluster)))
    closest = rank[np.lexsort((rank, -matcher.predict(features), cluster))[starts]]
    best = np.lexsort((closest, -together))[:top]
    return closest[best], together[best]


def _evidence(
    features: Features,
    weights: Floats | None,
    place: int,
    one: Mapping[str, str | None],
    other: Mapping[str, str | None],
) -> tuple[FieldEvidence, ...]:
    shown = {name: (one.get(name), cell) for name, cell in other.items()}
    own = None if weights is None else weights[place]
    return by_field(features.columns, features.values[place], own, shown)


def _text(name: str, value: Any) -> str:
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, Mapping | list | tuple | bytes) for item in items):
        raise InputError(f"the value of {name!r} must be text, a number or a list of those")
    # Half a surrogate pair is valid JSON, but no text.
    return (
        "; ".join(str(item) for item in items if item is not None).encode(errors="ignore").decode()
    )
