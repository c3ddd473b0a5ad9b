"""Compares a record from outside with some of the table's, at a cost set by those few alone."""

import copy
import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np
import polars as pl

from onefold.plugin.data import Features, Pairs, Records
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.lookup import Lookup
from onefold.toolkit.strings import Strings
from onefold_auto.layout import Part, pieces_of

# The characters kept of a value that the table has never seen.
_ROOM = 4000


class _ByParts(Protocol):
    parts: list[Part]
    rarities: list[Floats]

    def compare(self, records: Records, pairs: Pairs) -> Features: ...


class QueryComparer:
    """A copy of the featurizer in which every field has a spare record and a spare value.

    The query record fills those, so the code that compares the table's records compares it too.
    """

    def __init__(self, featurizer: _ByParts, records: Records) -> None:
        self._lock, self._records = threading.Lock(), replace(records, size=len(records) + 1)
        self._parts, self._featurizer = featurizer.parts, copy.copy(featurizer)
        self._lookups = [Lookup(part.field.values) for part in self._parts]
        self._fields = [_widened(part.field) for part in self._parts]
        self._featurizer.rarities = [_with_unseen(rarity) for rarity in featurizer.rarities]
        self._featurizer.parts = [
            replace(part, field=field)
            for part, field in zip(self._parts, self._fields, strict=True)
        ]

    def __call__(self, values: Mapping[str, str], others: Ints) -> Features:
        values = dict(values)
        for whole in {part.origin for part in self._parts if part.field.name != part.origin}:
            if whole in values:
                pieces = pieces_of(whole, pl.Series([values[whole]]))
                values |= {name: texts[0] for name, (_, texts) in pieces.items()}
        with self._lock:
            for place, part in enumerate(self._parts):
                self._take(place, values.get(part.field.name))
            pairs = Pairs(others, np.full(len(others), len(self._records) - 1, np.int32))
            return self._featurizer.compare(self._records, pairs)

    def _take(self, place: int, text: str | None) -> None:
        field, own = self._fields[place], self._parts[place].field
        code = self._lookups[place].place(text) if text else -1
        if code is None:
            assert text is not None
            code, spare = len(own.values), pl.Series([text[:_ROOM]])
            laid_out, start = Strings.of(spare), field.text.offsets[-2]
            field.text.offsets[-1] = start + len(laid_out.chars)
            field.text.chars[start : field.text.offsets[-1]] = laid_out.chars
            field.text.sketches[-1] = laid_out.sketches[0]
            if len(field.numbers):
                field.numbers[-1] = field.type.numbers(spare)[0]
            field = replace(field, values=own.values.clone().append(spare))
            self._featurizer.parts[place] = replace(self._parts[place], field=field)
        field.codes[-1] = code


def _widened(field: Field) -> Field:
    text, numbers = field.text, field.numbers
    text = Strings(
        np.pad(text.chars, (0, _ROOM)),
        np.pad(text.offsets, (0, 1), "edge"),
        np.pad(text.sketches, (0, 1)),
    )
    return replace(
        field,
        codes=np.pad(field.codes, (0, 1)),
        text=text,
        numbers=np.concatenate([numbers, numbers[:1]]),
    )


def _with_unseen(rarities: Floats) -> Floats:
    """The spare value is as rare as any. The last is still for missing."""
    return np.insert(rarities, -1, rarities.max())
