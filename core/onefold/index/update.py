"""Adds, updates and removes rows: from one snapshot to the next."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.table import Table
from onefold.index import drift, keys
from onefold.index.arrow import table_of
from onefold.index.intake import Incoming, Normalised, as_text, context_of, normalised
from onefold.index.local import LocalTables
from onefold.index.postings import MOST_ROWS, packed, united
from onefold.index.recluster import reclustered
from onefold.index.search import Effort, nearest
from onefold.index.segment import CELLS, VALUES, Segment, clusters_of, merged, pairs_of, prefixed
from onefold.index.snapshot import ANNOTATIONS, Snapshot
from onefold.pairwise.work import FLOOR
from onefold.plugin.data import Pairs, ScoredPairs
from onefold.plugin.frozen import Postings
from onefold.toolkit.arrays import Flags, Ints

# By whether the table has free text, whose terms are many and each less telling.
_EFFORT = {False: Effort(8, 300), True: Effort(16, 1500)}
_SEARCHED_AT_ONCE = 20_000
# One holder of a rule's key leads to its whole cluster, unless only their hashes are equal.
_BOUND_ROWS = 8
# A segment is merged into the one before it unless that is this much larger. So there are few
# segments, and a row is rewritten only a few times.
_MERGE_RATIO = 4


@dataclass(frozen=True)
class Transition:
    """The next snapshot, and what to tell the user."""

    snapshot: Snapshot
    changes: pl.DataFrame
    counts: dict[str, int]
    warnings: list[str]


def added(before: Snapshot, table: Table) -> tuple[Transition, pl.Series]:
    """Also gives the ids of the table's rows. A row that is there already costs next to nothing."""
    incoming = _with_ids(Incoming.of(table, before), before, table.name)
    old = before.rows_of(incoming.ids)
    new = ~_unchanged(before, incoming, old, table.name)
    ids, incoming, old = incoming.ids, incoming[pl.Series(new)], old[new]
    counts = {"rows added": int((old < 0).sum()), "rows changed": int((old >= 0).sum())}
    if before.end + len(old) >= MOST_ROWS - 1:
        raise InputError(f"an index holds up to {MOST_ROWS - 2:,} rows")
    if not len(old):
        return replace(_removing(before, old, counts), snapshot=before), ids
    rows = normalised(before, incoming.cells, context_of(before))
    facts, segment = before.stages.facts, _segment_of(before, incoming, rows, old)
    searched = list(rows.postings(facts))
    ruled = list(keys.rule_postings(facts.answers.rules, Table("", incoming.cells, None)))
    named = Postings(np.arange(len(old)), keys.id_terms(incoming.ids))
    counted = _first_copies(before.plus(segment), rows)
    stored = packed([*searched, *ruled, named], before.end, counted, rows.placeholders)
    tables = LocalTables(before.plus(replace(segment, postings=stored)))
    step = _decided(tables, before, _likely(tables, searched, ruled), counts)
    step = replace(step, warnings=step.warnings + drift.in_rows(before, incoming, rows.records))
    return replace(step, snapshot=_merging(step.snapshot, _first_to_merge(step.snapshot))), ids


def removed(before: Snapshot, rows: Ints) -> Transition:
    """Rewrites the segments from the first that holds any version of these rows."""
    step = _removing(before, np.unique(rows), {"rows removed": len(np.unique(rows))})
    oldest = before.holders(keys.id_terms(before.ids(rows)), dead_too=True)[1].min()
    first = sum(segment.end <= int(oldest) for segment in before.segments)
    return replace(step, snapshot=_merging(step.snapshot, first))


def _removing(before: Snapshot, rows: Ints, counts: dict[str, int]) -> Transition:
    segment = replace(before.next_segment(), dead=rows.astype(np.int32))
    return _decided(LocalTables(before.plus(segment)), before, ScoredPairs.joined([]), counts)


def _with_ids(incoming: Incoming, before: Snapshot, name: str) -> Incoming:
    """Rows with no id get the numbers after the highest that was ever given."""
    header, first = before.manifest.headers[0], before.manifest.next_key + 1
    if header.id_column in incoming.missing and not header.qualified:
        raise InputError(f"{name} has no column {header.id_column!r}, which names the index's rows")
    numbers = pl.int_range(first, first + len(incoming.ids), eager=True).cast(pl.String)
    if header.qualified:
        numbers = incoming.cells[str(header.source_column)] + ":" + numbers
    ids = incoming.ids.zip_with(incoming.ids.is_not_null(), numbers)
    for twice in ids.filter(ids.is_duplicated()):
        raise InputError(f"{name}: two rows have the same id, {twice!r:.80}")
    return replace(incoming, ids=ids)


def _unchanged(before: Snapshot, incoming: Incoming, old: Ints, name: str) -> Flags:
    known = np.flatnonzero(old >= 0)
    then, now = as_text(before.cells(old[known])), as_text(incoming.cells[known])
    for column in (column for column in incoming.missing if then[column].count()):
        raise InputError(f"{name} updates rows, but has no column {column!r}, which they fill")
    same = np.zeros(len(old), bool)
    same[known] = np.all([then[c].eq_missing(now[c]).to_numpy() for c in then.columns], axis=0)
    return same


