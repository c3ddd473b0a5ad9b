"""Addresses, towns, postcodes and coordinates."""

import numpy as np
import polars as pl

from onefold.plugin.fields import Column, Field, FieldType
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.text import blank, where, words
from onefold_auto.types import CLOSE, PARTIAL
from onefold_auto.types.codes import bare_code
from onefold_auto.types.door_labels import labels_clash
from onefold_auto.types.lists import Listed, split_where
from onefold_auto.types.numerals import with_digits
from onefold_auto.types.spelling import Spelled, Spoken, spelled_out, spelling

_STREETS = {
    **{"street": "st", "avenue": "ave", "av": "ave", "road": "rd", "drive": "dr", "lane": "ln"},
    **{"boulevard": "blvd", "court": "ct", "place": "pl", "square": "sq", "terrace": "ter"},
    **{"crescent": "cres", "highway": "hwy", "parkway": "pkwy", "circle": "cir", "close": "cl"},
}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_SHORT_FORMS = _STREETS | {
    **{word: f"{number}{word[-2:]}" for number, word in enumerate(_ORDINALS, 1)},
    **{"bd": "blvd", "boul": "blvd", "impasse": "imp", "chemin": "chem", "faubourg": "fbg"},
    **{
        "avenida": "ave",
        "avda": "ave",
        "calle": "c",
        "carrer": "c",
        "paseo": "pso",
        "pza": "plaza",
    },
    **{"rue": "r", "rua": "r", "travessa": "tv", "viale": "vle", "piazza": "pzza", "corso": "cso"},
    **{"platz": "pl", "ulica": "ul", "ulitsa": "ul", "aleja": "al", "улица": "ул", "шоссе": "ш"},
    **{"проспект": "пр", "просп": "пр", "переулок": "пер", "бульвар": "бул", "площадь": "пл"},
    **dict.fromkeys(["appartement", "appt", "wohnung", "whg", "piso", "apto", "nr"], ""),
    **dict.fromkeys(["дом", "д", "квартира", "кв"], ""),
    **{"north": "n", "south": "s", "east": "e", "west": "w", "saint": "st"},
    **{"apartment": "", "apt": "", "suite": "", "ste": "", "unit": "", "flat": ""},
}
_STREET_WORDS = "|".join(sorted({*_STREETS, *_STREETS.values(), "way", "rue", "calle"}))
_STREET = "|".join(
    [
        rf"\b({_STREET_WORDS})\b|strasse|str\. ?\d|[路街].*号|丁目",
        r"\b(avenida|avda|rua|viale|piazza|ulica|ul|улица|ул|проспект)\b.*\d|(straat|gatan|vej) \d",
    ]
)
_UNIT_FIRST = r"^(?:(?:apt|apartment|flat|unit|suite)\.? (\w{1,4}),? |(\d{1,4}[a-z]?)/)(\d+[a-z]? )"
# What is left of the similarity of two addresses with another number, unit or side.
_OTHER_DOOR = 0.65
_ADDRESS_WORDS = ("address", "addr", "street", "adresse", "strasse", "direccion", "地址", "住址")
_NUMBER_WORDS = ("number", "no", "num", "nr")
_UNIT_WORDS = ("unit", "apt", "apartment", "suite", "flat", "housenumber", "hausnummer")
_UNIT_HEADER = frozenset({*_UNIT_WORDS, *_NUMBER_WORDS, *_ADDRESS_WORDS})
_PLACE_WORDS = (
    *("city", "town", "suburb", "state", "county", "country", "region", "province", "district"),
    *("place", "locality", "neighborhood", "neighbourhood", "ort", "stadt", "ville", "ciudad"),
    *("城市", "省份"),
)


class Address(Spoken, Listed):
    """A street address, with its usual abbreviations."""

    role = "home"
    chance = 1e-5
    least_resemblance = 0.55
    wordy = True

    def recognise(self, column: Column) -> float:
        if column.share(r"\p{L}{2}") < 0.6 or column.share("@|://") > 0.3:
            return 0
        return 0.85 if column.share(_STREET) > 0.5 else 0.7 * column.named(*_ADDRESS_WORDS)

    def split(self, values: pl.Series) -> pl.Series:
        """Semicolons also part the lines of one address, so each item needs a number and a
        street."""
        items = values.str.replace_all("|", ";", literal=True).str.split(";")
        whole = pl.element().str.contains(r"\d") & pl.element().str.contains(_STREET)
        return split_where(values, items.list.eval(whole).list.all(), "[;|]")

    def normalise_items(self, items: pl.Series) -> pl.Series:
        items = where(items, items.str.contains(_UNIT_FIRST), _unit_last)
        items = spelled_out(words(with_digits(items)), _SHORT_FORMS)
        return where(items, items.str.contains("str", literal=True), _germanic)

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        similarity = spelling(field, left, right)
        # One may add a building's name, or order its parts otherwise.
        held = field.text.overlap(left, right)
        similarity = np.maximum(similarity, np.where(held >= 0.85, 0.8, PARTIAL * (held >= 0.6)))
        clash = field.text.numbers_clash(left, right)
        near = np.flatnonzero(~clash & (similarity >= CLOSE))
        clash[near] = labels_clash(field.text, left[near], right[near])
        return np.where(clash, similarity * _OTHER_DOOR, similarity)


