"""Phones and email addresses."""

from functools import cache

import numpy as np
import polars as pl

from onefold.plugin.fields import Column, Field
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.text import blank, where
from onefold_auto.types import CLOSE, SAME, VARIANT
from onefold_auto.types.codes import ROUNDED
from onefold_auto.types.lists import Listed
from onefold_auto.types.spelling import spelling

_PHONE_WORDS = (
    *("phone", "phones", "tel", "telephone", "mobile", "cell", "fax", "telefon", "telefono"),
    *("telefone", "телефон", "电话", "手机"),
)
_PHONE = r"[+(]*(\d[ ()./-]{0,3}){7,15}(\D+\d{1,5})?"
_FILLERS = [str(digit) * 7 for digit in range(10)]
_COUNTED = ["123456789", "234567890", "1234567890"]
# A comma or a slash parts two numbers only if each is long enough to be one.
_TWO_PHONES = r"((?:\d[^\d;]{0,2}){7})(?:[,/]| or )([^\d;]{0,12}(?:\d[^\d;]{0,2}){7})"
# Dialled from abroad, or too long to be anything else.
_INTERNATIONAL = r"^(?:\+0*|00(?:11)?)([1-9][0-9]{6,})$|^011([1-9][0-9]{9,})$|^([1-9][0-9]{11,13})$"

_NO_EMAIL = r"^(no|none|no[._-]?e?mail|no[._-]?reply|unknown|test|n/?a|null|x+)@"
_MAILBOX = r"\w[^\s,;|<>()\[\]\":]*@[^\s,;|/<>()\[\]\"]*[^\s,;|/<>()\[\]\".']"
# Domains that deliver to the mailbox of that name at another.
_SAME_PROVIDER = {
    **{"googlemail.com": "gmail.com", "me.com": "icloud.com", "mac.com": "icloud.com"},
    **dict.fromkeys(["protonmail.com", "protonmail.ch", "pm.me"], "proton.me"),
    **dict.fromkeys(["ya.ru", "yandex.com", "yandex.by", "yandex.kz"], "yandex.ru"),
}
# The marks that a provider ignores in a mailbox's name.
_IGNORED_MARKS = {"gmail.com": r"\.", "proton.me": "[._-]"}
# Outside webmail, one person seldom has more spellings of a mailbox than this.
_MOST_TAGS = 4
_WEBMAIL = r"@(g(oogle)?mail|outlook|hotmail|live|icloud|me|proton(mail)?|yandex|fastmail)\."


class Phone(Listed):
    """A phone number, with or without punctuation and country code."""

    role = "home"
    chance = 1e-7
    personal = True
    least_resemblance = 0.55
    list_hint = "[;|,/\nr]"

    def recognise(self, column: Column) -> float:
        if column.share(rf"^{_PHONE}(\s*[;|,/\n]\s*{_PHONE})*$") < 0.6:
            return 0.9 * (column.named(*_PHONE_WORDS) and column.share(r"(\d\D{0,2}){9}") > 0.4)
        if column.named(*_PHONE_WORDS):
            return 0.9
        shaped = r"^\+|^\(?\d{3}\D{1,2}\d{3}\D\d{4}|^0\d{1,4} \d{3}|^1[3-9]\d{9}$"
        return 0.8 if column.share(shaped) > 0.5 else 0

    def split(self, values: pl.Series) -> pl.Series:
        values = values.str.replace_all("[|\n]", ";")
        # Matches cannot overlap, so the first pass finds only every other separator.
        for _ in range(2):
            values = values.str.replace_all(_TWO_PHONES, "$1;$2")
        return values.str.split(";")

    def normalise_items(self, items: pl.Series) -> pl.Series:
        """The national number, without its trunk prefix."""
        digits = items.str.replace_all("-", "", literal=True)
        prefixed = digits.str.contains("[^0-9]|^0") | (digits.str.len_bytes() > 10)
        digits = where(digits, prefixed, lambda some: _national(_dialled(some)))
        filler = digits.str.contains_any(_FILLERS) | digits.is_in(_COUNTED)
        return blank(digits, (digits.str.len_bytes() < 5) | filler)

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        similarity = spelling(field, left, right)
        # One may lack the area code, or have a country code with nothing to mark it.
        uneven = np.flatnonzero(field.text.lengths(left) != field.text.lengths(right))
        held = field.text.overlap(left[uneven], right[uneven]) >= 0.85
        similarity[uneven[held]] = SAME
        return similarity * (similarity >= CLOSE)


