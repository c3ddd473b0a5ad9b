"""Identifiers, and the columns that only look like them."""

from urllib.parse import unquote

import numpy as np
import polars as pl

from onefold.plugin.fields import Column, Field
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.text import blank, where, words
from onefold_auto.types import CLOSE, SAME
from onefold_auto.types.lists import Listed, split_where
from onefold_auto.types.spelling import Spelled, spelling

_CODE_WORDS = ("id", "code", "ssn", "sku", "isbn", "ean", "upc", "doi", "account", "model")
# National, tax and bank numbers, which are often written in groups.
_REGISTERS = (
    *("ssn", "nino", "nhs", "npi", "passport", "vat", "tin", "ein", "iban", "lei", "orcid", "bsn"),
    *("cpf", "cnpj", "nif", "dni", "pesel", "siren", "siret", "abn", "aadhaar", "personnummer"),
    *("инн", "身份证", "身份证号", "national", "tax", "insurance"),
)
_SPACED_CODE = r"^[a-z]{0,4} ?(\d[ /-]?){6}[\da-z ./-]{0,26}[\da-z]$|^\d{2,3}\.\d{3}\.\d{3}\S*$"
_CODES = r"^([\w-]*\d{5}[\w-]*\s*[;|,]\s*)+[\w-]*\d{5}[\w-]*$"
_DOI = r"\b10\.\d{4,9}(?:/|%2f)"
_BARCODE_WORDS = ("isbn", "isbns", "ean", "upc", "gtin", "barcode")
_BARCODE = r"(?:\d[ -]?){7,13}[\dx]"
# One number in ten has a valid check digit by chance.
_CHECKED, _FEWEST_VALID = 50, 5
# A spreadsheet that writes a number with an exponent has lost its last digits.
ROUNDED = r"^\d[.,]\d+e\+?\d\d?$"
_STAMP_WORDS = ("updated", "modified", "inserted", "imported", "loaded", "edited")
_ROW_WORDS = ("row", "rownum", "index", "idx", "unnamed", "uuid", "guid", "rec", "record", "pk")


def bare_code(values: pl.Series) -> pl.Series:
    """Without punctuation, or the leading zeros that spreadsheets lose."""

    def bare(some: pl.Series) -> pl.Series:
        return words(some.str.strip_suffix(".0")).str.replace_all(" ", "", literal=True)

    values = where(values, values.str.contains("[^a-z0-9]"), bare).str.strip_chars_start("0")
    return blank(values, values.str.contains(r"^(9{5,}|x{3,})$"))


class Code(Listed):
    """An identifier: an account, a tax number, a model number, a web address."""

    role = "own"
    chance = 1e-6
    personal = True
    list_hint = "[;|,]"
    wordy = True

    def recognise(self, column: Column) -> float:
        if column.share(r"^(https?://|www\.)\S+$") > 0.6:
            return 0.8
        if column.named(*_REGISTERS) and column.share(_SPACED_CODE) > 0.7:
            return 0.81
        if column.share(r"\d") < 0.7 or column.share(rf"^\S{{5,}}$|^[\d -]{{9,}}$|{_CODES}") < 0.6:
            return 0
        if column.named(*_CODE_WORDS):
            return 0.7
        ranges = column.share(r"^\d{1,4}[a-z]?-+\d{1,4}[a-z]?$")
        return 0.58 if column.distinct > 0.3 and ranges < 0.5 else 0

    def split(self, values: pl.Series) -> pl.Series:
        return split_where(values, values.str.contains(_CODES), "[;|,]")

    def normalise_items(self, items: pl.Series) -> pl.Series:
        return bare_code(items.str.replace(r"^(https?://)?www\.|^https?://", ""))

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        similarity = spelling(field, left, right)
        similarity *= similarity >= np.float32(CLOSE)
        # One may lack a prefix such as INV, or a tax number's country.
        uneven = np.flatnonzero(field.text.lengths(left) != field.text.lengths(right))
        held = uneven[field.text.overlap(left[uneven], right[uneven]) == 1]
        if len(held):
            one, other = (
                field.values.gather(end[held]).str.replace(r"^[a-z]+0*(\d{5,})$", "$1")
                for end in (left, right)
            )
            similarity[held[(one == other).to_numpy()]] = SAME
        return similarity