def _segment_of(before: Snapshot, incoming: Incoming, rows: Normalised, old: Ints) -> Segment:
    """The new rows, in place of the `old` ones, as yet with no postings."""
    columns = [
        incoming.ids.alias("id"),
        *prefixed(CELLS[0], incoming.cells),
        *incoming.extras,
        *prefixed(VALUES, rows.values()),
        *_annotations(before, old),
    ]
    dead = old[old >= 0].astype(np.int32)
    return replace(before.next_segment(), rows=table_of(pl.DataFrame(columns)), dead=dead)


def _first_copies(snapshot: Snapshot, rows: Normalised) -> Flags:
    """Identical rows count once in every frequency."""
    content = keys.content_terms(rows.records)
    first: Flags = pl.Series(content).is_first_distinct().to_numpy() & (
        snapshot.counts(content) == 0
    )
    return first


def _annotations(before: Snapshot, old: Ints) -> list[pl.Series]:
    """An updated row keeps its key, and what the user has said of it."""
    columns = []
    for name in filter(before.has, ANNOTATIONS):
        column = np.full(len(old), ANNOTATIONS[name])
        if name == "key":
            column[old < 0] = before.manifest.next_key + np.arange((old < 0).sum())
        column[old >= 0] = before.column(name, old[old >= 0])
        columns.append(pl.Series(name, column))
    return columns


def _likely(tables: LocalTables, postings: list[Postings], ruled: list[Postings]) -> ScoredPairs:
    """The pairs of the last segment's rows that may be matches."""
    snapshot, parts = tables.snapshot, []
    own, effort = snapshot.segments[-1], _EFFORT[bool(snapshot.stages.facts.keys.wordy)]
    for low in range(0, len(own.rows), _SEARCHED_AT_ONCE):
        rows = np.arange(own.start + low, own.end)[:_SEARCHED_AT_ONCE]
        query, found = nearest(snapshot, (_of(some, low) for some in postings), rows, effort)
        bound = (_bound(snapshot, _of(some, low), rows) for some in ruled)
        pairs = Pairs.joined([Pairs.of(rows[query], found), *bound]).distinct()
        if len(pairs):
            table = tables.holding(np.append(pairs.left, pairs.right))
            scored, records = table.score(pairs), table.between(pairs)
            parts.append(scored[(scored.probability >= FLOOR) | (records.left == records.right)])
    return ScoredPairs.joined(parts)


def _bound(snapshot: Snapshot, ruled: Postings, rows: Ints) -> Pairs:
    """For each of a rule's keys, one of the rows that has it, with a few of its other holders."""
    terms, first = np.unique(ruled.term, return_index=True)
    place, holders = snapshot.holders(terms)
    few = pl.DataFrame({"place": place, "row": holders}).group_by("place").head(_BOUND_ROWS)
    pairs = Pairs.of(rows[ruled.record[first[few["place"]]]], few["row"].to_numpy())
    return pairs[pairs.left != pairs.right]


def _of(postings: Postings, low: int) -> Postings:
    """One batch's part of postings that are sorted by row."""
    start, end = postings.record.searchsorted([low, low + _SEARCHED_AT_ONCE])
    return Postings(postings.record[start:end] - low, postings.term[start:end])


def _decided(
    tables: LocalTables, before: Snapshot, likely: ScoredPairs, counts: dict[str, int]
) -> Transition:
    """Completes the last segment with its clusters."""
    found, segment = reclustered(tables, before, likely), tables.snapshot.segments[-1]
    ids, old = found.assignment.ids, before.manifest
    members = packed([Postings(found.rows, keys.member_terms(ids))], 0)
    segment = replace(
        segment,
        postings=united([segment.postings, members]),
        clusters=clusters_of(found.rows, ids, found.confidence),
        pairs=pairs_of(found.scored),
    )
    manifest = old.changed(
        rows=old.rows + len(segment.rows) - len(segment.dead),
        entities=old.entities + found.entities,
        last_id=found.assignment.last_id,
        next_key=old.next_key + counts.get("rows added", 0),
        changed_rows=old.changed_rows + sum(counts.values()),
    )
    counts = counts | found.assignment.counts()
    counts |= {"rows": manifest.rows, "entities": manifest.entities}
    after = replace(before.plus(segment), manifest=manifest)
    return Transition(after, found.assignment.changes, counts, drift.in_size(manifest))


def _first_to_merge(snapshot: Snapshot) -> int:
    weights = [segment.weight for segment in snapshot.segments]
    first = len(weights) - 1
    while first and weights[first - 1] < _MERGE_RATIO * sum(weights[first:]):
        first -= 1
    return first


def _merging(snapshot: Snapshot, first: int) -> Snapshot:
    if first == len(snapshot.segments) - 1:
        return snapshot
    last = merged(snapshot.segments[first:], snapshot.dead)
    snapshot = replace(snapshot, segments=(*snapshot.segments[:first], last))
    if first:
        return snapshot
    # A term's hash would tell that some row once held it.
    held = snapshot.lists(keys.featurizer_terms(snapshot.weights["term"]))[0].size > 0
    weights = {name: column[held] for name, column in snapshot.weights.items()}
    return replace(snapshot, weights=weights, manifest=snapshot.manifest.changed(weights=None))
