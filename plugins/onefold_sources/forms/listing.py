"""Finds the files to read in the inputs, and gives each source an id."""

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from onefold.errors import InputError
from onefold.files.failures import reported


def files_under(folder: str) -> list[str]:
    """Paths within the folder, in order. Hidden names and links to folders are passed over."""
    with reported(InputError, f"cannot read {folder}"):
        return sorted(_walk(folder, ""))


def _walk(folder: str, prefix: str) -> Iterator[str]:
    with os.scandir(Path(folder, prefix)) as entries:
        visible = [entry for entry in entries if not entry.name.startswith((".", "__MACOSX"))]
    for entry in visible:
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(folder, f"{prefix}{entry.name}/")
        elif entry.is_file() or (entry.is_symlink() and not Path(entry).exists()):
            yield prefix + entry.name


def ids_of(rows: pl.DataFrame) -> pl.Series:
    """Each source's `name`, or else its file's stem; where two clash, more of the `path`."""
    path, name = pl.col("path"), pl.col("name")
    # A crawl may fetch one address several times.
    visit = pl.int_range(1, pl.len() + 1).over(name)
    again = (name == pl.col("url")) & (visit > 1)
    rows = rows.with_columns(
        name=pl.when(again).then(pl.format("{} ({})", name, visit)).otherwise(name)
    )
    bare = path.str.replace(r"(?i)(\.[^./]*)?(\.(gz|bz2|xz|zst))?$", "")
    within = pl.when(name.is_null()).then(pl.lit("")).otherwise("#" + name)
    ids = rows.select(id=name.fill_null(bare.str.replace(r"(?s)^.*/", "")))["id"]
    for longer in (bare + within, path + within, pl.col("input") + "/" + path + within):
        if not (clashes := ids.is_duplicated()).any():
            return ids
        ids = rows.select(id=pl.when(clashes).then(longer).otherwise(ids))["id"]
    if len(twice := rows.filter(ids.is_duplicated())):
        first = twice.row(0, named=True)
        if first["name"]:
            raise InputError(f"{first['path']} has two sources with the id {first['name']!r}")
        raise InputError(f"{first['path']} is given twice")
    return ids
