"""Reads CSV and its kin.

polars parses a regular file. It pads short rows and cannot say which line is wrong, so whatever
is not provably regular goes row by row through the csv module.
"""

import csv
import re
from contextlib import suppress

import polars as pl

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.content import Content, blocks
from onefold.files.dialect import all_rows, dialect_of, head_rows
from onefold.files.encoding import decode
from onefold.files.formulas import unescaped
from onefold.files.grid import named, sampled, under_header, with_nulls
from onefold.files.header import find_header
from onefold.files.metadata import Metadata

_BOM = b"\xef\xbb\xbf"
# polars would inflate data that starts like this, with no limit.
_COMPRESSED = (b"\x1f\x8b", b"\x28\xb5", b"x\x01", b"x^", b"x\x9c", b"x\xda")


def read_delimited(content: Content, notes: list[str]) -> tuple[pl.DataFrame, Metadata]:
    """Every cell as text, or null where it is empty."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
    data, name, tabs = content.data, content.name, content.suffix in (".tsv", ".tab")
    _check_lines(data, name)
    encoding = "UTF-8"
    if (frame := _regular(data, tabs, name, notes)) is None:
        text, encoding = decode(data, name, content.encoding)
        if not encoding.upper().startswith("UTF"):
            notes.append(f"{name} was read as {encoding}")
        data = text.encode().rstrip(b"\r\n")
        del text  # as large as the file
        frame = _decoded(data, tabs, name, notes)
    # Programs write plain UTF-8, and Excel never does.
    metadata = Metadata(spreadsheet=content.data.startswith(_BOM) or encoding != "UTF-8")
    return unescaped(frame) if b"'" in data else frame, metadata


def _decoded(data: bytes, tabs: bool, name: str, notes: list[str]) -> pl.DataFrame:
    if (frame := _regular(data, tabs, name, notes)) is not None:
        return frame
    frame, header = under_header(all_rows(data, dialect_of(data, tabs), name), name, "line", notes)
    return named(frame, header.cells, name, notes)


def _check_lines(data: bytes, name: str) -> None:
    start = 0
    while (stop := start + limits.LINE_BYTES + 1) <= len(data):
        if (end := max(data.rfind(mark, start, stop) for mark in b"\n\r")) < 0:
            line = max(data.count(mark, 0, start) for mark in b"\n\r") + 1
            size = limits.LINE_BYTES >> 20
            raise InputError(f"{name}, line {line} is longer than the limit of {size} MiB")
        start = end + 1


def _regular(data: bytes, tabs: bool, name: str, notes: list[str]) -> pl.DataFrame | None:
    """The table, if it is UTF-8 and has only whole, filled rows from its header on."""
    dialect = dialect_of(data, tabs)
    sample = sampled(head_rows(data, dialect), name)
    if not sample or dialect.spaced or b"\0" in data[:64]:
        return None
    told: list[str] = []
    try:
        header = sample[find_header(sample, name, "line", told)]
    except InputError:
        # The head may be in another encoding, or have a fault that is better named later.
        return None
    above = re.match(rb"(?:[^\r\n]*(?:\r\n|\r|\n)){%d}" % (header.number - 1), data)
    if above is None or (data := data[above.end() :]).startswith(_COMPRESSED):
        return None
    with suppress(pl.exceptions.PolarsError):
        if (frame := _exact(data, dialect.separator, len(header.cells), name)) is not None:
            notes += told
            return named(frame[1:], frame.row(0), name, notes)
    return None


def _exact(data: bytes, separator: str, width: int, name: str) -> pl.DataFrame | None:
    """All the rows, if they account for the data, with none padded and no quote misplaced."""
    # polars overlooks a spare separator that is the very last byte.
    data = data + b"\n" if data.endswith(separator.encode()) else data
    quoted = b'"' in data
    if quoted and not _well_quoted(data, separator):
        return None
    # A whole row takes a byte for each cell, so more rows than this are not all whole.
    most = min(len(data) // width, limits.row_limit() or len(data)) + 1
    frame = pl.read_csv(
        data, has_header=False, separator=separator, infer_schema=False, n_rows=most + 1
    )
    if frame.width != width or _has_blank_row(frame):
        return None
    limits.check_rows(len(frame) - 1, name)
    if not quoted:
        return frame if _fills(frame, data) else None
    if frame.to_series(-1).has_nulls():
        in_cells = _total(frame, pl.all().str.count_matches(separator, literal=True))
        if data.count(separator.encode()) != in_cells + len(frame) * (width - 1):
            return None
    return with_nulls(frame) if len(frame) <= most else None


def _well_quoted(data: bytes, separator: str) -> bool:
    mark = f"\\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n]*)'
    grammar = rf"\A\ufeff?{cell}(?:(?:{mark}|\r?\n){cell})*\z"
    opened = 0
    for block in blocks(data, b"\n"):
        # A quoted cell that a cut divides is closed here, and opened again in the next block.
        before, opened = opened, (opened + block.count(b'"')) % 2
        whole = pl.Series([b'"' * before + block + b'"' * opened]).cast(pl.String)
        if not whole.str.contains(grammar)[0]:
            return False
    return not opened


def _fills(frame: pl.DataFrame, data: bytes) -> bool:
    """Whether the cells, their separators and line ends of one kind add up to every byte."""
    ends = len(frame) - (not data.endswith(b"\n"))
    returns = data.count(b"\r") if b"\r" in data else 0
    marks = 3 * data.startswith(_BOM) + len(frame) * (frame.width - 1) + ends + returns
    filled = marks + _total(frame, pl.all().str.len_bytes()) == len(data)
    return filled and returns in (0, ends) and not data.endswith(b"\r")


def _total(frame: pl.DataFrame, counts: pl.Expr) -> int:
    return int(sum(frame.select(counts.cast(pl.Int64).sum()).row(0)))


def _has_blank_row(frame: pl.DataFrame) -> bool:
    blank = pl.Series([True])
    for column in frame:
        if not (blank := blank & ~column.str.contains(r"\S").fill_null(False)).any():
            return False
    return True
