"""Chinese and Japanese numerals, where they count something. In a name, they are words."""

import re
import unicodedata

import polars as pl

from onefold.toolkit.text import where

_NUMERAL = "[〇零一二三四五六七八九十百千]+"
_COUNTERS = "丁目|番|号|楼|层|幢|栋|室|单元|弄|阶|巻|卷|章|期|年|月|日"
_COUNTING = f"^{_NUMERAL}$|第{_NUMERAL}|{_NUMERAL}(?:{_COUNTERS})"


def with_digits(values: pl.Series) -> pl.Series:
    """三丁目 becomes 3丁目, and both 二十五号 and 二五号 become 25号."""
    if (values.str.len_bytes() == values.str.len_chars()).all():
        return values
    return where(values, values.str.contains(_COUNTING), _converted)


def _converted(values: pl.Series) -> pl.Series:
    def counted(found: re.Match[str]) -> str:
        return re.sub(_NUMERAL, lambda numeral: str(_number(numeral[0])), found[0])

    return pl.Series([re.sub(_COUNTING, counted, value) for value in values], dtype=pl.String)


def _number(numeral: str) -> int:
    total = digits = 0
    for value in (int(unicodedata.numeric(character)) for character in numeral):
        if value < 10:
            digits = 10 * digits + value
        else:
            total, digits = total + (digits or 1) * value, 0
    return total + digits
