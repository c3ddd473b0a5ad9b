"""A small invented problem for the contract suite."""

import numpy as np
import polars as pl

from onefold.testing.samples import Sample


def sample(draw: np.random.Generator) -> Sample:
    objects = draw.normal(size=(60, 4))
    views = (objects @ draw.normal(size=(4, width)) for width in (5, 6))
    sides = [pl.DataFrame(view).with_row_index("id").cast({"id": pl.String}) for view in views]
    anchors = sides[0].head(40).select(left_id="id", right_id="id")
    return Sample(sides, settings={"anchors": anchors})
