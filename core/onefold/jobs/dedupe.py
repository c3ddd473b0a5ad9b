"""The dedupe job: a cluster for every row."""

from typing import Any

import numpy as np
import polars as pl

from onefold.files.table import Table, load_together
from onefold.pairwise.explanation import Explanation, explain_rows
from onefold.pairwise.job import PairJob, pairs_in_doubt, record_of_row, records_of, scorer_of
from onefold.pipeline.job import Done
from onefold.pipeline.local import call
from onefold.pipeline.result import Result
from onefold.plugin.data import Clusters, Pairs
from onefold.toolkit.arrays import Ints


def dedupe(*inputs: Any, **settings: Any) -> Result:
    """Find the rows that are the same thing, in files or in polars, pandas or Arrow tables.

    `settings` are the fields of `JobSpec`.
    """
    return call("dedupe", inputs, settings)


class Dedupe(PairJob):
    wants = "clusters"

    def tables(self) -> list[Table]:
        paths = self.spec.inputs
        return [load_together([self.source(path) for path in paths], paths, self.spec.id)]

    def result(self, done: Done) -> Result:
        table: Table = done["read"][0].tables[0]
        evidence, clusterer = self.evidence(done), self.plan.new("clusterer")
        clusters = _for_rows(done, clusterer.cluster(evidence))
        numbers = cluster_numbers(clusters.labels, table.ids)
        sizes = np.bincount(numbers)
        counts = {
            "rows": len(numbers),
            "entities": len(sizes) - 1,
            "duplicates": len(numbers) - len(sizes) + 1,
            "largest cluster": int(sizes.max()),
            "pairs in doubt": pairs_in_doubt(evidence.scored),
        }

        def explain(one_id: str, other_id: str) -> Explanation:
            one, other = table.row_of(one_id), table.row_of(other_id)
            return explain_rows(done, one, other, bool(numbers[one] == numbers[other]))

        frame = table.with_results(
            pl.Series("cluster_id", numbers), pl.Series("confidence", clusters.confidence.round(4))
        )
        return Result(frame, self.summary(done, counts, clusterer), explain, self.files(done))


def cluster_numbers(labels: Ints, ids: pl.Series) -> Ints:
    """Number the clusters from 1 by their lowest id, so that the rows' order does not matter."""
    frame = pl.DataFrame({"id": ids, "label": labels})
    natural = [pl.col("id").str.len_bytes(), "id"] if ids.dtype == pl.String else ["id"]
    in_order = frame.sort(natural)["label"].unique(maintain_order=True).to_numpy()
    numbers = np.zeros(labels.max() + 1, np.int64)
    numbers[in_order] = np.arange(1, len(in_order) + 1)
    return numbers[labels]


def _for_rows(done: Done, clusters: Clusters) -> Clusters:
    """Identical rows share their record's cluster, unless they hold too little to tell."""
    records, record = records_of(done), record_of_row(done)
    alone = np.bincount(clusters.labels)[clusters.labels] == 1
    repeated = np.flatnonzero(alone & (np.bincount(record) > 1))
    itself = scorer_of(done).score(records, Pairs.of(repeated, repeated))
    confidence = clusters.confidence.astype(np.float64)
    confidence[repeated] = np.minimum(confidence[repeated], np.maximum(itself, 1 - itself))
    labels = clusters.labels[record].astype(np.int64)
    apart = np.flatnonzero(np.isin(record, repeated[itself < 0.5]))
    labels[apart] = len(records) + np.arange(len(apart))
    return Clusters(labels, confidence[record])
