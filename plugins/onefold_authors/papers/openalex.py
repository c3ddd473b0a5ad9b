"""OpenAlex works. Their author ids are OpenAlex's own guesses, and so are not read."""

from collections.abc import Mapping
from typing import Any


def is_work(value: object) -> bool:
    return isinstance(value, dict) and "authorships" in value


def plain_work(work: Mapping[str, Any]) -> dict[str, Any]:
    """The work with the keys that `paper_from` reads."""
    location = work.get("primary_location") or {}
    return {
        **work,
        "title": work.get("title") or work.get("display_name"),
        "authors": [_author(authorship) for authorship in work["authorships"] or ()],
        "venue": location.get("source") or work.get("host_venue"),
        "abstract": work.get("abstract") or _abstract(work.get("abstract_inverted_index") or {}),
    }


def _author(authorship: Mapping[str, Any]) -> dict[str, Any]:
    author = authorship.get("author") or {}
    return {
        "name": authorship.get("raw_author_name") or author.get("display_name"),
        "org": authorship.get("raw_affiliation_strings") or authorship.get("institutions"),
        "orcid": author.get("orcid"),
    }


def _abstract(places: Mapping[str, list[int] | None]) -> str:
    words = sorted((place, word) for word, held in places.items() for place in held or ())
    return " ".join(word for _, word in words)
