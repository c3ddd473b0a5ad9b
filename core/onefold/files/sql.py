"""What SQLite and PostgreSQL share: naming tables, and replacing only those that Onefold wrote."""

from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, cast

import polars as pl

from onefold.errors import InputError, OutputError
from onefold.files.columns import distinct
from onefold.files.location import Location

DEFAULT_TABLE = "onefold"
MARK = "written by Onefold"


class Database(Protocol):
    """What the module for a kind of database offers. `check` refuses what `write` would."""

    def read(self, location: Location, name: str, notes: list[str]) -> pl.DataFrame: ...

    def check(self, location: Location, name: str) -> None: ...

    def write(self, frame: pl.DataFrame, location: Location, name: str) -> None: ...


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


def column_definitions(frame: pl.DataFrame, types: Sequence[str], longest: int) -> str:
    """Names that the database would take for one another, by case or by length, are numbered."""
    cut = [name.encode()[:longest].decode(errors="ignore") for name in frame.columns]
    names = [
        name if lower == name.lower().strip() else lower
        for name, lower in zip(cut, distinct(name.lower() for name in cut), strict=True)
    ]
    return ", ".join(f"{quoted(name)} {kind}" for name, kind in zip(names, types, strict=True))


def not_ours(name: str) -> OutputError:
    return OutputError(f"{name} is a table that Onefold did not write; drop it, or name another")
