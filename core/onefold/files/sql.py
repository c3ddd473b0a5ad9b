"""What SQLite and PostgreSQL share: naming tables, and replacing only those that Onefold wrote."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from onefold.errors import InputError, OutputError
from onefold.files.location import Location

if TYPE_CHECKING:
    import polars as pl

DEFAULT_TABLE = "onefold"
MARK = "written by Onefold"


class Database(Protocol):
    """What the module for a kind of database offers."""

    def read(self, location: Location, name: str, notes: list[str]) -> pl.DataFrame: ...

    def check(self, location: Location, name: str) -> None:
        """Refuse what `write` would, as far as that is known without the rows."""

    def exists(self, location: Location, name: str) -> bool:
        """Whether the table that `write` would replace is there."""

    def is_same(self, target: Location, other: Location, written: bool) -> bool:
        """Whether an output is the same table as another, which is read or `written`."""

    def begin(self, location: Location) -> AbstractContextManager[Any]:
        """A connection for `write`, which rolls back whatever is not committed."""

    def write(
        self,
        database: Any,
        frame: pl.DataFrame,
        key: Sequence[str],
        location: Location,
        name: str,
    ) -> None: ...


def database_for(location: Location) -> Database:
    return cast(Database, import_module(f"onefold.files.{location.kind}"))


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""').replace("\0", "") + '"'


def chosen_table(wanted: str | None, tables: Sequence[str], name: str) -> str:
    """The table named, in any letter case, or else the only one that there is."""
    fitting = [table for table in tables if wanted is None or table.lower() == wanted.lower()]
    if wanted in fitting or len(fitting) == 1:
        return wanted if wanted in fitting and wanted else fitting[0]
    known = ", ".join(tables[:20]) + ", ..." * (len(tables) > 20) or "none"
    problem = "there is no such table" if wanted else "name a table after a #"
    raise InputError(f"{name}: {problem} (there are: {known})")


def not_ours(name: str) -> OutputError:
    return OutputError(f"{name} is a table that Onefold did not write; drop it, or name another")
