"""Small invented problems, on which the contract suite runs a stage."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import numpy as np
import polars as pl

from onefold.kinds import kind_of

_SYLLABLES = [a + b for a in "bdfgklmnprstv" for b in ("a", "el", "in", "o", "ur")]


@dataclass(frozen=True)
class Sample:
    """`settings` go with every run, and `labels` with those whose stages need them."""

    inputs: list[pl.DataFrame]
    labels: pl.DataFrame | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def sample_for(job: str) -> Sample:
    sample: Sample = resolve_name(str(kind_of(job).sample))(np.random.default_rng(0))
    return sample


def words(draw: np.random.Generator, count: int) -> list[str]:
    return ["".join(parts).title() for parts in draw.choice(_SYLLABLES, (count, 3))]


def _people(draw: np.random.Generator) -> pl.DataFrame:
    """Forty people, the first twenty of them entered again with a gap and a slip."""
    people = pl.DataFrame(
        {
            "first_name": words(draw, 40),
            "last_name": words(draw, 40),
            "birth_date": (draw.integers(-9000, 12_000, 40).astype("M8[D]")).astype(str),
            "city": draw.choice(words(draw, 4), 40),
            "email": [f"{word}@example.org" for word in words(draw, 40)],
        }
    ).with_row_index("entity")
    again = people.head(20).with_columns(
        pl.col("last_name").str.head(-1), email=pl.when(pl.col("entity") % 3 > 0).then("email")
    )
    return pl.concat([people, again]).with_row_index("id").cast(pl.String)


def dedupe(draw: np.random.Generator) -> Sample:
    people = _people(draw)
    return Sample([people.drop("entity")], people.select("id", "entity"))


def link(draw: np.random.Generator) -> Sample:
    people = _people(draw)
    left, right = people.head(40), people.tail(20)
    labels = left.join(right.head(12), how="cross").select(
        left_id="id",
        right_id="id_right",
        match=(pl.col("entity") == pl.col("entity_right")).cast(int),
    )
    return Sample([left.drop("entity"), right.drop("entity")], labels)
