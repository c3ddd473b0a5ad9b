"""A paper, and how one is made from a JSON object or a table's row, whatever its keys."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from onefold_authors.papers.bylines import split_byline

# The headers that AMiner, BibTeX, Scopus, Web of Science, PubMed and Zotero use, best first.
_KEYS = {
    "id": ("id", "paperid"),
    "name": ("name", "authorname", "ambiguousname"),
    "position": ("authorindex",),
    "authors": ("authorfullnames", "authors", "author", "authorlist", "coauthors", "作者"),
    "title": ("title", "papertitle", "articletitle", "documenttitle", "标题", "题名"),
    "venue": (
        *("venue", "journal", "jconf", "journaltitle", "booktitle", "conference", "sourcetitle"),
        *("publicationtitle", "journalbook", "期刊", "来源"),
    ),
    "year": ("year", "publicationyear", "date", "年份"),
    "keywords": ("keywords", "keyword", "authorkeywords", "关键词"),
    "abstract": ("abstract", "abstractnote", "摘要"),
    "organisation": (
        *("org", "organisation", "organization", "affiliation", "affiliations", "institution"),
        *("orgs", "单位", "机构"),
    ),
    "orcid": ("orcid", "orcidid"),
    "email": ("email", "emailaddress", "emailaddresses", "邮箱"),
    "doi": ("doi",),
    "references": ("references", "referencedworks", "citedreferences", "reference", "参考文献"),
}
# Where an object, such as a venue or a reference, keeps its text.
_TEXT_KEYS = ("display_name", "name", "raw", "DOI", "doi", "id", "title", "unstructured")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_ORCID = re.compile(r"(\d{4})[- ]?(\d{4})[- ]?(\d{4})[- ]?(\d{3}[\dX])")
_YEAR = re.compile(r"\b(1[5-9]|20)\d\d\b")


class Author(NamedTuple):
    name: str
    organisation: str | None = None
    orcid: str | None = None
    email: str | None = None


class Paper(NamedTuple):
    """`position` points at the author to resolve. Failing that, `marked` names that author.

    With neither, every author is resolved.
    """

    id: str | None
    authors: list[Author]
    marked: Author
    position: int | None
    title: str | None
    venue: str | None
    year: str | None
    keywords: str | None
    abstract: str | None
    doi: str | None = None
    references: str | None = None


def paper_from(given: Mapping[str, Any], id_key: str | None = None) -> Paper:
    """Raises a ValueError that says what is wrong with the paper."""
    found = _known(given)
    authors = _authors(found.get("authors"))
    if id_key is not None and id_key not in given:
        raise ValueError(f"it has no {id_key!r}")
    year = _YEAR.search(_text(found.get("year")) or "")
    return Paper(
        _text(given[id_key] if id_key else found.get("id")),
        authors,
        _author(found),
        _position(_text(found.get("position")), len(authors)),
        _text(found.get("title")),
        _text(found.get("venue")),
        year[0] if year else None,
        _text(found.get("keywords")),
        _text(found.get("abstract")),
        _text(found.get("doi")),
        _text(found.get("references")),
    )


def is_paper(value: object) -> bool:
    return isinstance(value, dict) and not {"title", "authors"}.isdisjoint(_known(value))


def _known(given: Mapping[str, Any]) -> dict[str, Any]:
    """The filled values, under our names for them."""
    return {
        ours: given[theirs]
        for ours, theirs in _renaming(tuple(given))
        if given[theirs] not in (None, "", [])
    }


@lru_cache(maxsize=256)
def _renaming(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """Our name and theirs, the best of theirs last."""
    plain = {re.sub(r"[\W_]+", "", str(key).casefold()): key for key in keys}
    return [
        (ours, plain[key]) for ours, all_ in _KEYS.items() for key in all_[::-1] if key in plain
    ]


def _text(value: Any) -> str | None:
    match value:
        case list():
            return "; ".join(filter(None, map(_text, value))) or None
        case dict():
            return _text(next(filter(None, map(value.get, _TEXT_KEYS)), None))
        case float():
            return None if value != value else str(value).removesuffix(".0")
    text = "" if value is None else str(value).strip()
    # JSON may hold half of a surrogate pair, which no later step could store.
    return text.encode(errors="replace").decode() or None


def _authors(value: Any) -> list[Author]:
    if isinstance(value, str):
        value = split_byline(value)
    listed = value if isinstance(value, list) else [value] * (value is not None)
    return [_author(_known(a) if isinstance(a, dict) else {"name": a}) for a in listed]


def _author(found: Mapping[str, Any]) -> Author:
    orcid = _ORCID.search((_text(found.get("orcid")) or "").upper())
    organisation = _text(found.get("organisation"))
    # PubMed writes the address at the end of the affiliation.
    written = _text(found.get("email")) or organisation or ""
    email = _EMAIL.search(written) if "@" in written else None
    return Author(
        _text(found.get("name")) or "",
        organisation,
        "-".join(orcid.groups()) if orcid and orcid[0].strip("0- ") else None,
        email[0].lower() if email else None,
    )


def _position(text: str | None, authors: int) -> int | None:
    if text is None:
        return None
    if not re.fullmatch(r"\d{1,9}([.,]0+)?", text):
        raise ValueError(f"author_index is {text[:40]!r}, not a number from 0")
    position = int(re.split("[.,]", text)[0])
    if position >= authors:
        raise ValueError(f"author_index is {position}, but it counts {authors} authors from 0")
    return position
