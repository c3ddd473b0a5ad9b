"""Puts dates and times in order, however they are written."""

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.plugin.registry import registry
from onefold.records.encode import encode
from onefold.records.profile import cells
from onefold.toolkit.text import fold

_TIME = (
    r"(?:^|[t ,])(?<hour>\d{1,2})"
    r"(?::(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?\s*(?:(?<half>[ap])\.? ?m\b\.?)?"
    r"|\s*(?<hour_half>[ap])\.? ?m\b\.?)"
    r"\s*(?<zone>[a-z]{1,5}\b)?\s*(?:(?<sign>[-+])(?<hours>\d{1,2}?)(?::?(?<minutes>\d\d))?\b)?"
)
# The names that RFC 5322 gives an offset. Most others stand for several.
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "edt": -4, "est": -5, "cdt": -5, "cst": -6}
_ZONES |= {"mdt": -6, "mst": -7, "pdt": -7, "pst": -8}


def moments(column: pl.Series) -> pl.Series:
    """Anything that sorts as the moments do. A time with no zone is UTC, and a number is itself."""
    if column.dtype.is_temporal():
        return column
    text = fold(cells(column.to_frame(), [column.name]))
    if (numbers := text.cast(pl.Float64, strict=False)).count() == text.count():
        return numbers
    time = text.str.extract_groups(_TIME).struct.unnest()
    _check_zones(time, column.name)
    days, seconds = _days(text.str.replace(_TIME, " ")), _seconds(time)
    # A column of times alone has no day to tell them apart.
    return days * 86_400 + seconds if days.count() else seconds.set(time["hour"].is_null(), None)


def _days(text: pl.Series) -> pl.Series:
    dates = encode("", registry().find("field_type", "date").load()(), [text])
    days = dates.values.str.to_date("%Y%m%d", strict=False).cast(pl.Float64)
    return pl.Series(np.append(days.to_numpy(), np.nan)[dates.codes]).fill_nan(None)


def _seconds(time: pl.DataFrame) -> pl.Series:
    """From midnight in UTC, on the day that is written."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    half = pl.coalesce("half", "hour_half")
    hour = (number("hour") % 12 + 12 * (half == "p")).fill_null(number("hour"))
    sign = pl.col("sign").replace_strict({"+": 1, "-": -1}, default=None)
    offset = (sign * (number("hours") + number("minutes") / 60)).fill_null(
        pl.col("zone").replace_strict(_ZONES, default=0)
    )
    seconds = (hour - offset) * 3600 + number("minute") * 60 + number("second")
    return time.select(seconds).to_series()


def _check_zones(time: pl.DataFrame, name: str) -> None:
    """A zone that is not known does no harm if every time has it."""
    timed = time.filter(pl.col("hour").is_not_null())
    unknown = timed.filter(pl.col("sign").is_null(), ~pl.col("zone").is_in(list(_ZONES)))["zone"]
    if len(unknown) and (len(unknown) < len(timed) or unknown.n_unique() > 1):
        raise InputError(
            f"the column {name!r} mixes time zones, and {unknown[0].upper()} is not known;"
            " write its offset, as in +01:00"
        )
