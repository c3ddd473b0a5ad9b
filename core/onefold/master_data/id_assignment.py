"""Hands the previous result's cluster ids on to today's clusters."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from onefold.master_data.previous import History, Previous
from onefold.toolkit.arrays import Ints

_CHANGES = ("merge", "split", "new", "removed")


@dataclass(frozen=True)
class IdAssignment:
    """`ids` has today's id for each row. `changes` has a line for each group of rows that left
    its id, and for each entity that came or went."""

    ids: Ints
    last_id: int
    changes: pl.DataFrame
    retired: int

    @classmethod
    def of(cls, numbers: Ints, history: History, previous: Previous) -> Self:
        """`numbers` are today's clusters, counted from 1.

        An id follows most of its rows. A cluster that several ids follow takes the one that
        brings most rows, or else the oldest, and the others are retired.
        """
        before = history.carried(previous.cluster, -1)
        ids = np.full(numbers.max(initial=0) + 1, -1, np.int64)
        ids[numbers[before >= 0]] = before[before >= 0]
        flows = _contested(numbers, before, ids, history)
        heirs = flows.unique("previous_id", keep="first", maintain_order=True)
        kept = heirs.unique("number", keep="first")
        new = np.flatnonzero(ids < 0)[1:]
        ids[flows["number"]] = -1
        ids[kept["number"]] = kept["previous_id"]
        unnamed = np.flatnonzero(ids < 0)[1:]
        ids[unnamed] = previous.last_id + 1 + np.arange(len(unnamed))

        merged = heirs.join(kept, "previous_id", "anti")
        removed = _removed(previous, history)
        parts = (
            merged,
            flows.join(heirs, ["previous_id", "number"], "anti"),
            pl.DataFrame({"number": new, "rows": np.bincount(numbers)[new]}),
            removed,
        )
        changes = _listed(parts, ids)
        return cls(
            ids[numbers], previous.last_id + len(unnamed), changes, len(merged) + len(removed)
        )

    def counts(self) -> dict[str, int]:
        kinds = self.changes["change"]
        merges, splits, new, _ = (int((kinds == kind).sum()) for kind in _CHANGES)
        return {
            "new entities": new,
            "merges": merges,
            "splits": splits,
            "ids retired": self.retired,
        }


def _contested(numbers: Ints, before: Ints, some_id: Ints, history: History) -> pl.DataFrame:
    """How many rows go from each id to each cluster, the strongest claim first.

    Left out, for speed, are the clusters that are one id's rows and nothing else of the past.
    """
    old = np.flatnonzero(before >= 0)
    named = np.flatnonzero(some_id >= 0)
    doubtful = np.zeros(len(some_id), bool)
    mixed = old[before[old] != some_id[numbers[old]]]
    doubtful[numbers[mixed]] = True
    ids = pl.Series(some_id[named])
    doubtful[
        named[(ids.is_duplicated() | ids.is_in(pl.Series(before[mixed]).implode())).to_numpy()]
    ] = True
    rows = old[doubtful[numbers[old]]]
    frame = pl.DataFrame(
        {"previous_id": before[rows], "number": numbers[rows], "same": history.unchanged[rows]}
    )
    flows = frame.group_by("previous_id", "number").agg(rows=pl.len(), same=pl.col("same").sum())
    return flows.sort(
        "rows", "same", "previous_id", "number", descending=[True, True, False, False]
    )


def _removed(previous: Previous, history: History) -> pl.DataFrame:
    """The ids that have no row left."""
    stays = np.zeros(len(previous.cluster), bool)
    stays[history.row[history.row >= 0]] = True
    gone = previous.cluster[~stays]
    ids, rows = np.unique(gone[~np.isin(gone, previous.cluster[stays])], return_counts=True)
    return pl.DataFrame({"previous_id": ids, "rows": rows})


def _listed(parts: tuple[pl.DataFrame, ...], ids: Ints) -> pl.DataFrame:
    named = (
        part.with_columns(change=pl.lit(kind)) for part, kind in zip(parts, _CHANGES, strict=True)
    )
    frame = pl.concat(named, how="diagonal_relaxed")
    frame = frame.select(
        "change", "previous_id", cluster_id=pl.Series(ids).gather(frame["number"]), rows="rows"
    )
    return frame.sort(pl.col("change").cast(pl.Enum(_CHANGES)), "previous_id", "cluster_id")