class Registered(Code):
    """A code that a registry gives to one thing. The next in its series is another thing."""

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        """A code that lost a character is a slip."""
        uneven = field.text.lengths(left) != field.text.lengths(right)
        return np.where(uneven, super().grade(field, left, right), 0)


class Doi(Registered):
    """A digital object identifier, bare or as a link."""

    def recognise(self, column: Column) -> float:
        return 0.88 * (column.share(rf"^\S*(doi\W*)?{_DOI}") > 0.6)

    def split(self, values: pl.Series) -> pl.Series:
        # Old DOIs have semicolons of their own.
        return values.str.replace_all(rf"[;|,]\s*(\S*{_DOI})", "\n$1").str.split("\n")

    def normalise_items(self, items: pl.Series) -> pl.Series:
        items = where(items, items.str.contains("%", literal=True), _unquoted)
        return bare_code(items.str.extract(rf"({_DOI}[^\s?#]*)").fill_null(items))


def _unquoted(links: pl.Series) -> pl.Series:
    return pl.Series([unquote(link) for link in links], dtype=pl.String)


class Barcode(Registered):
    """An ISBN of either length, an EAN or a UPC."""

    list_hint = "[;|, ]"

    def recognise(self, column: Column) -> float:
        if column.share(_BARCODE) < 0.6:
            return 0
        if column.named(*_BARCODE_WORDS):
            return 0.88
        if column.share(r"^(97[89]-?)[\d-]{10,14}$|^[\d-]{9,12}x$|^\d{12,13}$") < 0.1:
            return 0
        from stdnum import ean, isbn

        some = column.sample.unique().sort().head(_CHECKED).to_list()
        valid = sum(isbn.is_valid(code) or ean.is_valid(code) for code in some)
        return 0.88 * (valid >= max(0.8 * len(some), _FEWEST_VALID))

    def split(self, values: pl.Series) -> pl.Series:
        values = values.str.replace_all(r"(\d{9}[\dx]) +(\d)", "$1;$2")
        return split_where(values, ~values.str.contains(ROUNDED), "[;|,]")

    def normalise_items(self, items: pl.Series) -> pl.Series:
        items = items.str.replace(r"isbn[ -]?1[03]\b", "")
        items = blank(items, items.str.contains(ROUNDED) | ~items.str.contains(r"\d"))
        codes = bare_code(items.str.extract(f"({_BARCODE})").fill_null(items))
        # A spreadsheet drops the zeros that start an English book's number.
        return where(codes, codes.str.contains("^[0-9]{6,9}[0-9x]$"), _as_isbn_13)


def _as_isbn_13(codes: pl.Series) -> pl.Series:
    from stdnum import isbn

    def longer(code: str) -> str:
        return isbn.to_isbn13(code.zfill(10)) if isbn.is_valid(code.zfill(10)) else code

    return pl.Series([longer(code) for code in codes], dtype=pl.String)


class Bookkeeping(Spelled):
    """About the row and not the thing: a row number, a time stamp, a source file."""

    role = "none"

    def recognise(self, column: Column) -> float:
        stamp = column.named(*_STAMP_WORDS) and column.share(r"\d") > 0.8
        unique = column.distinct == 1 and column.share(r"^\S*\d\S*$") == 1
        counter = unique and (column.named(*_ROW_WORDS) or not column.words)
        counter = counter and column.share(r"^\D*\d+$|^[\da-f-]{32,}$") == 1
        files = column.share(r"\.(csv|tsv|xlsx?|json|parquet)$") > 0.9
        origin = files or column.words in ({"source"}, {"source", "system"})
        return float(stamp or counter or origin or column.counts_rows)
