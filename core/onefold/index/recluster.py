"""Decides again the clusters that some rows have come to or gone from, and no others."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from onefold.index.local import LocalTable, LocalTables
from onefold.index.snapshot import Snapshot
from onefold.master_data.id_assignment import IdAssignment
from onefold.master_data.previous import History, Previous
from onefold.pairwise.clustering import obedient, sources_by_record
from onefold.pairwise.rows import for_rows, numbered
from onefold.pairwise.work import FLOOR
from onefold.plugin.data import Clusters, Evidence, Pairs, ScoredPairs
from onefold.toolkit.arrays import Floats, Ints, expand, run_starts

# In a cluster that lost a row, each of the others meets this many of the next.
_PARTNERS = 30


@dataclass(frozen=True)
class Reclustered:
    """For the `rows` of the reopened clusters. `scored` are the pairs that are not stored yet, and
    `entities` is the change in their number."""

    rows: Ints
    confidence: Floats
    assignment: IdAssignment
    scored: ScoredPairs
    entities: int


def reclustered(tables: LocalTables, before: Snapshot, likely: ScoredPairs) -> Reclustered:
    """`tables` are of `before` with one more segment. `likely` are the new rows' pairs."""
    snapshot = tables.snapshot
    fresh, gone = np.arange(before.end, snapshot.end), snapshot.segments[-1].dead
    met = np.unique(np.append(likely.pairs.left, gone))
    earlier = before.members(np.unique(before.clusters(met[met < before.end])[0]))
    cluster, confidence = before.clusters(earlier)
    stays = ~snapshot.dead[earlier]
    rows, shaken = np.append(earlier[stays], fresh), np.isin(cluster, cluster[~stays])
    scored, clusters = likely, Clusters(rows, np.empty(0))
    if len(rows):
        table = tables.holding(rows)
        rescored = _rescored(before, table, earlier[stays & shaken], cluster[stays & shaken])
        scored = ScoredPairs.joined([likely, rescored])
        clusters = _clustered(snapshot, table, rows, [scored, before.pairs(earlier[stays])])
    previous = Previous("", pl.DataFrame(), cluster, confidence, before.manifest.last_id)
    history = _history(snapshot, rows, earlier)
    numbers = numbered(clusters.labels, np.arange(len(rows))) if len(rows) else rows
    change = len(np.unique(numbers)) - len(np.unique(cluster))
    assignment = IdAssignment.of(numbers, history, previous)
    return Reclustered(rows, clusters.confidence, assignment, scored, change)


def _rescored(before: Snapshot, table: LocalTable, rows: Ints, cluster: Ints) -> ScoredPairs:
    """The pairs in clusters that lost a row. A rule may have bound them through that row."""
    stored = before.pairs(rows).pairs
    scored = table.score(Pairs.joined([stored, _inside(rows, cluster)]).distinct())
    return scored[(scored.probability >= FLOOR) | np.isin(scored.pairs.packed(), stored.packed())]


def _inside(rows: Ints, cluster: Ints) -> Pairs:
    """The search may have paired these rows only with one that is gone."""
    order = np.argsort(cluster, kind="stable")
    rows, starts = rows[order], run_starts(cluster[order])
    ends = np.append(np.flatnonzero(starts)[1:], len(rows))[np.cumsum(starts) - 1]
    one, step = expand(np.minimum(ends - np.arange(len(rows)) - 1, _PARTNERS))
    return Pairs.of(rows[one], rows[one + step + 1])


def _clustered(
    snapshot: Snapshot, table: LocalTable, rows: Ints, parts: list[ScoredPairs]
) -> Clusters:
    by_row, fitted = ScoredPairs.joined(parts), table.fitted
    scored = ScoredPairs(table.between(by_row.pairs), by_row.probability)
    scored = scored[np.unique(scored.pairs.packed(), return_index=True)[1]]
    scored = scored[(scored.pairs.left != scored.pairs.right) & (scored.probability >= FLOOR)]
    sources = sources_by_record(table.sources, fitted.assembled)
    evidence = Evidence(fitted.assembled.records, scored, fitted.judge, sources=sources)
    found = snapshot.stages.plan.new("clusterer").cluster(evidence)
    found = for_rows(fitted, obedient(found, fitted.assembled, scored, sources), table.decisions)
    places = table.rows.searchsorted(rows)
    return Clusters(found.labels[places], found.confidence[places])


def _history(snapshot: Snapshot, rows: Ints, earlier: Ints) -> History:
    """An updated row has the key that it had."""
    now, then = (pl.Series(snapshot.column("key", some)) for some in (rows, earlier))
    place = now.replace_strict(then, np.arange(len(then)), default=-1, return_dtype=pl.Int64)
    return History(place.to_numpy(), rows < snapshot.segments[-1].start)
