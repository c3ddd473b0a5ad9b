"""Gives one spelling to names that differ only in how an umlaut is written.

The file decides: "Schuetze" is read as "Schütze" only if someone there is spelt so, since "Xue"
is not "Xu".
"""

import re
import unicodedata
from collections.abc import Iterable

import polars as pl

from onefold.toolkit.text import fold

_DIGRAPHS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_MARKED_WORD = re.compile(r"\b(?=\w{4})\w*[äöüøå]\w*")


def without_digraphs(folded: pl.Series, texts: Iterable[str]) -> pl.Series:
    """The folded names, with "schuetze" as "schutze" if one of the texts has "Schütze"."""
    accented = (unicodedata.normalize("NFC", text).lower() for text in texts if not text.isascii())
    marked = sorted({word for text in accented for word in _MARKED_WORD.findall(text)})
    if not marked:
        return folded
    spelt = fold(pl.Series([word.translate(_DIGRAPHS) for word in marked]))
    plain = dict(zip(spelt, fold(pl.Series(marked)), strict=True))
    words = folded.str.extract_all(r"\w+|\W+")
    return words.list.eval(pl.element().replace(plain)).list.join("")
