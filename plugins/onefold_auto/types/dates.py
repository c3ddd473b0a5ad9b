"""Dates, however they are spelled."""

import numpy as np
import polars as pl

from onefold.plugin.fields import Column, Field
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.text import blank, where
from onefold_auto.types import CLOSE, PARTIAL, VARIANT
from onefold_auto.types.numerals import with_digits
from onefold_auto.types.spelling import Spelled

_MONTHS = (
    *("jan|ene|gen", "feb|fev", "mar|mrz|maa", "apr|avr|abr", "may|mai|mei|mag", "jun|juin|giu"),
    *("jul|juil|lug", "aug|aou|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|dic"),
)
_TIME = r"[t ,]+\d{1,2}:\d\d.*$"
_CLOCK = r"[t ,]+(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(?:([ap])\.?m)?"
_SERIAL, _SERIAL_OF_1970 = r"^[0-9]{3,5}(\.[0-9]+)?$", 25_569
_YEAR = r"^(1[5-9]|20)\d\d(\.0)?$"
_STAND_INS = ["19000101", "18991230", "18991231", "00010101", "99991231", "00000000", "99999999"]
_BIRTH_WORDS = (
    *("dob", "birth", "born", "birthday", "birthdate", "dateofbirth", "bday", "geburtsdatum"),
    *("geburtstag", "geboortedatum", "naissance", "nacimiento", "nascimento", "nascita"),
    *("urodzenia", "рождения", "出生日期", "生日", "生年月日", "생년월일"),
)
# A two-digit year up to this one is in the 2000s.
_PIVOT = 30
_BY_EDITS = np.array([1, VARIANT, CLOSE, 0])
_YEARS_APART = np.array([1, 0.7, 0.6, 0.5, 0.4, 0.4, 0.3, 0.3, 0.2, 0.2, 0.2, 0], np.float32)


def _parsed(values: pl.Series) -> pl.Series:
    """As yyyymmdd; null where there is no date. Impossible dates are kept, since they are typos."""
    digits = values.str.replace_all("-", "", literal=True)
    plain = values.str.contains(r"^(?-u:\d{4}-\d\d-\d\d|(19|20)\d\d[01]\d{3})$")
    return where(digits.zip_with(plain, values), ~plain, _parsed_slowly)


def _from_serial(days: pl.Series) -> pl.Series:
    """A spreadsheet's count of days, written out."""
    whole = days.cast(pl.Float64).cast(pl.Int32)
    return (whole - _SERIAL_OF_1970).cast(pl.Date).dt.to_string("%Y-%m-%d")


def _parsed_slowly(values: pl.Series) -> pl.Series:
    text, values = pl.col("text"), with_digits(values)
    values = where(values, values.str.contains(_SERIAL) & ~values.str.contains(_YEAR), _from_serial)
    month_name = pl.coalesce(
        pl.when(text.str.contains(rf"(?:^|[^a-z])(?:{names})")).then(number)
        for number, names in enumerate(_MONTHS, 1)
    )
    frame = (
        values.str.replace(_TIME, "")
        .str.replace(r"^(\d\d)(\d\d)((?:19|20)\d\d)$", "$1 $2 $3")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1 $2 $3")
        .to_frame("text")
        .with_columns(named=month_name, numbers=text.str.extract_all("[0-9]{1,4}"))
    )
    a, b, c = (pl.col("numbers").list.get(i, null_on_oob=True).cast(pl.Int32) for i in range(3))
    count, named, year_first = pl.col("numbers").list.len(), pl.col("named"), a > 31
    # Values with a day above 12 show the order that the column uses for the rest.
    days_first, months_first = frame.select(
        days=(~year_first & (a > 12) & named.is_null()).sum(),
        months=(~year_first & (b > 12) & named.is_null()).sum(),
    ).row(0)
    day_first = (a > 12) | ((b <= 12) & (days_first >= months_first))

    def part(with_name: tuple[pl.Expr, ...], numeric: tuple[pl.Expr, ...]) -> pl.Expr:
        return (
            pl.when(named.is_not_null() & (count == 2))
            .then(pl.when(year_first).then(with_name[0]).otherwise(with_name[1]))
            .when(count == 3)
            .then(
                pl.when(year_first)
                .then(numeric[0])
                .when(day_first)
                .then(numeric[1])
                .otherwise(numeric[2])
            )
        )

    year = part((a, b), (a, c, c))
    year = year + pl.when(year <= _PIVOT).then(2000).when(year < 100).then(1900).otherwise(0)
    stamp = year * 10_000 + part((named, named), (b, b, a)) * 100 + part((b, a), (c, a, b))
    return frame.select(stamp.cast(pl.String).str.zfill(8)).to_series()


