"""The contract of a field type."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from onefold.pipeline.local import call
from onefold.plugin.fields import Column, FieldType
from onefold.plugin.guard import guarded
from onefold.plugin.registry import registry
from onefold.plugin.state import pack, unpack
from onefold.records.encode import encode
from onefold.testing.samples import sample_for
from onefold.toolkit.text import fold

# A user may give any type to any column, so each meets these too.
_ODD_CELLS = ("Ada Lovelace", "ada lovelase", "12", "2021-03-04", "(.*", "Zoë 王", "x" * 300, None)


@dataclass(frozen=True)
class FieldTrial:
    """`values` are cells of the kind that the type is for."""

    name: str
    values: Sequence[str]
    kind = "field_type"

    @cached_property
    def type(self) -> FieldType:
        loaded: FieldType = registry().find(self.kind, self.name).load()()
        return loaded

    @property
    def cells(self) -> list[str | None]:
        return [*self.values, *_ODD_CELLS]

    def answers(self, cells: Sequence[str | None], kind: FieldType | None = None) -> dict[str, str]:
        """What every method makes of a column, by method and value. Each result is checked."""
        kind, column = kind or self.type, pl.Series(cells, dtype=pl.String)
        who = str(registry().find(self.kind, self.name))
        recognise, normalise, keys, compare = (
            guarded(getattr(type(kind), method), self.kind, method, who)
            for method in ("recognise", "normalise", "keys", "compare")
        )
        sample = fold(column).drop_nulls().sort()
        found = {"normalise": str(len(normalise(kind, fold(column))))}
        if len(sample):
            seen = Column(frozenset(self.name.split("-")), sample, sample.n_unique() / len(sample))
            found["recognise"] = str(recognise(kind, seen))
        field = encode("cells", kind, [column])
        values = [*field.values.to_list(), None]
        found |= {f"{cell!r}": str(values[c]) for cell, c in zip(cells, field.codes, strict=True)}
        for number, key in enumerate(keys(kind, field.values)):
            found |= {f"key {number} of {v}": str(k) for v, k in zip(values, key, strict=False)}
        left, right = (end.astype(np.int32) for end in np.nonzero(1 - np.eye(len(field.values))))
        for one, other, alike in zip(left, right, compare(kind, field, left, right), strict=True):
            found[f"{values[one]} beside {values[other]}"] = f"{alike:.4f}"
        return found


def shapes(trial: FieldTrial) -> None:
    """Every method returns what it must, alone and in a whole job."""
    trial.answers(trial.cells)
    [people] = sample_for("dedupe").inputs
    cells = pl.Series("cells", (trial.cells * len(people))[: len(people)], pl.String)
    call("dedupe", [people.with_columns(cells)], {"types": {"cells": trial.name}})


def determinism(trial: FieldTrial) -> None:
    """The same cells give the same answers."""
    assert trial.answers(trial.cells) == trial.answers(trial.cells), "the answer changed"


def row_order(trial: FieldTrial) -> None:
    """The cells' order changes no answer."""
    assert trial.answers(trial.cells) == trial.answers(trial.cells[::-1]), "the answer changed"


def empty_and_one_row(trial: FieldTrial) -> None:
    """A column of one value, or of none, is fine."""
    for cell in trial.cells:
        trial.answers([cell])


def save_and_load(trial: FieldTrial) -> None:
    """The type is only JSON and arrays, and answers the same once restored from them."""
    expected, (tree, blobs) = trial.answers(trial.cells), pack(trial.type)
    restored = unpack(json.loads(json.dumps(tree)), blobs)
    assert trial.answers(trial.cells, restored) == expected, "the answer changed"


RULES = (shapes, determinism, row_order, empty_and_one_row, save_and_load)
