"""Finds a sheet's numbers, dates and booleans with their formats, which calamine does not give."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from onefold.files.content import Content
from onefold.files.metadata import BOOLEAN

_LITERAL = r'"[^"]*"|\\.|[-+ ()/]'
_TWO_SIZES = re.compile(r"\[<=(\d+)\]([^;]*);([^;]*)")
_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE][-+]?\d{1,3})?")


class NumberCell(NamedTuple):
    """Rows count from 1 and columns from 0. A formula that was never computed has no `number`."""

    row: int
    column: int
    number: float | None
    code: str | None
    builtin: int | None = None


def number_cells(book: Content, sheet: Any) -> tuple[Iterator[NumberCell], bool]:
    """The cells of a calamine sheet, and whether their dates count from 1904."""
    if not book.is_archive:
        return _of_xls(book.data, sheet.name)
    if b"workbook.xml.rels" in book.data:
        return _of_xlsx(book.data, sheet.name)
    return _unformatted(sheet), False


def padded(number: float, code: str) -> str | None:
    """A whole number as a format such as 00000 or 000-00-0000 shows it. None for other formats."""
    if sizes := _TWO_SIZES.fullmatch(code):
        code = sizes[2] if number <= int(sizes[1]) else sizes[3]
    if not ((marks := _digit_mask(code)) and number >= 0 and number.is_integer()):
        return None
    places = [i for i, mark in enumerate(marks) if mark in ("0", "#")]
    digits = f"{number:0{len(places)}.0f}"
    spare = len(digits) - len(places)
    shown = [mark[1:-1] if mark[0] == '"' else mark[-1] for mark in marks]
    for place, digit in zip(places, [digits[: spare + 1], *digits[spare + 1 :]], strict=True):
        shown[place] = digit
    return "".join(shown)


@cache
def column_number(letters: str) -> int:
    """From 1, for A."""
    return sum((ord(c) - 64) * 26**place for place, c in enumerate(letters.upper()[:-5:-1]))


@cache
def _digit_mask(code: str) -> list[str]:
    code = re.sub(r"^\[\$-\w+\]", "", code).partition(";")[0]
    mask = re.fullmatch(rf"(?:{_LITERAL})*0(?:{_LITERAL})*[0#](?:[0#]|{_LITERAL})*", code)
    return re.findall(rf"[0#]|{_LITERAL}", code) if mask else []


def _of_xlsx(data: bytes, sheet: str) -> tuple[Iterator[NumberCell], bool]:
    from lxml import etree

    archive = zipfile.ZipFile(io.BytesIO(data))
    # Some programs write backslashes, and some keep the workbook in no folder.
    members = {_in_workbook(name): name for name in archive.namelist()}

    def elements(path: str, tag: str) -> Iterator[Any]:
        if (member := members.get(_in_workbook(path))) is not None:
            with archive.open(member) as file:
                options = {"resolve_entities": False, "huge_tree": True, "recover": True}
                yield from (
                    found for _, found in etree.iterparse(file, tag=f"{{*}}{tag}", **options)
                )

    entry = next(e for e in elements("xl/workbook.xml", "sheet") if e.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = elements("xl/_rels/workbook.xml.rels", "Relationship")
    path = next(e.get("Target") for e in links if e.get("Id") == link)
    codes = {e.get("numFmtId"): e.get("formatCode") for e in _styles(elements, "numFmts")}
    ids = [e.get("numFmtId", "0") for e in _styles(elements, "cellXfs")]
    formats = {
        str(i): (codes.get(id), None if id in codes else int(id)) for i, id in enumerate(ids)
    }
    rows = elements(path, "row")
    epochs = (e.get("date1904") for e in elements("xl/workbook.xml", "workbookPr"))
    return _in_rows(rows, formats), any(epoch in ("1", "true") for epoch in epochs)


def _in_workbook(path: str) -> str:
    return path.replace("\\", "/").lower().lstrip("/").removeprefix("xl/")


def _styles(elements: Any, group: str) -> Iterator[Any]:
    for parent in elements("xl/styles.xml", group):
        yield from parent.iterchildren("{*}*")


def _in_rows(
    rows: Iterator[Any], formats: dict[str, tuple[str | None, int | None]]
) -> Iterator[NumberCell]:
    number = 0
    for row in rows:
        number, column = int(row.get("r") or number + 1), 0
        for cell in row:
            place, kind = cell.get("r"), cell.get("t", "n")
            column = column_number(place.rstrip("0123456789")) if place else column + 1
            if kind not in ("n", "b", "str"):
                continue
            parts = {part.tag.rpartition("}")[2]: part.text or "" for part in cell}
            # A formula whose value is text may have saved an empty one.
            saved = "v" in parts if kind == "str" else bool(parts.get("v"))
            if "f" in parts and not saved:
                yield NumberCell(number, column - 1, None, None)
            elif kind != "str" and _NUMBER.fullmatch(parts.get("v", "")):
                style = formats.get(cell.get("s", "0"), (None, 0))
                style = (BOOLEAN, None) if kind == "b" else style
                yield NumberCell(number, column - 1, float(parts["v"]), *style)
        row.clear()


def _of_xls(data: bytes, sheet: str) -> tuple[Iterator[NumberCell], bool]:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True}
    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options)
    codes = [book.format_map[style.format_key].format_str for style in book.xf_list]
    cells = (
        NumberCell(
            number,
            column,
            float(cell.value),
            BOOLEAN if cell.ctype == xlrd.XL_CELL_BOOLEAN else codes[cell.xf_index],
        )
        for number, row in enumerate(book.sheet_by_name(sheet).get_rows(), 1)
        for column, cell in enumerate(row)
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE, xlrd.XL_CELL_BOOLEAN)
    )
    return cells, bool(book.datemode)


def _unformatted(sheet: Any) -> Iterator[NumberCell]:
    """Of .ods and .xlsb, whose formats are not read: numbers, and dates in Excel's usual ones."""
    for number, row in enumerate(sheet.to_python(skip_empty_area=False), 1):
        for column, cell in enumerate(row):
            if isinstance(cell, int | float):
                code = BOOLEAN if isinstance(cell, bool) else "General"
                yield NumberCell(number, column, float(cell), code)
            elif isinstance(cell, date) and cell.year > 1900:
                moment = datetime.fromisoformat(cell.isoformat())
                days = (moment - datetime(1899, 12, 30)) / timedelta(days=1)
                yield NumberCell(number, column, days, None, 14 if days.is_integer() else 22)
