"""CSL JSON, and Crossref's JSON, which is much the same."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from onefold.errors import InputError
from onefold.files.content import Content
from onefold.files.json_values import json_values
from onefold.files.objects import as_text
from onefold.files.references.fields import SEPARATOR

_NAME_PARTS = ("non-dropping-particle", "family"), ("given", "dropping-particle"), ("suffix",)


def peek_at_json(content: Content) -> tuple[bool, Iterator[Any]]:
    """Whether a file holds references, and its top-level values."""
    values = json_values(content)
    first = list(islice(values, 1))
    return any(_is_item(item) for v in first for item in _items_in(v)[:10]), chain(first, values)


def _items_in(value: Any) -> list[Any]:
    """What a top-level value lists, under any of Crossref's wrappers."""
    if isinstance(value, dict) and "message-type" in value:
        value = value.get("message")
    if isinstance(value, dict) and "type" not in value:
        value = value.get("items", value)
    return value if isinstance(value, list) else [value]


def _is_item(value: Any) -> bool:
    match value:
        case {"issued": {"date-parts": _} | {"raw": _}} | {"author": [{"family": _}, *_]}:
            return True
    return isinstance(value, dict) and {"type", "container-title"} <= value.keys()


def read_csl(values: Iterable[Any], name: str) -> Iterator[tuple[dict[str, str], str | None]]:
    for number, item in enumerate(chain.from_iterable(map(_items_in, values)), 1):
        if not isinstance(item, dict):
            raise InputError(f"{name}: record {number} is not an object with named values")
        custom = item.get("custom") if isinstance(item.get("custom"), dict) else {}
        fields = {key: value for key, value in item.items() if value is not custom}
        texts = {key: _text(value) for key, value in ((custom or {}) | fields).items()}
        # Crossref lists titles, which CSL does not allow.
        if isinstance(item.get("title"), list) or "indexed" in item:
            yield _from_crossref(item, texts), None
        else:
            yield texts, json.dumps(item, ensure_ascii=False)


def csl_value(key: str, text: str) -> Any:
    if key in ("author", "editor"):
        return [_person(name) for name in text.split(SEPARATOR)]
    return {"date-parts": [[*map(int, text.split("-"))]]} if key == "issued" else text


def _person(name: str) -> dict[str, str]:
    family, comma, given = name.partition(", ")
    return {"family": family, "given": given} if comma else {"literal": name}


def _from_crossref(item: dict[str, Any], texts: dict[str, str]) -> dict[str, str]:
    title = ": ".join(filter(None, (texts.pop("title", ""), texts.pop("subtitle", ""))))
    cited = [c.get("DOI") or c.get("unstructured") for c in item.get("reference") or ()]
    return texts | {
        "title": re.sub(r"</?(i|b|em|sub|sup|scp)>", "", title),
        "references": SEPARATOR.join(filter(None, cited)),
        "author_details": _text_of_details(item.get("author") or ()),
    }


def _text_of_details(authors: Iterable[dict[str, Any]]) -> str:
    details = [
        {"name": _text(a), "org": _text(a.get("affiliation")), "orcid": a.get("ORCID")}
        for a in authors
    ]
    return json.dumps(details, ensure_ascii=False) if details else ""


def _text(value: Any) -> str:
    match value:
        case {"date-parts": [[*parts]]}:
            return "-".join(
                str(part).removesuffix(".0").zfill(2) for part in parts if part is not None
            )
        case {"family": _}:
            parts = [" ".join(filter(None, map(value.get, keys))) for keys in _NAME_PARTS]
            return ", ".join(filter(None, parts))
        case {"literal": str(text)} | {"raw": str(text)} | {"name": str(text), "sequence": _}:
            return text
        case {"name": str(text)} if len(value) == 1:
            return text
        case list():
            return SEPARATOR.join(map(_text, value))
    return (as_text(value) or "").strip()
