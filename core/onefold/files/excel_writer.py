"""Writes a table to an Excel workbook."""

import datetime as dt
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from itertools import repeat
from typing import IO, Any

import polars as pl

from onefold.errors import OutputError
from onefold.files.excel import cell_text
from onefold.files.metadata import BOOLEAN, NUMBER_CELL, Metadata
from onefold.files.targets import SHEET

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# Excel keeps 15 digits of a number.
_DIGITS = 15
# Excel's days are right from March 1900 to the year 9999.
_DAY_OF_1970, _FIRST_DAY, _LAST_DAY = 25_569, 61, 2_958_465
_DAY_MICROSECONDS = 86_400_000_000
_NARROWEST, _WIDEST = 12, 40


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a computed one may have 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


def write_sheet(frame: pl.DataFrame, file: IO[bytes], metadata: Metadata) -> None:
    """Text is written as text, and so is a number or a time that Excel would round."""
    import tempfile

    import xlsxwriter

    _check_fit(frame)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder})
        book.use_zip64()
        # With a fixed date, the same table gives the same bytes.
        book.set_properties({"created": dt.datetime(2000, 1, 1)})
        sheet = book.add_worksheet(SHEET)
        # After a failure XlsxWriter leaves its file of rows open.
        stack.push(sheet.row_data_fh)
        sheet.freeze_panes(1, 0)
        style = cache(lambda code: book.add_format({"num_format": code}))
        columns = []
        for place, column in enumerate(frame):
            numbers = metadata.numbers.get(column.name, _as_numbers(column))
            _write_text(sheet, 0, place, column.name, style("@"))
            columns.append(zip(column, _unnested(numbers), strict=False))
            if numbers is not None:
                # Excel shows #### for a number or date that is wider than its column.
                sheet.set_column(place, place, _width(column, numbers))
        for row, cells in enumerate(zip(*columns, strict=True), 1):
            for place, (cell, (number, code, builtin)) in enumerate(cells):
                if code == BOOLEAN and number is not None:
                    sheet.write_boolean(row, place, bool(number))
                elif number is not None:
                    sheet.write_number(
                        row, place, _Exact(number), style(code or builtin or "General")
                    )
                elif cell is not None:
                    # The text format keeps a cell text even after someone edits it.
                    _write_text(sheet, row, place, cell_text(cell), style("@"))
        book.close()


def _as_numbers(column: pl.Series) -> pl.Series | None:
    """A typed column as `NUMBER_CELL`s, with no number where Excel would change the value."""
    cell, dtype, code = pl.first(), column.dtype, None
    if dtype == pl.Boolean:
        number, code = cell, BOOLEAN
    elif dtype.is_numeric():
        digits = _DIGITS - (dtype.scale if isinstance(dtype, pl.Decimal) else 0)
        number = pl.when(cell.cast(pl.Float64).abs() < 10.0**digits).then(cell)
    elif dtype == pl.Time:
        micro = cell.cast(pl.Int64) / 1000
        number, code = pl.when(micro % 1000 == 0).then(micro / _DAY_MICROSECONDS), "hh:mm:ss"
    elif dtype == pl.Date or (isinstance(dtype, pl.Datetime) and not dtype.time_zone):
        micro = cell.cast(pl.Datetime("us")).cast(pl.Int64)
        day = micro / _DAY_MICROSECONDS + _DAY_OF_1970
        number = pl.when(micro % 1000 == 0, day.is_between(_FIRST_DAY, _LAST_DAY)).then(day)
        code = "yyyy-mm-dd" if dtype == pl.Date else "yyyy-mm-dd hh:mm:ss"
    else:
        return None
    fields = pl.struct(number=number.cast(pl.Float64), code=pl.lit(code), builtin=pl.lit(None))
    return column.to_frame().select(fields).to_series().cast(NUMBER_CELL)


def _unnested(numbers: pl.Series | None) -> Iterator[tuple[Any, ...]]:
    return repeat((None,) * 3) if numbers is None else numbers.struct.unnest().iter_rows()


def _width(column: pl.Series, numbers: pl.Series) -> int:
    texts = pl.concat([column.cast(pl.String), numbers.struct.field("code")]).drop_nulls()
    return min(max(_NARROWEST, 4 + max(texts.str.len_chars().top_k(1), default=0)), _WIDEST)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for markup of its own, and copy it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _check_fit(frame: pl.DataFrame) -> None:
    advice = "write CSV or Parquet instead"
    if len(frame) >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise OutputError(
            f"a sheet holds {_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns; {advice}"
        )
    for column in (column for column in frame if column.dtype == pl.String):
        if len(long := (column.str.len_chars() > _CELL_CHARACTERS).arg_true()):
            raise OutputError(
                f"row {long[0] + 1} of {column.name!r} is longer than the"
                f" {_CELL_CHARACTERS:,} characters that Excel holds; {advice}"
            )
