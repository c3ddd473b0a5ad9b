"""How much an input may hold. Each check is made before the memory that it guards is spent."""

from collections.abc import Iterator
from contextlib import contextmanager

from onefold.errors import InputError

CELL_BYTES = 16 * 2**20
LINE_BYTES = 4 * CELL_BYTES
COLUMNS = 20_000
NESTING = 32
# Compressed data may grow to this many bytes, or by this factor if that is more.
EXPANDED_BYTES, EXPANSION = 128 * 2**20, 200
# Empty cells cost a file almost nothing, so a small file can describe a vast table.
CELLS, CELLS_PER_BYTE = 30_000_000, 20

_allowed: dict[str, int | None] = {"rows": None, "size": None}


@contextmanager
def limited(rows: int | None = None, size: int | None = None) -> Iterator[None]:
    """Within the block, on every thread, cap an input's rows and its bytes once expanded."""
    before = dict(_allowed)
    _allowed.update(rows=rows, size=size)
    try:
        yield
    finally:
        _allowed.update(before)


def row_limit() -> int | None:
    return _allowed["rows"]


def check_rows(rows: int, name: str) -> None:
    if (limit := row_limit()) is not None and rows > limit:
        raise InputError(f"{name} has more rows than the limit of {limit:,}")


def check_size(size: int, name: str) -> None:
    if (limit := _allowed["size"]) is not None and size > limit:
        raise InputError(f"{name} is larger than the limit of {limit:,} bytes")


def check_columns(columns: int, name: str) -> None:
    if columns > COLUMNS:
        raise InputError(f"{name} has more columns than the limit of {COLUMNS:,}")


def check_nesting(depth: int, name: str) -> None:
    if depth > NESTING:
        raise too_deep(name)


def check_expansion(expanded: int, stored: int, name: str) -> None:
    check_size(expanded, name)
    if expanded > max(EXPANDED_BYTES, EXPANSION * stored):
        raise InputError(
            f"{name} expands past the limit of {EXPANSION} times its size; give it uncompressed"
        )


def check_cells(rows: int, columns: int, stored: int, name: str) -> None:
    check_columns(columns, name)
    if rows * columns > max(CELLS, CELLS_PER_BYTE * stored):
        raise InputError(
            f"{name} spreads over {rows:,} rows and {columns:,} columns,"
            f" past the limit of {CELLS_PER_BYTE} cells for each byte of the file"
        )


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {NESTING} levels")


def cell_too_large(place: str) -> InputError:
    return InputError(f"{place} has a cell larger than the limit of {CELL_BYTES >> 20} MiB")
