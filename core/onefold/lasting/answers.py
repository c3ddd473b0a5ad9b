"""Reads answers about pairs by id, whether or not the rows are still there."""

from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files import labels
from onefold.files.columns import plain
from onefold.files.content import name_of
from onefold.files.read import read_table

rows_of, id_text = labels._find, labels._text
_COLUMNS = ("left_id", "right_id", "match")


def read_answers(source: Any, name: str) -> pl.DataFrame:
    """`row`, `left_id`, `right_id` and `match` as 1 or 0. A row with no answer is left out."""
    given, name = read_table(source, name, rows_needed=False), name_of(name)
    if len(given) > labels.MOST_ROWS:
        raise InputError(f"{name} has {len(given):,} rows, and the limit is {labels.MOST_ROWS:,}")
    columns = {plain(column.name): column for column in reversed(given.get_columns())}
    if not all(plain(column) in columns for column in _COLUMNS):
        raise InputError(f"{name} needs the columns {','.join(_COLUMNS)}")
    frame = pl.DataFrame({column: id_text(columns[plain(column)], name) for column in _COLUMNS})
    frame = frame.with_row_index("row", 1).drop_nulls("match")
    answers = frame["match"].str.to_lowercase()
    answers = answers.replace_strict(labels._ANSWERS, default=None, return_dtype=pl.Int8)
    for row, *_, answer in frame.filter(answers.is_null()).head(1).rows():
        raise InputError(f"{name}, row {row}: match is {answer!r}; write 1 or 0")
    for row, *_ in frame.filter(pl.any_horizontal(pl.all().is_null())).head(1).rows():
        raise InputError(f"{name}, row {row}: an id is missing")
    return frame.with_columns(answers)
