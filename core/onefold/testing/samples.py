"""A small invented problem for each kind of job."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

_SYLLABLES = [a + b for a in "bdfgklmnprstv" for b in ("a", "el", "in", "o", "ur")]


@dataclass(frozen=True)
class Sample:
    """`settings` go with every run, and `labels` with those whose stages need them."""

    inputs: list[pl.DataFrame]
    labels: pl.DataFrame | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def sample_for(job: str) -> Sample:
    makers = {
        "dedupe": _dedupe,
        "link": _link,
        "authors": _authors,
        "sources": _sources,
        "align": _align,
    }
    return makers[job](np.random.default_rng(0))


def _words(draw: np.random.Generator, count: int) -> list[str]:
    return ["".join(parts).title() for parts in draw.choice(_SYLLABLES, (count, 3))]


def _people(draw: np.random.Generator) -> pl.DataFrame:
    """Forty people, the first twenty of them entered again with a gap and a slip."""
    people = pl.DataFrame(
        {
            "first_name": _words(draw, 40),
            "last_name": _words(draw, 40),
            "birth_date": (draw.integers(-9000, 12_000, 40).astype("M8[D]")).astype(str),
            "city": draw.choice(_words(draw, 4), 40),
            "email": [f"{word}@example.org" for word in _words(draw, 40)],
        }
    ).with_row_index("entity")
    again = people.head(20).with_columns(
        pl.col("last_name").str.head(-1), email=pl.when(pl.col("entity") % 3 > 0).then("email")
    )
    return pl.concat([people, again]).with_row_index("id").cast(pl.String)


def _dedupe(draw: np.random.Generator) -> Sample:
    people = _people(draw)
    return Sample([people.drop("entity")], people.select("id", "entity"))


def _link(draw: np.random.Generator) -> Sample:
    people = _people(draw)
    left, right = people.head(40), people.tail(20)
    labels = left.join(right.head(12), how="cross").select(
        left_id="id",
        right_id="id_right",
        match=(pl.col("entity") == pl.col("entity_right")).cast(int),
    )
    return Sample([left.drop("entity"), right.drop("entity")], labels)


def _authors(draw: np.random.Generator) -> Sample:
    """Three names, each of three people who have their own co-authors, subject and employer."""
    papers = []
    for person in range(9):
        name, topics, team = (
            f"Ada {['Lin', 'Oru', 'Vek'][person % 3]}",
            _words(draw, 6),
            _words(draw, 4),
        )
        for _ in range(6):
            coauthors = [f"Kim {word}" for word in draw.choice(team, 2, replace=False)]
            title = " ".join(draw.choice(topics, 4, replace=False))
            paper = {"name": name, "title": title, "authors": [name, *coauthors]}
            papers.append(paper | {"org": f"{team[0]} Institute", "entity": str(person)})
    frame = pl.DataFrame(papers).with_row_index("id").cast({"id": pl.String})
    return Sample([frame.drop("entity")], frame.select("id", "entity"))


def _sources(draw: np.random.Generator) -> Sample:
    subjects = [_words(draw, 8) for _ in range(3)]
    forms = [draw.choice(subjects[i % 3], 5, replace=False).tolist() for i in range(36)]
    return Sample([pl.DataFrame({"id": [f"form{i}" for i in range(36)], "attributes": forms})])


def _align(draw: np.random.Generator) -> Sample:
    objects = draw.normal(size=(60, 4))
    views = (objects @ draw.normal(size=(4, width)) for width in (5, 6))
    sides = [pl.DataFrame(view).with_row_index("id").cast({"id": pl.String}) for view in views]
    anchors = sides[0].head(40).select(left_id="id", right_id="id")
    return Sample(sides, settings={"anchors": anchors})
