"""Labels for sources: they name subjects, and steer the clusters that hold them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from onefold.errors import InputError
from onefold.files.columns import plain
from onefold.files.ids import id_text
from onefold.files.read import read_table
from onefold.plugin.data import Clusters
from onefold.toolkit.arrays import Ints
from onefold.toolkit.documents import tf_idf, totals_by
from onefold.toolkit.points import unit_rows

_ROUNDS = 4
_BLOCK = 4096


@dataclass(frozen=True)
class Seeds:
    """`subjects` has each record's place among the `names`, or -1."""

    names: list[str]
    subjects: Ints

    @classmethod
    def read(cls, source: Any, name: str, rows: pl.DataFrame) -> Self:
        """`rows` has each source's `id` and `record`."""
        columns = {plain(column.name): column for column in read_table(source, name)}
        subject = columns.get("entity", columns.get("subject"))
        if "id" not in columns or subject is None:
            raise InputError(f"{name} needs the columns id,entity or id,subject")
        told = pl.DataFrame({"id": id_text(columns["id"], name), "name": id_text(subject, name)})
        told = told.drop_nulls("name").join(rows, "id", "left", maintain_order="left")
        record = pl.col("record")
        for wrong, problem in (
            (record.is_null(), "is not among the sources"),
            (record < 0, "has no words to learn a subject from"),
            (pl.col("name").n_unique().over(record) > 1, "or a copy of it has two subjects"),
        ):
            for key in told.filter(wrong)["id"]:
                raise InputError(f"{name}: {key!r} {problem}")
        if told.is_empty():
            raise InputError(f"{name} names no subject")
        subjects = np.full(rows["record"].to_numpy().max() + 1, -1)
        subjects[told["record"].to_numpy()] = told["name"].rank("dense").to_numpy() - 1
        return cls(told["name"].unique().sort().to_list(), subjects)

    def steered(self, found: Clusters, weights: csr_array) -> Clusters:
        """The named subjects get the first labels. Each takes the clusters that hold its seeds,
        and a cluster with seeds of several is shared out, by k-means from those seeds."""
        seeded, count, rows = self.subjects >= 0, len(self.names), tf_idf(weights)
        held = seeded & (found.labels >= 0)
        offered = np.zeros((found.labels.max() + 2, count), bool)
        offered[found.labels[held], self.subjects[held]] = True
        choices = offered.sum(axis=1)[found.labels]
        labels = np.where(choices == 1, offered.argmax(axis=1)[found.labels], -1)
        labels[seeded], confidence = self.subjects[seeded], np.where(seeded, 1, found.confidence)
        shared = np.flatnonzero((choices > 1) & ~seeded)
        for _ in range(_ROUNDS):
            centres = unit_rows(totals_by(labels, rows, count)).T.tocsr()
            for some in np.split(shared, range(_BLOCK, len(shared), _BLOCK)):
                cosines = ((rows[some] @ centres).toarray() + 1e-6) * offered[found.labels[some]]
                labels[some] = cosines.argmax(axis=1)
                confidence[some] = found.confidence[some] * cosines.max(1) / cosines.sum(1)
        rest = (labels < 0) & (found.labels >= 0)
        labels[rest] = count + np.unique(found.labels[rest], return_inverse=True)[1]
        return Clusters(labels, confidence)
