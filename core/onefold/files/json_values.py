"""Parses JSON and JSON Lines, and loses nothing that they hold."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.columns import distinct
from onefold.files.content import Content

_NEXT = re.compile(r"\S")


def json_values(content: Content) -> Iterator[Any]:
    """Each top-level value: one for JSON, and one a line for JSON Lines."""
    text, end = content.text(), 0
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number, strict=False)
    while start := _NEXT.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except RecursionError as error:
            raise limits.too_deep(content.name) from error
        except (ValueError, ArithmeticError) as error:
            place = getattr(error, "pos", start.start())
            line = max(text.count(mark, 0, place) for mark in "\r\n") + 1
            reason = getattr(error, "msg", "a number is too long").removesuffix(" at")
            raise InputError(f"{content.name}, line {line} is not valid JSON: {reason}") from error
        yield value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key is renamed, as a repeated column is."""
    if len(found := dict(pairs)) == len(pairs):
        return found
    return dict(zip(distinct(key for key, _ in pairs), (value for _, value in pairs), strict=True))


def _number(digits: str) -> float | str:
    """Digits that a float would change stay text."""
    number = float(digits)
    short = len(digits) < 16 and "e" not in digits.lower()
    return number if short or Decimal(repr(number)) == Decimal(digits) else digits
