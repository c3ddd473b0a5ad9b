"""What a writer needs to know of a table, beyond its cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Ints

# A workbook's cell that is no text: its number, and its format's `code` or `builtin` id.
NUMBER_CELL = pl.Struct({"number": pl.Float64, "code": pl.String, "builtin": pl.UInt16})
# The code of a cell that is TRUE or FALSE.
BOOLEAN = "BOOLEAN"


@dataclass(frozen=True)
class Metadata(Stored):
    """`key` names the columns that tell the rows apart. `spreadsheet` says that the table came
    from one. `numbers` has, by column, a `NUMBER_CELL` or null for each row.

    Of references, `details` names the columns that are no evidence unless the user says so.
    `originals` has each row's record as its file wrote it, which holds the columns `in_originals`.
    """

    key: tuple[str, ...] = ()
    spreadsheet: bool = False
    numbers: dict[str, pl.Series] = field(default_factory=dict)
    details: tuple[str, ...] = ()
    originals: pl.Series | None = None
    in_originals: tuple[str, ...] = ()

    def renamed(self, names: Mapping[str, str]) -> Self:
        numbers = {names.get(name, name): cells for name, cells in self.numbers.items()}
        key, details, held = (
            tuple(names.get(name, name) for name in columns)
            for columns in (self.key, self.details, self.in_originals)
        )
        return replace(self, key=key, numbers=numbers, details=details, in_originals=held)

    def of_rows(self, rows: Ints | slice) -> Self:
        numbers = {name: cells[rows] for name, cells in self.numbers.items()}
        originals = None if self.originals is None else self.originals[rows]
        return replace(self, numbers=numbers, originals=originals)

    def gathered(self, columns: Mapping[str, tuple[str, Ints | pl.Series]]) -> Metadata:
        """For a new table, each of whose `columns` is some rows of a column of this one."""
        numbers = {
            name: self.numbers[column][rows]
            for name, (column, rows) in columns.items()
            if column in self.numbers
        }
        return Metadata((), self.spreadsheet, numbers)

    @classmethod
    def stacked(cls, parts: Sequence[Metadata], sizes: Sequence[int]) -> Self:
        """For the rows of several tables in turn."""
        empty = pl.Series(dtype=NUMBER_CELL)
        numbers = {
            name: pl.concat(
                part.numbers.get(name, empty.clear(size))
                for part, size in zip(parts, sizes, strict=True)
            )
            for name in dict.fromkeys(name for part in parts for name in part.numbers)
        }
        originals = None
        if any(part.originals is not None for part in parts):
            originals = pl.concat(
                pl.Series(dtype=pl.String).clear(size) if part.originals is None else part.originals
                for part, size in zip(parts, sizes, strict=True)
            )
        details = tuple(dict.fromkeys(name for part in parts for name in part.details))
        held = tuple(dict.fromkeys(name for part in parts for name in part.in_originals))
        return cls((), any(part.spreadsheet for part in parts), numbers, details, originals, held)


NO_METADATA = Metadata()
