"""Finds the papers in a file or a frame, in whichever layout it has."""

import re
from collections.abc import Iterator
from typing import Any

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.content import Content, read_content
from onefold.files.failures import reported
from onefold.files.limits import NESTING, too_deep
from onefold.files.location import Location
from onefold.files.read import read_with_metadata
from onefold.files.references.csl import peek_at_json
from onefold_authors.papers.exports import exported_papers
from onefold_authors.papers.openalex import is_work, plain_work
from onefold_authors.papers.paper import Paper, is_paper, paper_from

_JSON = (".json", ".jsonl", ".ndjson")
# What stands above the papers in an API's answer, and so is not an author's name.
_WRAPPERS = ("results", "papers", "publications", "works", "data", "items", "records")


def read_papers(source: Any, name: str, id_key: str | None = None) -> list[Paper]:
    """`source` is a path or URL, a frame, or the papers as Python lists and dicts."""
    papers: list[Paper] = []
    with reported(InputError, f"cannot read {name}"):
        for number, given in enumerate(_objects(source, name), 1):
            limits.check_rows(number, name)
            with reported(InputError, f"{name}, paper {number}"):
                papers.append(paper_from(plain_work(given) if is_work(given) else given, id_key))
    if not papers:
        raise InputError(f"{name} holds no papers: each needs a title or authors")
    return papers


def _objects(source: Any, name: str) -> Iterator[dict[str, Any]]:
    if isinstance(source, list | dict):
        return _unnested(source, name)
    if isinstance(source, str):
        location = Location.parse(source)
        if location.kind in ("file", "stream", "s3") and location.part is None:
            source = read_content(source)
    if isinstance(source, Content) and _is_json(source):
        are_references, values = peek_at_json(source)
        if not are_references:
            return (given for value in values for given in _unnested(value, name))
    frame, metadata = read_with_metadata(source, name, True, [])
    references = metadata.details or metadata.in_originals
    return exported_papers(frame) if references else frame.iter_rows(named=True)


def _is_json(content: Content) -> bool:
    """By the extension or, where that says nothing, by the first character."""
    if content.suffix in ("", ".txt"):
        return re.match(rb"[\s\x00\xef\xbb\xbf\xfe\xff]*[\[{]", content.data) is not None
    return content.suffix in _JSON


def _unnested(
    value: Any, name: str, author: str | None = None, depth: int = 0
) -> Iterator[dict[str, Any]]:
    """Papers in lists, under their ids (WhoIsWho), or under their ambiguous name (AMiner)."""
    if depth > NESTING:
        raise too_deep(name)
    if is_work(value) or is_paper(value):
        yield {"name": author, **value} if author else value
    elif isinstance(value, list):
        for item in value:
            if not isinstance(item, list | dict):
                raise InputError(
                    f"{name} lists ids or other bare values, not papers;"
                    " give the file that holds the publications"
                )
            yield from _unnested(item, name, author, depth + 1)
    elif isinstance(value, dict):
        yield from _under_keys(value, name, author, depth + 1)
    else:
        raise InputError(f"{name} holds a bare value where a paper should be")


def _under_keys(
    value: dict[str, Any], name: str, author: str | None, depth: int
) -> Iterator[dict[str, Any]]:
    if wrapper := next((key for key in _WRAPPERS if key in value), None):
        yield from _unnested(value[wrapper], name, author, depth)
    elif not all(isinstance(item, list | dict) for item in value.values()):
        yield {"name": author, **value} if author else value
    else:
        for key, item in value.items():
            if is_work(item) or is_paper(item):
                yield from _unnested({"id": key, **item}, name, author)
            else:
                # A level below the name holds person ids: the answer, which is no evidence.
                yield from _unnested(item, name, author or key.replace("_", " "), depth)
