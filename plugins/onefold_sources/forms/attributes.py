"""Reads sources that are given as attribute lists or as crawled pages, in JSON or in rows."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from onefold.errors import InputError
from onefold_sources.forms import limits
from onefold_sources.forms.html import read_page
from onefold_sources.forms.source import Control, Interface, Source, plain

_ATTRIBUTES = ("attributes", "fields", "labels")
_PAGE, _URL = ("html", "raw_html", "body", "content"), ("url", "uri", "link", "address")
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
    if isinstance(value, list) and any(map(_is_source, value)):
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


def holds_sources(columns: Iterable[str]) -> bool:
    return _first(dict.fromkeys(columns, True), *_ATTRIBUTES, *_PAGE) is not None


def _is_source(item: Any) -> bool:
    return _attributes(item) is not None or _first(item, *_PAGE) is not None


def _source(item: Any) -> Source:
    """A list of attributes, or an object with `attributes` or `html`, and perhaps `id`, `url`."""
    name = _text(_first(item, "id")).strip() or None
    url, title = _text(_first(item, *_URL)).strip(), _text(_first(item, "title"))
    if (attributes := _attributes(item)) is None:
        page = next((page for key in _PAGE if (page := _first(item, key))), "" if url else None)
        if not isinstance(page, str | bytes):
            return Source.unreadable("no list of attributes", name)
        if isinstance(page, bytes):
            return read_page(page, url, name, None)
        return read_page(page.encode(errors="replace"), url, name, "utf-8")
    source = Source(name=name, url=url or None, context=[title], interfaces=[Interface()])
    for attribute in attributes:
        if isinstance(attribute, dict):
            _add_attribute(source, attribute)
        else:
            source.labels.append(_text(attribute))
            source.interfaces[0].fields.append(Control("", label=_text(attribute)))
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
    source.interfaces[0].fields.append(control := Control(name, label=label or placeholder))
    if isinstance(options := _first(attribute, *_OPTIONS), list):
        texts = [plain(option) for option in options if isinstance(option, str)]
        source.options.append("\n".join(texts))
        control.type, control.options = "select", [(text, text) for text in texts]


def _first(item: Any, *keys: str) -> Any:
    """The value under one of these keys, in any letter case."""
    if isinstance(item, dict):
        for key, value in item.items():
            if value is not None and str(key).strip().lower() in keys:
                return value
    return None


def _text(value: Any) -> str:
    return plain(str(value)) if isinstance(value, str | int) else ""