def date_share(column: Column) -> float:
    if column.named("date", *_BIRTH_WORDS) and column.share(r"^\d{5}(\.\d+)?$") > 0.1:
        # A spreadsheet may have turned some of the dates into numbers, or all of them.
        return _parsed(column.sample).count() / len(column.sample)
    packed = r"^(19|20)\d\d[01]\d[0-3]\d$|^[0-3]\d[0-3]\d(19|20)\d\d$"
    shaped = rf"^[a-z ,.]*\d{{1,4}}\D{{1,12}}\d{{1,4}}|{packed}"
    if column.share(shaped) < 0.6 or column.share(r"^.{40}|^\d{3}\D|\d{5}\D") > 0.2:
        return 0
    written = column.sample.filter(~column.sample.str.contains(_SERIAL))
    dates = _parsed(written).str.contains(r"^[12]\d{3}(0[1-9]|1[012])[0-3]\d$")
    return int(dates.sum()) / len(column.sample)


class Date(Spelled):
    """A calendar date. Swapping its day and month is one slip."""

    chance = 1e-3

    def recognise(self, column: Column) -> float:
        return 0.85 if date_share(column) > 0.6 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        dates = _parsed(values)
        return blank(dates, dates.is_in(_STAND_INS))

    def keys(self, values: pl.Series) -> list[pl.Series]:
        return [values.str.head(4)]

    def numbers(self, values: pl.Series) -> Ints:
        return values.cast(pl.Int32).to_numpy()

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        one, other = field.numbers[left], field.numbers[right]
        similarity: Floats = _BY_EDITS.take(field.text.edits(left, right), mode="clip")
        same_year = np.flatnonzero(one // 10_000 == other // 10_000)
        one, other = one[same_year] % 10_000, other[same_year] % 10_000
        swapped = one % 100 * 100 + one // 100 == other
        # The first of January often stands for a year alone.
        vague = (one == 101) | (other == 101)
        grades = np.select([swapped, vague], [VARIANT, 0.8], PARTIAL)
        similarity[same_year] = np.maximum(similarity[same_year], grades)
        return similarity


class BirthDate(Date):
    """A date that a person keeps for life."""

    role = "birth"
    chance = 5e-5
    personal = True

    def recognise(self, column: Column) -> float:
        return 0.95 if column.named(*_BIRTH_WORDS) and date_share(column) > 0.6 else 0


class DateTime(Date):
    """A date with its time of day."""

    chance = 1e-5

    def recognise(self, column: Column) -> float:
        timed = column.share(_TIME) - column.share(r"[t ](00?:00(:00)?|12:00(:00)? am)([^:]|$)")
        return 0.87 if timed > 0.7 and date_share(column) > 0.6 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        hour, minute, second, half = values.str.extract_groups(_CLOCK).struct.unnest()
        hour = hour.cast(pl.Int32, strict=False)
        hour = (hour % 12 + 12 * (half == "p").cast(pl.Int32)).fill_null(hour).cast(pl.String)
        second = second.fill_null("00").str.replace(r"\.0+$", "")
        clock = (" " + hour.str.zfill(2) + minute + second).fill_null("")
        return super().normalise(values) + clock

    def numbers(self, values: pl.Series) -> Ints:
        return super().numbers(values.str.head(8))

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        slip, same_day = field.text.edits(left, right) == 1, np.equal(*field.numbers[[left, right]])
        return np.select([slip, same_day], [VARIANT, CLOSE], 0)


class Created(DateTime):
    """When the row was made. It tells events apart, and is no evidence for anything else."""

    def recognise(self, column: Column) -> float:
        return float(column.named("created") and column.share(r"\d") > 0.8)


class Year(Spelled):
    """A year, with or without its century."""

    chance = 0.05
    wordy = True

    def recognise(self, column: Column) -> float:
        years = column.share(r"^\D{0,3}(18|19|20)\d\d(\.0)?\D{0,3}$")
        return 0.8 if years > 0.8 or (years > 0.3 and column.named("year")) else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        short = values.str.extract(r"^\D*([0-9]{2})\D*$").cast(pl.Int32)
        year = values.str.extract(r"([12][0-9]{3})").cast(pl.Int32)
        return year.fill_null(short + 1900 + 100 * (short <= _PIVOT).cast(pl.Int32)).cast(pl.String)

    def numbers(self, values: pl.Series) -> Ints:
        return values.cast(pl.Int32).to_numpy()

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        years = field.numbers
        return np.where(np.abs(years[left] - years[right]) == 1, PARTIAL, 0)


class BirthYear(Year):
    """The year in which a person was born."""

    role = "birth"
    chance = 0.015

    def recognise(self, column: Column) -> float:
        named = column.named(*_BIRTH_WORDS, "yob", "birthyear")
        return 0.82 * (named and super().recognise(column) > 0)

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        return years_apart(field, left, right)


def years_apart(field: Field, left: Ints, right: Ints) -> Floats:
    """Ages are often given a few years off. Each distance is a level of its own, so that the
    matches show how far."""
    apart = np.abs(field.numbers[left] - field.numbers[right])
    similarity: Floats = _YEARS_APART.take(apart, mode="clip")
    return similarity
