"""Keeps a spreadsheet from running the cells of a CSV file."""

import polars as pl

from onefold.files.columns import distinct

# The first bytes of white space, of = + - @, and of their full-width forms.
_SUSPECT_BYTES = [*b"\t\n\r =+-@", 0xEF]
_FORMULA = r"\A\s*[-=+@－＝＋＠]\s*\S"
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
    """An apostrophe before each name and text cell that would run as a formula."""
    texts = frame.select(pl.col(pl.String))
    first_byte = pl.all().cast(pl.Binary).bin.get(0, null_on_oob=True)
    suspects = texts.select(first_byte.is_in(_SUSPECT_BYTES).any())
    frame = frame.with_columns(_escaped(texts[flag.name]) for flag in suspects if flag[0])
    names = _escaped(pl.Series(frame.columns, dtype=pl.String)).to_list()
    if names != frame.columns:
        frame.columns = distinct(names)
    return frame


def _escaped(cells: pl.Series) -> pl.Series:
    places = cells.str.contains(_FORMULA).arg_true()
    places = places.filter(~cells[places].str.contains(rf"\A *(?:{_HARMLESS}) *\z"))
    return cells.clone().scatter(places, "'" + cells[places]) if len(places) else cells