def _dialled(values: pl.Series) -> pl.Series:
    """Digits and a plus sign, without an extension."""
    values = where(values, values.str.contains(r"[x#e]|\.0$"), _without_extension)
    return values.str.replace_all("[^0-9+]", "")


def _without_extension(values: pl.Series) -> pl.Series:
    values = blank(values, values.str.contains(ROUNDED))
    return values.str.replace(r"(\d)(\.0$|\W*(x|ext|#).*$)", "$1")


@cache
def _country_codes() -> str:
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    return "|".join(map(str, COUNTRY_CODE_TO_REGION_CODE))


def _national(numbers: pl.Series) -> pl.Series:
    """Country codes are dropped, except where they are all that tells two numbers apart."""
    bare = numbers.str.strip_prefix("+")
    american = bare.str.starts_with("1") & (bare.str.len_bytes() == 11)
    if (american | numbers.str.contains("^[1-9][0-9]{0,9}$")).all():
        return bare.str.slice(1).zip_with(american, bare)
    number, code, rest = pl.col("number"), pl.col("code"), pl.col("rest")
    whole = number.str.extract_groups(_INTERNATIONAL).struct.field("1", "2", "3")
    code_of = pl.coalesce(whole).str.extract(f"^({_country_codes()})")
    cut = pl.coalesce(whole).str.slice(code_of.str.len_bytes())
    frame = numbers.to_frame("number").select(code=code_of, rest=cut.fill_null(number))
    # A 1 before ten digits is America's prefix, or starts every mobile number as it does in China.
    frame = frame.with_columns(
        rest.str.replace_all("+", "", literal=True)
        .str.strip_chars_start("0")
        .str.replace("^1([0-9]{10})$", "$1")
    )
    contested = code.is_not_null() & (code.drop_nulls().n_unique().over("rest") > 1)
    return frame.select(pl.when(contested).then(code + rest).otherwise(rest)).to_series()


class Email(Listed):
    """An email address, in any spelling that its provider delivers to one mailbox."""

    role = "own"
    chance = 1e-7
    personal = True
    least_resemblance = 0.7
    list_hint = r"[;|,<:/ \n]"

    def recognise(self, column: Column) -> float:
        listed = rf"^\W*({_MAILBOX}\W*)+$|<{_MAILBOX}>"
        return 0.95 if column.share(rf"^\S+@\S+$|{listed}") > 0.5 else 0

    def split(self, values: pl.Series) -> pl.Series:
        # A cell with no whole address, or a stray mark in its only one, is a mistyped address.
        listed = values.str.contains(r"(?s)@.*@|<|^mailto:|@\S+\.\S+\s|[;,|]$")
        found = values.str.replace_all(r"(\.[a-z]+)/", "$1 ").str.extract_all(_MAILBOX)
        lists = pl.when(listed).then(found).otherwise(pl.concat_list(pl.lit(values)))
        return pl.select(lists).to_series()

    def normalise_items(self, items: pl.Series) -> pl.Series:
        providers = [f"@{domain}" for domain in (*_SAME_PROVIDER, *_IGNORED_MARKS)]
        items = where(items, items.str.contains_any(["+", ";", *providers]), _delivered)
        return blank(items, items.str.contains(_NO_EMAIL))

    def grade(self, field: Field, left: Ints, right: Ints) -> Floats:
        # A long domain in common says little, so edits count here whatever the length.
        grades = np.array([0.95, VARIANT, 0.8, 0], np.float32)
        similarity = grades[np.minimum(field.text.edits(left, right), len(grades) - 1)]
        # Numbers are how namesakes tell their mailboxes apart.
        near = np.flatnonzero(similarity)
        similarity[near[field.text.numbers_clash(left[near], right[near])]] = 0
        return similarity


def _untagged(addresses: pl.Series) -> pl.Series:
    """An organisation's mailbox with many tags routes to many parties, so it keeps them."""
    address = pl.first()
    mailbox = address.str.replace(r"\+[^@]*@", "@")
    routes = (address.n_unique().over(mailbox) > _MOST_TAGS) & ~mailbox.str.contains(_WEBMAIL)
    return addresses.to_frame().select(pl.when(routes).then(address).otherwise(mailbox)).to_series()


def _delivered(addresses: pl.Series) -> pl.Series:
    addresses = _untagged(addresses.str.replace_all(";", "", literal=True))
    name, domain = addresses.str.splitn("@", 2).struct.unnest()
    domain = domain.replace(_SAME_PROVIDER)
    for provider, marks in _IGNORED_MARKS.items():
        name = name.str.replace_all(marks, "").zip_with(domain == provider, name)
    return (name + "@" + domain).fill_null(addresses)