def _unit_last(addresses: pl.Series) -> pl.Series:
    return addresses.str.replace(_UNIT_FIRST + "([^,]*)", "$3$4 $1$2")


def _germanic(streets: pl.Series) -> pl.Series:
    return streets.str.replace_all(r" ?str(?:asse|aat)?\b", "str")


class HouseNumber(Spelled):
    """The number of a house, or of a unit in it."""

    role = "home"
    chance = 0.01

    def recognise(self, column: Column) -> float:
        numbered = column.named("house", "street", "building") and column.named(*_NUMBER_WORDS)
        told = numbered or (column.named(*_UNIT_WORDS) and column.words <= _UNIT_HEADER)
        return 0.86 * (told and column.share(r"^[a-z .#]{0,10}\d{1,5}\W?\w{0,3}$") > 0.6)

    def normalise(self, values: pl.Series) -> pl.Series:
        return bare_code(spelled_out(words(with_digits(values)), _SHORT_FORMS))


class Place(Spoken, Spelled):
    """A town, region or country."""

    role = "area"
    chance = 0.02
    wordy = True

    def recognise(self, column: Column) -> float:
        return 0.72 * (column.named(*_PLACE_WORDS) and column.share(r"\d") < 0.3)


class Postcode(Spelled):
    """A postal code, with or without its leading zeros."""

    role = "area"
    chance = 0.003

    def recognise(self, column: Column) -> float:
        if column.share(r"^.{3,10}$") < 0.7 or column.share(r"\d") < 0.7:
            return 0
        if column.named("zip", "zipcode", "postcode", "postal", "postalcode", "plz", "邮编"):
            return 0.9
        shaped = r"^(\d{5}(-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)$"
        return 0.62 if column.share(shaped) > 0.8 else 0

    def normalise(self, values: pl.Series) -> pl.Series:
        return bare_code(values.str.replace(r"^(\d{5})-\d{4}$", "$1"))


class Coordinate(FieldType):
    """A latitude, a longitude or both, in degrees."""

    role = "home"
    chance = 1e-4

    def recognise(self, column: Column) -> float:
        if column.share(r"^\D{0,8}-?\d{1,3}\.\d{3,}[ ,;]+-?\d{1,3}\.\d{3,}\)?$") > 0.8:
            return 0.92
        if column.named("lat", "latitude", "lon", "lng", "long", "longitude", "经度", "纬度"):
            return 0.92 * (column.share(r"^-?\d{1,3}[.,]\d+$") > 0.8)
        # Prices have fewer decimals, computed figures more, and shares lie under 1.
        return 0.77 * (column.share(r"^-?(1[0-7]\d|[1-9]\d?)[.,]\d{4,8}$") > 0.7)

    def normalise(self, values: pl.Series) -> pl.Series:
        numbers = values.str.replace(r"^(-?\d+),(\d+)$", "$1.$2").str.extract_all(r"-?\d+\.?\d*")
        degrees = numbers.list.head(2).list.eval(
            pl.element().cast(pl.Float64, strict=False).round(5)
        )
        text = degrees.cast(pl.List(pl.String)).list.join(" ")
        return blank(text, text.is_in(["0.0", "0.0 0.0"]))

    def keys(self, values: pl.Series) -> list[pl.Series]:
        return [values.str.replace_all(r"(\.\d\d)\d+", "$1")]

    def numbers(self, values: pl.Series) -> Floats:
        parts = values.str.split(" ").cast(pl.List(pl.Float64))
        return np.stack([parts.list.first().to_numpy(), parts.list.last().to_numpy()], axis=1)

    def compare(self, field: Field, left: Ints, right: Ints) -> Floats:
        apart = np.abs(field.numbers[left] - field.numbers[right]).max(axis=1)
        # About 30 m, 1 km, 10 km and 50 km.
        steps = np.log([3e-4, 0.01, 0.1, 0.5])
        return np.asarray(np.interp(np.log(apart + 1e-9), steps, [0.95, CLOSE, PARTIAL, 0]))
