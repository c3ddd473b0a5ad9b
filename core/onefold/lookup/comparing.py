"""The features of the pairs between a record from outside and some of the table's."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Protocol, runtime_checkable

import numpy as np
import polars as pl

from onefold.plugin.data import Features, Pairs, Records
from onefold.plugin.fields import Field
from onefold.plugin.stages import Featurizer
from onefold.toolkit.arrays import Ints
from onefold.toolkit.dictionary import hashed_dictionary

# Given the query record's normalised values by field, and the records to compare it with.
Comparer = Callable[[Mapping[str, str], Ints], Features]

_SAMPLE = 2000


@runtime_checkable
class ComparesQueries(Protocol):
    """A fitted featurizer that may have a quick way with records from outside."""

    def for_newcomers(self, records: Records) -> Comparer | None: ...


def comparer(featurizer: Featurizer, records: Records) -> Comparer:
    quick = featurizer.for_newcomers(records) if isinstance(featurizer, ComparesQueries) else None
    return quick or partial(_on_a_sample, featurizer, records)


def _on_a_sample(
    fitted: Featurizer, records: Records, values: Mapping[str, str], others: Ints
) -> Features:
    """Any featurizer's way: fit it again, on these records and on the first few as a sample."""
    chosen = np.union1d(np.arange(min(_SAMPLE, len(records))), others)
    fields = tuple(_with(field, chosen, values.get(field.name)) for field in records.fields)
    sample, featurizer = replace(records, size=len(chosen) + 1, fields=fields), copy.copy(fitted)
    featurizer.fit(sample)
    pairs = Pairs.of(np.searchsorted(chosen, others), np.full(len(others), len(chosen)))
    return featurizer.compare(sample, pairs)


def _with(field: Field, chosen: Ints, value: str | None) -> Field:
    codes = pl.Series(field.codes[chosen]).replace(-1, None)
    values, codes_now = hashed_dictionary(field.values.gather(codes).extend_constant(value, 1))
    return Field.of(field.name, field.type, codes_now, values)
