"""Papers from a table of references, with what each database says of each author."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from onefold.files.formats import flat
from onefold.files.references.fields import SEPARATOR, standardised


def exported_papers(frame: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """With the keys that `paper_from` reads. A database's own author ids are not read."""
    standard = standardised(flat(frame).cast(pl.String))
    for given, row in zip(frame.iter_rows(named=True), standard.iter_rows(named=True), strict=True):
        yield given | row | {"author_full_names": _authors(row)}


def _authors(row: Mapping[str, Any]) -> list[Any]:
    if details := row.get("author_details"):
        return list(json.loads(details))
    names = row["authors"].split(SEPARATOR) if row.get("authors") else []
    # OpenAlex and Scopus list a value for each author in turn.
    orcids = _in_turn(row.get("authorships.author.orcid"), "|", names)
    places = _in_turn(row.get("Authors with affiliations"), SEPARATOR, names)
    places = {
        name: re.sub(r"^.*?\.,\s*|^.*\.$", "", text, count=1) for name, text in places.items()
    }
    # Web of Science writes "Lee, Ann/0000-...", and "[Lee, Ann; Quist, Bo] Address".
    for name, orcid in re.findall(r"([^;/]+)/([\dX-]{19})", row.get("wos_OI") or ""):
        orcids[name.strip().casefold()] = orcid
    for listed, place in re.findall(r"\[([^][]+)\] ([^[]+)", row.get("affiliations") or ""):
        places = dict.fromkeys(listed.casefold().split(SEPARATOR), place.strip("; ")) | places
    return [
        {"name": name, "orcid": orcids.get(name.casefold()), "org": places.get(name.casefold())}
        for name in names
    ]


def _in_turn(text: str | None, separator: str, names: list[str]) -> dict[str, str]:
    """Nothing, unless there is one value for each name, and each name is one author's."""
    values, keys = text.split(separator) if text else [], [name.casefold() for name in names]
    return dict(zip(keys, values, strict=True)) if len(values) == len({*keys}) == len(keys) else {}
