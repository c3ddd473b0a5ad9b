"""Folds text so that spelling which carries no meaning cannot tell two values apart."""

import html
import unicodedata
from collections.abc import Callable

import polars as pl

# Scripts that put no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"

_MISSING = [
    *("", "-", "--", "---", "?", "??", ".", "\\n", "#n/a", "n/a", "n.a.", "<na>", "nan", "nil"),
    *("null", "(null)", "none", "(none)", "unknown", "[unknown]", "missing", "(blank)", "tbd"),
    *("[]", "{}"),
    *("not available", "not applicable", "not known", "not given", "未知", "无", "不详"),
]
# In another case, these are names.
_MISSING_AS_WRITTEN = ["NA", "na", "NaT"]
# Letters that have no decomposition into a base and an accent.
_LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ł": "l", "ı": "i", "’": "'"}


def fold(values: pl.Series) -> pl.Series:
    """Lower case, no accents, no full-width or traditional forms; null where a cell is missing.

    Digits become 0 to 9, but no script is dropped or transliterated.
    """
    values = where(values, values.str.contains("&", literal=True), _unescaped)
    values = where(values, values.str.len_bytes() != values.str.len_chars(), _plain_letters)
    values = values.str.strip_chars()
    lower = values.str.to_lowercase()
    short = (values.str.len_bytes() <= max(map(len, _MISSING))).arg_true()
    short = short.filter(
        lower[short].is_in(_MISSING + [text.lower() for text in _MISSING_AS_WRITTEN])
    )
    missing = lower[short].is_in(_MISSING) | values[short].is_in(_MISSING_AS_WRITTEN)
    return lower.scatter(short.filter(missing), None) if missing.any() else lower


def fold_one(text: str) -> str | None:
    """`fold` for one text. Plain ASCII skips polars, whose calls would take a millisecond."""
    if not (text.isascii() and text.isprintable()) or "&" in text:
        folded: str | None = fold(pl.Series([text]))[0]
        return folded
    text = text.strip()
    return None if text.lower() in _MISSING or text in _MISSING_AS_WRITTEN else text.lower()


def words(values: pl.Series) -> pl.Series:
    """Letters and digits only, with one space between words; null where there are none."""
    values = where(values, values.str.contains(r"[^a-z0-9 ]|  |^ | $"), _spaced)
    return blank(values, values == "")


def where(
    values: pl.Series, chosen: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Apply a slow change to just the values that need it."""
    places = chosen.arg_true()
    return values.clone().scatter(places, change(values[places])) if len(places) else values


def blank(values: pl.Series, chosen: pl.Series) -> pl.Series:
    return values.set(chosen.fill_null(False), None) if chosen.any() else values


def _spaced(values: pl.Series) -> pl.Series:
    values = values.str.replace_all("'", "", literal=True)
    return values.str.replace_all(r"[^\p{L}\p{M}\p{N}]+", " ").str.strip_chars()


def _unescaped(values: pl.Series) -> pl.Series:
    return pl.Series([html.unescape(value) for value in values], dtype=pl.String)


def _plain_letters(values: pl.Series) -> pl.Series:
    # Only this block of marks is accents: in Indic scripts and Thai, marks are the vowels.
    values = values.str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f\p{Cf}]", "")
    values = values.str.normalize("NFC").str.to_lowercase()
    return values.str.replace_many(_LETTERS | _simplified(values) | _digits(values))


def _digits(values: pl.Series) -> dict[str, str]:
    found = values.str.extract_all(r"[\d--0-9]").explode().drop_nulls().unique()
    return {digit: str(unicodedata.digit(digit, 0)) for digit in found}


def _simplified(values: pl.Series) -> dict[str, str]:
    han = values.str.extract_all(r"\p{Han}").explode().drop_nulls().unique()
    if han.is_empty():
        return {}
    import opencc

    convert = opencc.OpenCC("t2s").convert
    return {char: plain for char in han if (plain := convert(char)) != char}
