"""Papers as two tables: every person named on a paper, and those among them to resolve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from onefold.errors import InputError
from onefold_authors.papers.names import Name, is_collective, parse_names
from onefold_authors.papers.paper import Author, Paper
from onefold_authors.papers.variants import compatible

_TEXTS = ("title", "venue", "year", "keywords", "abstract", "id", "doi", "references")
_AUTHOR = {"paper": pl.Int32, "author_index": pl.Int32, "variant": pl.Int32}
_OWN = dict.fromkeys(("id", *Author._fields), pl.String)


@dataclass(frozen=True)
class Mentions:
    """`variant` indexes the sorted `names`, and `paper` the rows of `texts`."""

    names: list[Name]
    texts: pl.DataFrame
    everyone: pl.DataFrame
    wanted: pl.DataFrame


def mentions_in(papers: Sequence[Paper], source: str) -> Mentions:
    parsed = parse_names(a.name for paper in papers for a in (*paper.authors, paper.marked))
    names = sorted(set(filter(None, parsed.values())))
    variants = {name: number for number, name in enumerate(names)}
    collectives = set(filter(is_collective, parsed))
    everyone, wanted = [], []
    for number, paper in enumerate(papers):
        marked = _marked(paper, parsed)
        if marked and marked[2] is None:
            raise InputError(f"{source}, paper {number + 1}: the author to resolve has no name")
        listed = {i: (author, parsed[author.name]) for i, author in enumerate(paper.authors)}
        listed |= {marked[0]: marked[1:]} if marked else {}
        for position, (author, name) in listed.items():
            if name is not None:
                row = (number, position, variants[name])
                if author.name not in collectives:
                    everyone.append(row)
                if not marked or position == marked[0]:
                    wanted.append((*row, paper.id or _numbered(papers, number, source), *author))
    if not wanted:
        raise InputError(f"{source} names no authors: each paper needs `authors` or `name`")
    texts = {key: [getattr(paper, key) for paper in papers] for key in _TEXTS}
    return Mentions(
        names,
        pl.DataFrame(texts, dict.fromkeys(_TEXTS, pl.String)),
        pl.DataFrame(everyone, _AUTHOR, orient="row"),
        pl.DataFrame(wanted, _AUTHOR | _OWN, orient="row"),
    )


def _numbered(papers: Sequence[Paper], number: int, source: str) -> str:
    if papers[0].id or papers[-1].id:
        raise InputError(f"{source}, paper {number + 1}: it has no id, though other papers do")
    return str(number + 1)


def _marked(
    paper: Paper, parsed: Mapping[str, Name | None]
) -> tuple[int, Author, Name | None] | None:
    """The place of the author to resolve, what is known of them, and their fullest name."""
    told, position = parsed[paper.marked.name], paper.position
    if position is None:
        if told is None:
            return None
        position = _find(told, [parsed[author.name] for author in paper.authors])
    listed = paper.authors[position] if position < len(paper.authors) else paper.marked
    name = parsed[listed.name]
    if told and not (name and compatible(told, name) and name.detail > told.detail):
        name = told
    known = Author(
        paper.marked.name or listed.name,
        listed.organisation or paper.marked.organisation,
        listed.orcid or paper.marked.orcid,
        listed.email or paper.marked.email,
    )
    return position, known, name


def _find(told: Name, names: Sequence[Name | None]) -> int:
    """The same name, else a compatible one, else the place past the end: all are co-authors."""
    if told in names:
        return names.index(told)
    return next((i for i, n in enumerate(names) if n and compatible(told, n)), len(names))
