"""Finds a row of totals under a table."""

import re

import polars as pl

from onefold.files.columns import plain

_LABEL = re.compile(
    r"((grand|sub)[ -]?)?(totale?s?|totaal|sum|summe|summa|suma|gesamt\w*|razem|итого|всего"
    r"|合计|总计|合計|總計|합계)\b.{0,20}",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[^\w]{0,3}\d[\d\s.,'’]*[^\w]{0,3}")


def ends_in_totals(frame: pl.DataFrame) -> bool:
    """Whether the last row is a word such as "Total", with only figures that bear it out.

    The word alone is not enough: Total is also a company.
    """
    if len(frame) < 3:
        return False
    above = frame[:-1]
    cells = {name: text.strip() for name, text in frame.row(-1, named=True).items() if text}
    words = [name for name, text in cells.items() if text and not _FIGURE.fullmatch(text)]
    if len(words) != 1 or not _LABEL.fullmatch(label := cells.pop(words[0])):
        return False
    if any(plain(name) == "id" and text for name, text in cells.items()):
        return False
    among_figures = above[words[0]].str.contains(r"^\W*\d[\d\W]*$").all(ignore_nulls=False)
    counted = str(len(above)) in re.findall(r"\d+", label)
    named = (name for name in cells if cells[name])
    return bool(among_figures) or counted or any(_sums(cells[n], above[n]) for n in named)


def _sums(figure: str, column: pl.Series) -> bool:
    """To within rounding, with either a point or a comma before the decimals."""
    if column.count() < 2:
        return False
    for point in ".,":
        digits = pl.concat([column, pl.Series([figure])]).str.replace_all(rf"[^-\d{point}]", "")
        numbers = digits.str.replace(",", ".").cast(pl.Float64, strict=False)
        total, terms = numbers[-1], numbers[:-1]
        if total and abs(float(terms.sum()) - total) <= 1e-3 * abs(total):
            return True
    return False
