"""From the clusters of records to numbered clusters of rows."""

import numpy as np
import polars as pl

from onefold.pairwise.decisions import Decisions
from onefold.pairwise.work import Fitted
from onefold.plugin.data import Clusters, Pairs
from onefold.toolkit.arrays import Ints
from onefold.toolkit.kernel import AHEAD, kernel, prefetch


def natural_order(ids: pl.Series) -> Ints:
    """The rows by id, with r9 before r10."""
    keys = [pl.col("id").str.len_bytes(), "id"] if ids.dtype == pl.String else ["id"]
    if ids.dtype == pl.String:
        growth = ids.str.len_bytes().cast(pl.Int64).diff()[1:]
        if ((growth > 0) | (growth == 0) & (ids[1:] > ids[:-1])).all():
            return np.arange(len(ids), dtype=np.uint32)
    return ids.to_frame("id").select(pl.arg_sort_by(keys)).to_series().to_numpy()


def numbered(labels: Ints, order: Ints) -> Ints:
    """Clusters from 1, as they first appear among the rows in this order."""
    numbers = np.empty(len(labels), np.int64)
    _number(
        labels.astype(np.int32),
        order.astype(np.int32),
        np.zeros(labels.max() + 1, np.int32),
        numbers,
    )
    return numbers


@kernel
def _number(labels: Ints, order: Ints, given: Ints, numbers: Ints) -> None:
    count = 0
    for place, row in enumerate(order):
        prefetch(given, labels[order[min(place + AHEAD, len(order) - 1)]])
        if given[labels[row]] == 0:
            given[labels[row]] = count = count + 1
        numbers[row] = given[labels[row]]


def for_rows(fitted: Fitted, clusters: Clusters, decisions: Decisions | None) -> Clusters:
    """Identical rows share their record's cluster, unless they hold too little to tell.

    `decisions` are by row.
    """
    records, record = fitted.assembled.records, fitted.assembled.record_of_row
    alone = np.bincount(clusters.labels)[clusters.labels] == 1
    repeated = np.flatnonzero(alone & (np.bincount(record) > 1))
    itself = fitted.scorer.score(records, Pairs.of(repeated, repeated))
    confidence = clusters.confidence.astype(np.float64)
    confidence[repeated] = np.minimum(confidence[repeated], np.maximum(itself, 1 - itself))
    labels = clusters.labels[record].astype(np.int64)
    faint = np.zeros(len(records), bool)
    faint[repeated[itself < 0.5]] = True
    apart = faint[record]
    if decisions:
        apart &= decisions.group < 0
    labels[apart] = clusters.labels.max() + 1 + np.arange(apart.sum())
    return Clusters(labels, confidence[record])
