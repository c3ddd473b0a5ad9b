"""A small invented problem for the contract suite."""

import numpy as np
import polars as pl

from onefold.testing.samples import Sample, words


def sample(draw: np.random.Generator) -> Sample:
    """Three names, each of three people who have their own co-authors, subject and employer."""
    papers = []
    for person in range(9):
        name, topics, team = (
            f"Ada {['Lin', 'Oru', 'Vek'][person % 3]}",
            words(draw, 6),
            words(draw, 4),
        )
        for _ in range(6):
            coauthors = [f"Kim {word}" for word in draw.choice(team, 2, replace=False)]
            title = " ".join(draw.choice(topics, 4, replace=False))
            paper = {"name": name, "title": title, "authors": [name, *coauthors]}
            papers.append(paper | {"org": f"{team[0]} Institute", "entity": str(person)})
    frame = pl.DataFrame(papers).with_row_index("id").cast({"id": pl.String})
    return Sample([frame.drop("entity")], frame.select("id", "entity"))
