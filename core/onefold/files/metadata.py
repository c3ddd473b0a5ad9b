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
    from one. `numbers` has, by column, a `NUMBER_CELL` or null for each row."""

    key: tuple[str, ...] = ()
    spreadsheet: bool = False
    numbers: dict[str, pl.Series] = field(default_factory=dict)

    def renamed(self, names: Mapping[str, str]) -> Self:
        numbers = {names.get(name, name): cells for name, cells in self.numbers.items()}
        return replace(self, key=tuple(names.get(name, name) for name in self.key), numbers=numbers)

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
        return cls((), any(part.spreadsheet for part in parts), numbers)


NO_METADATA = Metadata()
