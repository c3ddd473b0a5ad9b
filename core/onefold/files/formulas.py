"""Keeps a spreadsheet from running the cells of a CSV file."""

from collections.abc import Callable

import polars as pl

from onefold.files.columns import distinct

# The first bytes of white space, of an apostrophe, of = + - @, and of their full-width forms.
_SUSPECT_BYTES = [*b"\t\n\r '=+-@", 0xEF]
_FORMULA = r"\A'*\s*[-=+@－＝＋＠]\s*\S"
# None of these can call a function, or reach another cell or program.
_HARMLESS = "|".join(
    (
        r"[-+] ?\p{Sc}?[\d.,' \u00a0]*\d[.,]?(?:[eE][-+]?\d+)? ?(?:[%\p{Sc}]|°[CF]?)?",
        r"[-+](?i:inf|infinity)",
        r"\+[\d ().\-/,;+\u00a0]*\d\)?(?: ?(?i:x|ext\.?|#) ?\d+)?",
        r"@[\w.\-]+(?:@[\w.\-]+)?",
        r"-+",
    )
)


def escaped(frame: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe before each name and text cell that would run as a formula.

    One that has apostrophes before it already gets another, so that `unescaped` can undo this.
    """
    return _changed(frame, _SUSPECT_BYTES, _escaped)


def unescaped(frame: pl.DataFrame) -> pl.DataFrame:
    return _changed(frame, [*b"'"], without_escapes)


def without_escapes(cells: pl.Series) -> pl.Series:
    places = cells.str.starts_with("'").arg_true()
    places = places[_formulas(cells[places])]
    return cells.clone().scatter(places, cells[places].str.slice(1)) if len(places) else cells


def _changed(
    frame: pl.DataFrame, first_bytes: list[int], change: Callable[[pl.Series], pl.Series]
) -> pl.DataFrame:
    """Changes the names, and the text columns in which some cell starts with such a byte."""
    texts = frame.select(pl.col(pl.String))
    first_byte = pl.all().cast(pl.Binary).bin.get(0, null_on_oob=True)
    suspects = texts.select(first_byte.is_in(first_bytes).any())
    frame = frame.with_columns(change(texts[flag.name]) for flag in suspects if flag[0])
    names = change(pl.Series(frame.columns, dtype=pl.String)).to_list()
    if names != frame.columns:
        frame.columns = distinct(names)
    return frame


def _escaped(cells: pl.Series) -> pl.Series:
    places = _formulas(cells)
    return cells.clone().scatter(places, "'" + cells[places]) if len(places) else cells


def _formulas(cells: pl.Series) -> pl.Series:
    """The places of the cells that would run, were it not for any apostrophes before them."""
    places = cells.str.contains(_FORMULA).arg_true()
    return places.filter(~cells[places].str.contains(rf"\A'* *(?:{_HARMLESS}) *\z"))
