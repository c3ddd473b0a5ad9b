"""Reads a table from a file or a data frame."""

from pathlib import Path
from typing import Any

import polars as pl

from onefold.errors import InputError


def read_table(source: Any, name: str, rows_needed: bool = True) -> pl.DataFrame:
    """The table as given: a text file's cells stay text. `name` is what errors call it."""
    try:
        frame = _read_file(Path(source)) if isinstance(source, str) else pl.DataFrame(source)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error
    except pl.exceptions.NoDataError as error:
        raise InputError(f"{name} is empty") from error
    except pl.exceptions.PolarsError as error:
        raise InputError(f"cannot read {name}: {str(error).splitlines()[0]}") from error
    if rows_needed and frame.is_empty():
        raise InputError(f"{name} has no rows")
    return frame


def _read_file(path: Path) -> pl.DataFrame:
    if path.suffix == ".parquet":
        return pl.read_parquet(path, glob=False)
    return pl.read_csv(path, infer_schema=False, glob=False)
