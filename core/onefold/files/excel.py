"""Reads a sheet of an Excel workbook as text, and writes a table to one."""

import datetime as dt
import io
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import IO, Any

import polars as pl

from onefold.errors import InputError, OutputError
from onefold.files import limits
from onefold.files.content import Content, blocks
from onefold.files.grid import table_of
from onefold.files.header import Row
from onefold.files.targets import SHEET

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# Excel keeps 15 digits of a number.
_EXACT_BELOW = 10**15
_FILLED_CELL = r"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["'][A-Za-z]+\d+["'](?:[^>]*[^>/])?>\s*<[^/]"""
# Past column Z or row 999,999. Nearer cells cannot span too many.
_FAR_CELL = r"""\sr=["'](?:[A-Za-z]{2}|[A-Za-z]\d{7})"""


def read_sheet(content: Content, sheet: str | None, notes: list[str]) -> pl.DataFrame:
    from python_calamine import CalamineWorkbook

    if content.is_archive:
        for member in content.members():
            _check_extent(member.data, content)
    with CalamineWorkbook.from_filelike(io.BytesIO(content.data)) as book:
        chosen = _chosen(book, sheet, content.name, notes)
        return table_of(_rows(chosen), content.name, "row", notes)


def write_sheet(frame: pl.DataFrame, file: IO[bytes]) -> None:
    """Text is written as text, and so is a number that Excel would round."""
    import tempfile

    import xlsxwriter

    _check_fit(frame)
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder})
        book.use_zip64()
        # With a fixed date, the same table gives the same bytes.
        book.set_properties({"created": dt.datetime(2000, 1, 1)})
        sheet = book.add_worksheet(SHEET)
        sheet.freeze_panes(1, 0)
        # The text format keeps a cell text even after someone edits it.
        as_text = book.add_format({"num_format": "@"})
        for row, cells in enumerate(_with_header(frame)):
            for column, cell in enumerate(cells):
                if type(cell) in (int, float) and abs(cell) < _EXACT_BELOW:
                    sheet.write_number(row, column, cell)
                elif cell is not None:
                    _write_text(sheet, row, column, _text(cell), as_text)
        book.close()


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for markup of its own, and copy it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _with_header(frame: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    yield tuple(frame.columns)
    yield from frame.iter_rows()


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


def _check_extent(xml: bytes, book: Content) -> None:
    """calamine allocates the whole rectangle around a sheet's cells, however few they are."""
    if b"sheetData" not in xml:
        return
    texts = pl.Series(list(blocks(xml, b"row>"))).cast(pl.String)
    if not texts.str.contains(_FAR_CELL).any():
        return
    rows = columns = 0
    for text in texts.to_frame().iter_slices(8):
        cells = text.to_series().str.extract_all(_FILLED_CELL).explode().drop_nulls()
        numbers = cells.str.extract(r"""\sr=["'][A-Za-z]+(\d+)""").cast(pl.Int64).top_k(1)
        letters = cells.str.extract(r"""\sr=["']([A-Za-z]+)""").unique()
        rows, columns = max([rows, *numbers]), max([columns, *map(_column_number, letters)])
        limits.check_cells(rows, columns, len(book.data), book.name)


def _column_number(letters: str) -> int:
    return sum((ord(c) - 64) * 26**place for place, c in enumerate(letters.upper()[:-5:-1]))


def _chosen(book: Any, wanted: str | None, name: str, notes: list[str]) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        for sheet in sheets:
            if sheet.name.casefold() == wanted.casefold():
                return load(sheet.name)
        known = ", ".join(sheet.name for sheet in sheets)
        raise InputError(f"{name}: there is no such sheet (there are: {known})")
    visible = (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
    filled = [sheet for sheet in map(load, visible) if sheet.height]
    if not filled:
        raise InputError(f"{name} is empty")
    # Beside a table, a sheet of one column is someone's notes.
    tables = [sheet for sheet in filled if sheet.width > 1] or filled
    if len(tables) > 1:
        known = ", ".join(sheet.name for sheet in filled)
        raise InputError(f"{name} has the sheets {known}; name one, as in {name}#{tables[0].name}")
    if len(filled) > 1:
        notes.append(f"{name}: only the sheet {tables[0].name} was read")
    return tables[0]


def _rows(sheet: Any) -> Iterator[Row]:
    if sheet.height:
        for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1):
            yield Row(number, [cell if type(cell) is str else _text(cell) for cell in cells])


def _text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).upper()
        case float() if cell.is_integer() and abs(cell) < 1e21:
            return f"{Decimal(repr(cell)):.0f}"
    # An error, such as #N/A, has its text as a value.
    return str(getattr(cell, "value", cell))
