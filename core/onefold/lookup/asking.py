"""Reads one record from outside as the table's own rows were read."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.columns import plain
from onefold.files.table import Table, no_such_column
from onefold.plugin.fields import Field
from onefold.records.encode import LONGEST
from onefold.records.profile import cells
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.lookup import Lookup
from onefold.toolkit.text import fold, fold_one

# Cells that are normalised beside a new one, to show how the table writes dates and decimals.
_CONTEXT = 16


class _Column:
    """`field` has a code for each row."""

    def __init__(self, table: Table, field: Field) -> None:
        self.field, self.cells = field, cells(table.frame, [field.name]).rechunk()
        distinct, places = hashed_dictionary(self.cells)
        self.codes = np.full(len(distinct) + 1, -1, np.int32)
        self.codes[places] = field.codes
        self.spellings, self.meanings = Lookup(distinct), Lookup(field.values)
        self.context = fold(distinct.filter(self.codes[:-1] >= 0).head(_CONTEXT)).to_list()

    def read(self, text: str) -> tuple[str | None, int]:
        """The normalised value, and its code or -1."""
        if (place := self.spellings.place(text)) is not None:
            code = int(self.codes[place])
            return self.field.values[code] if code >= 0 else None, code
        folded = fold_one(text)
        value = folded and self.field.type.normalise(pl.Series([folded, *self.context]))[0]
        if value and not value.isascii() and self.meanings.place(value) is None:
            beside = pl.Series([value]).append(self.field.values.head(_CONTEXT))
            value = self.field.type.reconcile(beside)[0]
        known = self.meanings.place(value) if value else None
        return value, -1 if known is None else known


class Asker:
    """Knows a table's columns. `fields` are its evidence, by row."""

    def __init__(self, table: Table, fields: Sequence[Field]) -> None:
        self.columns = {field.name: _Column(table, field) for field in fields}
        self._table = table
        names = ["cluster_id", "confidence", *table.frame.columns, *self.columns]
        self._names = {plain(name): name for name in names} | {name: name for name in names}

    def texts(self, record: Mapping[str, Any]) -> dict[str, str]:
        """The filled cells that count as evidence, under the table's names for them."""
        texts = {}
        for key, value in record.items():
            name = self._names.get(key) or self._names.get(plain(str(key)))
            if name is None:
                raise no_such_column(str(key)[:80], self._table.name, list(self.columns))
            if name in self.columns and value is not None:
                texts[name] = _text(name, value)[:LONGEST]
        return texts

    def values(self, texts: Mapping[str, str]) -> tuple[dict[str, str], dict[str, int]]:
        """By field: the normalised value, and its code if the table has it."""
        found = {name: self.columns[name].read(text) for name, text in texts.items()}
        values = {name: value for name, (value, _) in found.items() if value}
        if not values:
            raise InputError(f"the record has no value to look up in: {', '.join(self.columns)}")
        return values, {name: code for name, (_, code) in found.items() if code >= 0}


def _text(name: str, value: Any) -> str:
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, Mapping | list | tuple | bytes) for item in items):
        raise InputError(f"the value of {name!r} must be text, a number or a list of those")
    # Half a surrogate pair is valid JSON, but no text.
    return (
        "; ".join(str(item) for item in items if item is not None).encode(errors="ignore").decode()
    )
