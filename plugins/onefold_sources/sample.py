"""A small invented problem for the contract suite."""

import numpy as np
import polars as pl

from onefold.testing.samples import Sample, words


def sample(draw: np.random.Generator) -> Sample:
    subjects = [words(draw, 8) for _ in range(3)]
    forms = [draw.choice(subjects[i % 3], 5, replace=False).tolist() for i in range(36)]
    return Sample([pl.DataFrame({"id": [f"form{i}" for i in range(36)], "attributes": forms})])
