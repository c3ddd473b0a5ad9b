"""Writes a table of references as RIS, BibTeX or CSL JSON.

A record that was read from the same format is written as it came. In any other, a field that the
format has no name for keeps its own: in a note, as an extra field, or under `custom`.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

import polars as pl

from onefold.errors import OutputError
from onefold.files.columns import distinct, plain
from onefold.files.metadata import Metadata
from onefold.files.references.csl import csl_value
from onefold.files.references.fields import FIELDS, SEPARATOR, TYPE_NAMED, standardised, type_of
from onefold.files.references.tagged import ris_record

Fields = dict[str, str]

_ONE_A_LINE = ("authors", "editors", "keywords")


def write_references(frame: pl.DataFrame, kind: str, file: IO[bytes], metadata: Metadata) -> None:
    """`frame` is text, and `kind` is "ris", "bibtex" or "csl"."""
    start, write = _WRITERS[kind]
    originals = metadata.originals
    originals = pl.Series(dtype=pl.String).clear(len(frame)) if originals is None else originals
    own = originals.str.contains(start).fill_null(False)
    results = [c for c in frame.columns if c not in (metadata.in_originals or frame.columns)]
    others = standardised(frame.filter(~own).drop(results))
    if not own.any() and len(frame) and "title" not in others:
        raise OutputError("only a table of references, with a title, can be written as references")
    added, converted = _filled(frame.select(results)), _filled(others)
    records = [
        (original, next(added, {})) if is_own else (None, next(converted, {}) | next(added, {}))
        for original, is_own in zip(originals, own, strict=True)
    ]
    for text in write(records):
        file.write(text.encode())


def _filled(frame: pl.DataFrame) -> Iterator[Fields]:
    return (
        {name: text for name, text in row.items() if text} for row in frame.iter_rows(named=True)
    )


def _typed(fields: Fields, format_name: str) -> str:
    """The format's name for the type. The record keeps its own, unless that says no more."""
    kind = type_of(fields.get("type"))
    if plain(given := fields.pop("type", "article")) not in TYPE_NAMED:
        fields["genre"] = given
    return str(getattr(kind, format_name))


def _ris(records: list[tuple[str | None, Fields]]) -> Iterator[str]:
    for original, fields in records:
        head = original or f"TY  - {_typed(fields, 'ris')}"
        lines = ris_record(pair for name, text in fields.items() for pair in _tags(name, text))
        yield "\n".join(filter(None, (head, lines, "ER  - \n\n")))


def _tags(name: str, text: str) -> list[tuple[str, str]]:
    if name == "pages" and (ends := re.fullmatch(r"(\w+)[-–](\w+)", text)):
        return [("SP", ends[1]), ("EP", ends[2])]
    if name in FIELDS and (tag := FIELDS[name].ris):
        return [(tag, v) for v in (text.split(SEPARATOR) if name in _ONE_A_LINE else [text])]
    tagged = re.fullmatch(r"ris_(?!TY|ER)([A-Z][A-Z0-9])", name)
    return [(tagged[1], text) if tagged else ("N1", f"{name}: {text}")]


def _bibtex(records: list[tuple[str | None, Fields]]) -> Iterator[str]:
    from onefold.files.references.bibtex import as_latex, bibtex_entry

    heads = [re.match(r"@(.*?)\{(.*),", original or "") for original, _ in records]
    keys = distinct(
        re.sub(r"""[\s,{}()"#%\\=@]""", "", head[2] if head else fields.get("id", "")) or "ref"
        for head, (_, fields) in zip(heads, records, strict=True)
    )
    for key, head, (original, fields) in zip(keys, heads, records, strict=True):
        kind = head[1] if head else _typed(fields, "bibtex")
        fields.pop("id", None)
        kept = original[head.end() :] if original and head else ""
        taken = re.findall(r"\n  (\S+) = ", kept) if fields else []
        names = distinct([*taken, *(_bibtex_name(name, kind) for name in fields)])[len(taken) :]
        latex = {name: as_latex(name, v) for name, v in zip(names, fields.values(), strict=True)}
        yield f"{bibtex_entry(kind, key, latex)}{kept}\n}}\n\n"


def _bibtex_name(name: str, kind: str) -> str:
    if name == "journal" and kind in ("inproceedings", "incollection"):
        return "booktitle"
    own = re.sub(r"\W+", "_", name.lower()).strip("_")
    return (name in FIELDS and FIELDS[name].bibtex) or own


def _csl(records: list[tuple[str | None, Fields]]) -> Iterator[str]:
    items = [json.loads(original) if original else _item(fields) for original, fields in records]
    keys = distinct(str(item.get("id", "ref")) for item in items)
    yield "["
    for place, (item, key, (_, rest)) in enumerate(zip(items, keys, records, strict=True)):
        item |= {} if str(item.get("id")) == key else {"id": key}
        item |= {"custom": (item.get("custom") or {}) | rest} if rest else {}
        yield ",\n"[not place :] + json.dumps(item, ensure_ascii=False)
    yield "\n]\n"


def _item(fields: Fields) -> dict[str, Any]:
    """Takes out of `fields` those that CSL has a name for."""
    item: dict[str, Any] = {"type": _typed(fields, "csl")}
    if re.fullmatch(r"\d{4}", fields.get("year", "")):
        year = fields.pop("year")
        exact = re.fullmatch(rf"{year}(-\d\d){{,2}}", fields.get("date", ""))
        item["issued"] = csl_value("issued", fields.pop("date") if exact else year)
    for name in [name for name in fields if name in FIELDS and name != "date"]:
        if key := FIELDS[name].csl:
            item[key] = csl_value(key, fields.pop(name))
    return item


# How an original starts, and the writer.
_WRITERS: dict[str, tuple[str, Callable[[list[tuple[str | None, Fields]]], Iterator[str]]]] = {
    "ris": ("^[A-Z]", _ris),
    "bibtex": ("^@", _bibtex),
    "csl": (r"^\{", _csl),
}
