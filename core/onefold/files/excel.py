"""Reads a sheet of a workbook as text, and notes which cells were numbers."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.content import Content, blocks
from onefold.files.extents import extents
from onefold.files.grid import kept_columns, named, under_header
from onefold.files.header import SAMPLED_ROWS, Row
from onefold.files.metadata import NUMBER_CELL, Metadata
from onefold.files.number_cells import NumberCell, column_number, number_cells, padded

_WORKBOOK_PART = re.compile(rb"workbook\.(xml|bin)\.rels|META-INF/manifest\.xml")
_DAYS_TO_1904 = 1462
_FILLED_CELL = r"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["'][A-Za-z]+\d+["'](?:[^>]*[^>/])?>\s*<[^/]"""
# Past column Z or row 999,999. Nearer cells cannot span too many.
_FAR_CELL = r"""\sr=["'](?:[A-Za-z]{2}|[A-Za-z]\d{7})"""


def is_workbook(content: Content) -> bool:
    data = content.data
    return data.startswith(b"\xd0\xcf\x11\xe0") or (
        data.startswith(b"PK\x03\x04") and _WORKBOOK_PART.search(data) is not None
    )


def read_sheet(
    content: Content, sheet: str | None, notes: list[str]
) -> tuple[pl.DataFrame, Metadata]:
    from python_calamine import CalamineWorkbook

    if content.is_archive:
        for member in content.members():
            _check_extent(member.data, content)
            for rows, columns in extents(member):
                limits.check_cells(rows, columns, len(content.data), content.name)
    filled: list[int] = []
    with CalamineWorkbook.from_filelike(io.BytesIO(content.data)) as book:
        chosen = _chosen(book, sheet, content.name, notes)
        header_row = Row(0, [""] * (chosen.end[1] + 1)) if _has_no_names(chosen) else None
        grid, header = under_header(_rows(chosen, filled), content.name, "row", notes, header_row)
    frame = named(grid, header.cells, content.name, notes)
    cells, from_1904 = number_cells(content, chosen)
    by_column = _by_column(cells, header.number, content.name)
    first, lines = chosen.end[1] + 1 - grid.width, filled[len(filled) - len(frame) :]
    texts, numbers = [], {}
    for text, place in zip(frame, kept_columns(grid, header.cells), strict=True):
        if found := by_column.pop(first + place, None):
            text, numbers[text.name] = _with_numbers(text, found, lines, from_1904)
        texts.append(text)
    return pl.DataFrame(texts), Metadata(spreadsheet=True, numbers=numbers)


def _by_column(cells: Iterator[NumberCell], header: int, name: str) -> dict[int, list[NumberCell]]:
    by_column = defaultdict(list)
    for cell in cells:
        if cell.number is None and cell.row >= header:
            raise InputError(
                f"{name}, row {cell.row}, column {cell.column + 1} has a formula with no saved"
                " value; open the workbook in a spreadsheet, and save it"
            )
        if cell.row > header:
            by_column[cell.column].append(cell)
    return by_column


def _with_numbers(
    text: pl.Series, cells: list[NumberCell], rows: Sequence[int], from_1904: bool
) -> tuple[pl.Series, pl.Series]:
    """A column with the zeros that its formats show, and its `NUMBER_CELL`s."""
    schema = {"row": pl.Int64, "column": pl.Int64, **NUMBER_CELL.to_schema()}
    shown = pl.Series(
        "shown", [c.code and padded(c.number or 0.0, c.code) for c in cells], pl.String
    )
    found = pl.DataFrame(list(zip(*cells, strict=True)), schema, orient="col").with_columns(shown)
    found = pl.DataFrame({"row": rows, "text": text}, {"row": pl.Int64, "text": pl.String}).join(
        found.unique("row", keep="last"), "row", "left", maintain_order="left"
    )
    if from_1904:
        dated = pl.col("text").str.contains(r"^\d{4}-\d\d-\d\d")
        found = found.with_columns(pl.col("number") + _DAYS_TO_1904 * dated)
    numbers = found.select(list(NUMBER_CELL.to_schema())).to_struct()
    return found["shown"].fill_null(text).alias(text.name), numbers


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
        rows, columns = max([rows, *numbers]), max([columns, *map(column_number, letters)])
        limits.check_cells(rows, columns, len(book.data), book.name)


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


def _has_no_names(sheet: Any) -> bool:
    """A date with no text around it is a record's, though a year or a number may be a name."""
    rows = sheet.to_python(nrows=SAMPLED_ROWS)
    dated = rows and any(isinstance(cell, date) for cell in rows[0])
    return bool(dated) and not any(cell and isinstance(cell, str) for row in rows for cell in row)


def _rows(sheet: Any, filled: list[int]) -> Iterator[Row]:
    """`filled` receives the number of each row that is not blank."""
    if sheet.height:
        for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1):
            row = Row(number, [cell if type(cell) is str else cell_text(cell) for cell in cells])
            if not row.blank:
                filled.append(number)
                yield row


def cell_text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).upper()
        case float() if cell.is_integer() and abs(cell) < 1e21:
            return f"{Decimal(repr(cell)):.0f}"
    # An error, such as #N/A, has its text as a value.
    return str(getattr(cell, "value", cell))
