"""Ranks the entities of a result for one record."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from onefold.errors import SpecError
from onefold.files.content import EncodedPath
from onefold.files.table import find_column
from onefold.jobs.dedupe import Dedupe
from onefold.kinds import check_spec
from onefold.lookup.asking import Asker
from onefold.lookup.comparing import comparer
from onefold.lookup.shortlist import Shortlist
from onefold.master_data.previous import Previous, read_previous
from onefold.pairwise.explanation import by_field
from onefold.pairwise.inputs import Inputs
from onefold.pairwise.work import Fitted
from onefold.pipeline.explanation import FieldEvidence
from onefold.pipeline.local import Progress, compute, spec_for
from onefold.pipeline.result import Result
from onefold.pipeline.steps import apply, constant
from onefold.plugin.data import Features
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Floats, Ints, run_starts

MOST_MATCHES = 100
# Records compared for any look-up, and for each entity that it asks for.
_COMPARED, _COMPARED_EACH = 30, 4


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


class Finder:
    """Building one reads the whole result. After that, any threads may call `match`."""

    def __init__(
        self, inputs: Inputs, fields: Sequence[Field], fitted: Fitted, cluster_ids: pl.Series
    ) -> None:
        """From a dedupe's steps, and each row's cluster."""
        table, records = inputs.tables[0], fitted.assembled.records
        self._scorer, self._ids = fitted.scorer, table.ids.cast(pl.String).rechunk()
        used = {field.name for field in records.fields}
        evidence = [field for field in fields if field.name in used]
        self._asker, self._shortlist = Asker(table, evidence), Shortlist(records)
        self._compare = comparer(self._scorer.featurizer, records)
        self._row = fitted.assembled.row_of_record()
        self._clusters, entity, self._sizes = np.unique(
            cluster_ids.cast(pl.Int64).to_numpy(), return_inverse=True, return_counts=True
        )
        self._entity = entity[self._row]

    @classmethod
    def open(cls, result: Any, progress: Progress | None = None, **settings: Any) -> Self:
        """From a `Result`, or its file or frame. Give the `settings` that the dedupe had.

        The matcher is learned from the result's rows again, unless a `model` is given.
        """
        source = result.frame if isinstance(result, Result) else result
        name = str(source) if isinstance(source, str | os.PathLike) else "the result"
        spec, attached = spec_for("dedupe", [name], settings)
        path = isinstance(source, str | os.PathLike)
        finished = read_previous(EncodedPath(name, spec.encoding) if path else source, name)
        check_spec(spec)
        job = Dedupe(spec, {**attached, name: _named_rows(finished, spec.id)})
        learned = job.read.output, job.normalise.outputs, job.fitted()
        finder = apply(cls, *learned, constant(pl.Series(finished.cluster)))
        return compute(finder, spec.threads, progress)

    @property
    def columns(self) -> list[str]:
        """The columns that count as evidence."""
        return list(self._asker.columns)

    def match(self, record: Mapping[str, Any], top: int = 5) -> list[Match]:
        """The likeliest entities, best first. Any of the record's fields may be missing."""
        if not 1 <= top <= MOST_MATCHES:
            raise SpecError(f"top must be from 1 to {MOST_MATCHES}")
        texts = self._asker.texts(record)
        values, codes = self._asker.values(texts)
        found = self._shortlist.best(values, codes, _COMPARED + _COMPARED_EACH * top)
        if not len(found):
            return []
        rank = np.argsort(self._entity[found], kind="stable")
        found = found[rank]
        features = self._scorer.arranged(self._compare(values, found))
        closest, probability = self._ranked(features, self._entity[found], rank, top)
        shown = Features(features.columns, features.values[closest])
        weights = self._scorer.matcher.weigh(shown)
        return [
            self._described(int(found[place]), float(probability[i]), texts, shown, i, weights)
            for i, place in enumerate(closest)
        ]

    def _ranked(
        self, features: Features, entity: Ints, rank: Ints, top: int
    ) -> tuple[Ints, Floats]:
        """The best entities' closest pairs and probabilities. Ties keep the shortlist's order."""
        starts, matcher = np.flatnonzero(run_starts(entity)), self._scorer.matcher
        together = matcher.predict_groups(features, np.append(starts, len(entity)))
        closest = np.lexsort((rank, -matcher.predict(features), entity))[starts]
        best = np.lexsort((rank[closest], -together))[:top]
        return closest[best], together[best]

    def _described(
        self,
        record: int,
        probability: float,
        texts: Mapping[str, str],
        features: Features,
        place: int,
        weights: Floats | None,
    ) -> Match:
        row, entity = int(self._row[record]), self._entity[record]
        shown = {name: (texts.get(name), c.cells[row]) for name, c in self._asker.columns.items()}
        fields = by_field(
            features.columns,
            features.values[place],
            None if weights is None else weights[place],
            shown,
        )
        return Match(
            int(self._clusters[entity]),
            probability,
            int(self._sizes[entity]),
            self._ids[row],
            fields,
        )


def _named_rows(finished: Previous, id_column: str | None) -> pl.DataFrame:
    """The result's rows. Where the ids of several inputs clash, each gets its source before it."""
    frame = finished.frame
    found = find_column(id_column or "id", frame.columns)
    sources = [name for name in frame.columns if name.partition("_")[0] == "source"]
    if not (found and sources) or not (
        frame[found].has_nulls() or frame[found].is_duplicated().any()
    ):
        return frame
    source, ids = pl.col(sources[-1]), pl.col(found).cast(pl.String)
    numbers = pl.int_range(1, pl.len() + 1).over(source).cast(pl.String)
    return frame.with_columns((source + ":" + ids.fill_null(numbers)).alias(found)).drop(
        sources[-1]
    )
