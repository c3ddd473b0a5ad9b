"""How far the filled cells of an .ods or .xlsb sheet reach. calamine allocates all of that."""

import io
from collections.abc import Iterator
from typing import Any

from onefold.files.content import Content

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ROW_RECORD, _FILLED_CELL_RECORDS = 0, range(2, 12)


def extents(member: Content) -> Iterator[tuple[int, int]]:
    """Rows and columns, as they grow, of the sheets in one file of a workbook's archive."""
    if member.name == "content.xml":
        yield from _of_ods(member.data)
    elif member.suffix == ".bin" and member.data.startswith(b"\x81\x01"):
        yield _of_xlsb(member.data)


def _of_ods(xml: bytes) -> Iterator[tuple[int, int]]:
    from lxml import etree

    rows = columns = 0
    tags = (f"{_TABLE}table", f"{_TABLE}table-row")
    for _, row in etree.iterparse(io.BytesIO(xml), tag=tags, resolve_entities=False):
        if row.tag == tags[0]:
            rows = columns = 0
            continue
        rows, place, filled = rows + _repeats(row, "rows"), 0, 0
        for cell in row:
            place += _repeats(cell, "columns")
            if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
                filled = place
        row.clear()
        if filled:
            yield rows, (columns := max(columns, filled))


def _repeats(element: Any, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}-repeated", 1))


def _of_xlsb(data: bytes) -> tuple[int, int]:
    """A record is its type, its size, and a body that starts with its row or column."""
    rows = columns = row = place = 0
    while place < len(data):
        kind, place = _varint(data, place)
        size, place = _varint(data, place)
        number = int.from_bytes(data[place : place + 4], "little") + 1
        if kind == _ROW_RECORD:
            row = number
        elif kind in _FILLED_CELL_RECORDS:
            rows, columns = max(rows, row), max(columns, number)
        place += size
    return rows, columns


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(data[start : start + 4]):
        value |= (byte & 127) << 7 * place
        if byte < 128:
            return value, start + place + 1
    return value, start + 4
