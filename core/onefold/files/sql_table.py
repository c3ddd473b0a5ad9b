"""Writes a result into a SQL table, and keeps what others have added to that table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import polars as pl

from onefold.errors import OutputError
from onefold.files.columns import distinct
from onefold.files.sql import quoted

_STAGING = "onefold_staging"


class ResultTable(ABC):
    """The table is changed in place, so its indexes, grants, policies and views stay.

    A subclass holds one database's own SQL. Columns are given as names and their types.
    """

    longest_name: ClassVar[int]

    def __init__(self, database: Any, table: str, name: str) -> None:
        self.database, self.table, self.name = database, table, name

    @abstractmethod
    def exists(self) -> bool:
        """Refuses a table that Onefold did not write."""

    @abstractmethod
    def type_of(self, dtype: pl.DataType) -> str: ...

    @abstractmethod
    def create(self, columns: Mapping[str, str]) -> None: ...

    @abstractmethod
    def columns(self) -> dict[str, str]: ...

    @abstractmethod
    def own_columns(self) -> set[str]:
        """Those that Onefold made."""

    @abstractmethod
    def filled_columns(self) -> dict[str, bool]:
        """Those that the database fills, and whether that is by a default that a user may edit."""

    @abstractmethod
    def is_referenced(self) -> bool:
        """Whether another table's foreign key points at this one."""

    @abstractmethod
    def add_column(self, column: str, kind: str) -> None: ...

    @abstractmethod
    def drop_column(self, column: str) -> bool:
        """Drops it, unless an index, a view or the like depends on it."""

    @abstractmethod
    def insert(self, table: str, columns: Sequence[str], frame: pl.DataFrame) -> None: ...

    def write(self, frame: pl.DataFrame, key: Sequence[str]) -> None:
        """`key` names the columns by which a row is known from one run to the next."""
        names = dict(zip(frame.columns, self._names(frame.columns), strict=True))
        wanted = dict(zip(names.values(), map(self.type_of, frame.dtypes), strict=True))
        if not self.exists():
            self.create(wanted)
            self.insert(self.table, list(wanted), frame)
            return
        found, own = self.columns(), self.own_columns()
        added = [column for column in found if column not in wanted and column not in own]
        repeats = bool(key) and frame.select(key).is_duplicated().any()
        key = [] if repeats else [names[column] for column in key]
        if not (key and all(found.get(column) == wanted[column] for column in key)):
            self._check_nothing_hangs_on_rows(added)
            key = []
        if key and (added or self.is_referenced()):
            self._merge(frame, wanted, key, unused=self._fit(found, own, wanted))
            return
        self._fit(found, own, wanted)
        # Unlike truncate, this leaves the old rows to a reader whose snapshot has them.
        self.database.execute(f"delete from {self.table}")
        self.insert(self.table, list(wanted), frame)

    def _names(self, columns: Sequence[str]) -> list[str]:
        """Names that the database would take for one another, by case or length, are numbered."""
        cut = [name.encode()[: self.longest_name].decode(errors="ignore") for name in columns]
        return [
            name if lower == name.lower().strip() else lower
            for name, lower in zip(cut, distinct(name.lower() for name in cut), strict=True)
        ]

    def _check_nothing_hangs_on_rows(self, added: Sequence[str]) -> None:
        problem = "and the result has no id by which to keep that; name another table"
        if self.is_referenced():
            raise OutputError(f"another table refers to the rows of {self.name}, {problem}")
        filled = self.filled_columns()
        for column in (column for column in added if filled.get(column, True)):
            query = f"select count(distinct cast({quoted(column)} as text)) from {self.table}"
            # One value of a column with a default is that default.
            if self.database.execute(query).fetchone()[0] > (column in filled):
                raise OutputError(f"{self.name} has data in its column {column!r}, {problem}")

    def _fit(self, found: Mapping[str, str], own: set[str], wanted: Mapping[str, str]) -> list[str]:
        """Gives the table the wanted columns, and returns Onefold's others that had to stay."""
        stale = [column for column in found if column in own and column not in wanted]
        unused = [column for column in stale if not self.drop_column(column)]
        for column, kind in wanted.items():
            if found.get(column) == kind:
                continue
            # A column of another type would change values, such as 007 to 7.
            if column in found and not self.drop_column(column):
                raise OutputError(
                    f"{self.name} has {column!r} as {found[column]}, and the result as {kind};"
                    " drop the column and what depends on it, or name another table"
                )
            self.add_column(column, kind)
        return unused

    def _merge(
        self, frame: pl.DataFrame, columns: Mapping[str, str], key: list[str], unused: list[str]
    ) -> None:
        """Rows that stay are updated, and so keep their other columns."""
        run, names, table = self.database.execute, [*map(quoted, columns)], self.table
        run(f"create temporary table {_STAGING} ({definitions(columns)})")
        self.insert(_STAGING, list(columns), frame)
        run(f"create index {_STAGING}_key on {_STAGING} ({', '.join(map(quoted, key))})")
        same = " and ".join(f"n.{name} = o.{name}" for name in map(quoted, key))
        changes = [f"{name} = n.{name}" for name in names]
        changes += [f"{quoted(column)} = null" for column in unused]
        run(f"delete from {table} as o where not exists (select 1 from {_STAGING} n where {same})")
        run(f"update {table} as o set {', '.join(changes)} from {_STAGING} n where {same}")
        run(
            f"insert into {table} ({', '.join(names)}) select n.* from {_STAGING} n"
            f" left join {table} o on {same} where o.{quoted(key[0])} is null"
        )
        run(f"drop table {_STAGING}")


def definitions(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{quoted(column)} {kind}" for column, kind in columns.items())
