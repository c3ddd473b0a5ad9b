"""Makes a table of rows of text as people lay them out: with titles, gaps and spare columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import polars as pl

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.columns import distinct
from onefold.files.header import SAMPLED_ROWS, Row, find_header

_BATCH_CELLS = 100_000


def under_header(
    rows: Iterable[Row], name: str, unit: str, notes: list[str], header: Row | None = None
) -> tuple[pl.DataFrame, Row]:
    """Every row under the header that is not blank, and the header. `unit` is "line" or "row"."""
    filled = (row for row in rows if not row.blank)
    if not (sample := sampled(filled, name)):
        raise InputError(f"{name} is empty")
    place = -1 if header else find_header(sample, name, unit, notes)
    header = header or sample[place]
    body = _even(chain(sample[place + 1 :], filled), header, f"{name}, {unit}")
    return _frame(body, len(header.cells), name), header


def sampled(rows: Iterable[Row], name: str) -> list[Row]:
    sample = []
    for row in islice(rows, SAMPLED_ROWS):
        limits.check_columns(len(row.cells), name)
        sample.append(row)
    return sample


def named(
    frame: pl.DataFrame, header: Sequence[str | None], name: str, notes: list[str]
) -> pl.DataFrame:
    """Name the columns, and leave out those that have neither a name nor a value."""
    given = [(cell or "").strip() for cell in header]
    frame = renamed(frame, given, name, [])
    kept = kept_columns(frame, header)
    return renamed(frame[:, kept], [given[i] for i in kept], name, notes)


def kept_columns(frame: pl.DataFrame, header: Sequence[str | None]) -> list[int]:
    return [
        i for i, cell in enumerate(header) if (cell or "").strip() or frame.to_series(i).count()
    ]


def renamed(frame: pl.DataFrame, given: Sequence[str], name: str, notes: list[str]) -> pl.DataFrame:
    frame, names = frame.clone(), distinct(given)
    frame.columns = names
    if changed := [new for new, old in zip(names, given, strict=True) if new != old.strip()]:
        more = ", ..." * (len(changed) > 5)
        notes.append(
            f"{name}: columns with no name of their own are now {', '.join(changed[:5])}{more}"
        )
    return frame


def _even(rows: Iterable[Row], header: Row, place: str) -> Iterator[Sequence[str]]:
    """Rows as wide as the header. Only separators at the end of a line may be spare."""
    width, needed = len(header.cells), max(header.filled(), default=0) + 1
    for number, cells in rows:
        if len(cells) == width:
            yield cells
        elif len(cells) >= needed and Row(number, cells[width:]).blank:
            yield [*cells, *[""] * width][:width]
        else:
            hint = (
                "a separator in a cell needs quotes" if len(cells) > width else "is it cut short?"
            )
            count = f"{len(cells):,} cell{'s' * (len(cells) != 1)}"
            raise InputError(f"{place} {number} has {count}, but the header has {width:,}; {hint}")


def _frame(rows: Iterator[Sequence[str]], width: int, name: str) -> pl.DataFrame:
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    batches, count = [pl.DataFrame(schema=schema)], 0
    while batch := list(islice(rows, max(_BATCH_CELLS // width, 200))):
        limits.check_rows(count := count + len(batch), name)
        batches.append(pl.DataFrame(list(zip(*batch, strict=True)), schema, orient="col"))
    return with_nulls(pl.concat(batches))


def with_nulls(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(pl.when(pl.all() != "").then(pl.all()))
