"""Reads sources that are given as lists of attributes: JSON Lines, JSON or a data frame's rows."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from onefold.errors import InputError
from onefold.forms import limits
from onefold.forms.source import Source, plain

_ATTRIBUTES = ("attributes", "fields", "labels")
_OPTIONS = ("options", "values")
_REMARKS = ("#", "//", "```")


def read_json(text: str, stem: str, lines: bool) -> Iterable[Source]:
    """A source a line, an array of sources, or one source. `lines` is what the extension says."""
    try:
        value = _parsed(text)
    except InputError as error:
        if lines or "Extra data" in str(error):
            return _read_lines(text, stem)
        raise
    if isinstance(value, list) and any(_attributes(item) is not None for item in value):
        return read_items(value, stem)
    limits.check_size(len(text))
    return read_items([value], stem) if lines else [_source(value)]


def read_items(items: Iterable[Any], stem: str) -> Iterator[Source]:
    for number, item in enumerate(items, 1):
        yield _source(item).numbered(stem, number)


def _read_lines(text: str, stem: str) -> Iterator[Source]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if (line := line.strip().removesuffix(",")) and not line.startswith(_REMARKS):
            try:
                limits.check_size(len(line))
                source = _source(_parsed(line))
            except InputError as error:
                source = Source.unreadable(f"line {number} is {error}")
            yield source.numbered(stem, number)


def _parsed(text: str) -> Any:
    try:
        value = json.loads(text)
    except RecursionError as error:
        raise limits.too_deep() from error
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        raise InputError(f"not JSON: {error.msg} ({line}column {error.colno})") from error
    except ValueError as error:
        raise InputError("not JSON: a number is too long") from error
    if text.count("[") + text.count("{") > limits.NESTING:
        _check_depth(value)
    return value


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        inner = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    if level:
        raise limits.too_deep()


def _source(item: Any) -> Source:
    """A list of attributes, or an object with `attributes` and perhaps an `id` and a `title`."""
    name = _text(_first(item, "id")).strip() or None
    if (attributes := _attributes(item)) is None:
        return Source.unreadable("no list of attributes", name)
    source = Source(name=name, context=[_text(_first(item, "title"))])
    for attribute in attributes:
        if isinstance(attribute, dict):
            _add_attribute(source, attribute)
        else:
            source.labels.append(_text(attribute))
    return source


def _attributes(item: Any) -> list[Any] | None:
    attributes = _first(item, *_ATTRIBUTES) if isinstance(item, dict) else item
    if isinstance(item, dict) and isinstance(attributes, dict):
        return [{"label": label, "options": options} for label, options in attributes.items()]
    return list(attributes) if isinstance(attributes, list | tuple) else None


def _add_attribute(source: Source, attribute: dict[str, Any]) -> None:
    label, name = _text(_first(attribute, "label")), _text(_first(attribute, "name"))
    source.labels.append(label or name)
    if label:
        source.controls.append(name)
    if placeholder := _text(_first(attribute, "placeholder")):
        source.labels.append(placeholder)
    if isinstance(options := _first(attribute, *_OPTIONS), list):
        source.options.append(plain("\n".join([o for o in options if isinstance(o, str)])))


def _first(item: Any, *keys: str) -> Any:
    """The value under one of these keys, in any letter case."""
    if isinstance(item, dict):
        for key, value in item.items():
            if value is not None and str(key).strip().lower() in keys:
                return value
    return None


def _text(value: Any) -> str:
    return plain(str(value)) if isinstance(value, str | int) else ""
