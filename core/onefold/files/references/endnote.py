"""EndNote XML."""

import io
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from onefold.files.content import Content
from onefold.files.references.fields import SEPARATOR

# These take the name of the list that holds them, such as authors or secondary-authors.
_ITEMS = ("author", "keyword", "url")
# Where the library was kept, which says nothing of the work.
_OF_THE_LIBRARY = ("database", "source-app", "foreign-keys")


def read_endnote(content: Content) -> Iterator[tuple[dict[str, str], None]]:
    # An editor that saves the file in another encoding leaves its declaration as it was.
    xml = io.BytesIO(content.text().lstrip().encode())
    for _, record in etree.iterparse(xml, tag="record", encoding="utf-8", resolve_entities=False):
        fields: dict[str, list[str]] = {}
        for name, text in _fields(record):
            lines = filter(None, map(str.strip, re.split(r"[\r\n]", text)))
            gap = SEPARATOR if name in ("isbn", "auth-address") else " "
            fields.setdefault(name, []).append(gap.join(lines))
        record.clear()
        texts = {name: SEPARATOR.join(filter(None, values)) for name, values in fields.items()}
        # EndNote has one field for both.
        if re.match(r"\d{4}-?\d{3}[\dX]\b(?!-)", texts.get("isbn", "")):
            texts["issn"] = texts.pop("isbn")
        yield texts, None


def _fields(parent: Any) -> Iterator[tuple[str, str]]:
    for element in parent.iterchildren("*"):
        if element.tag in _OF_THE_LIBRARY:
            continue
        if element.tag == "ref-type":
            yield element.tag, element.get("name") or ""
        elif len(element) and element[0].tag != "style" and not (element.text or "").strip():
            yield from _fields(element)
        else:
            yield parent.tag if element.tag in _ITEMS else element.tag, "".join(element.itertext())
