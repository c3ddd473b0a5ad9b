"""From the clusters of records to numbered clusters of rows."""

import numpy as np
import polars as pl

from onefold.pairwise.work import inputs_of, record_of_row, records_of, scorer_of
from onefold.pipeline.job import Done
from onefold.plugin.data import Clusters, Pairs
from onefold.toolkit.arrays import Ints


def natural_order(ids: pl.Series) -> Ints:
    """The rows by id, with r9 before r10."""
    keys = [pl.col("id").str.len_bytes(), "id"] if ids.dtype == pl.String else ["id"]
    if ids.dtype == pl.String:
        growth = ids.str.len_bytes().cast(pl.Int64).diff()[1:]
        if ((growth > 0) | (growth == 0) & (ids[1:] > ids[:-1])).all():
            return np.arange(len(ids), dtype=np.uint32)
    return ids.to_frame("id").select(pl.arg_sort_by(keys)).to_series().to_numpy()


def numbered(labels: Ints, order: Ints) -> Ints:
    in_order = pl.Series(labels[order]).unique(maintain_order=True).to_numpy()
    numbers = np.zeros(labels.max() + 1, np.int64)
    numbers[in_order] = np.arange(1, len(in_order) + 1)
    return numbers[labels]


def gathered(done: Done) -> Clusters:
    size = len(records_of(done))
    clusters = Clusters(np.arange(size), np.ones(size))
    for decided, found, _ in done["cluster"]:
        clusters.labels[decided], clusters.confidence[decided] = found.labels, found.confidence
    return clusters


def for_rows(done: Done, clusters: Clusters) -> Clusters:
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
    labels[apart] = clusters.labels.max() + 1 + np.arange(apart.sum())
    return Clusters(labels, confidence[record])
