"""Made-up collections to align: two noisy views of the same hidden traits."""

import numpy as np
import polars as pl


def two_views(count=200, noise=0.1, traits=12, widths=(20, 30), seed=0):
    """Row i of one view is the partner of row i of the other."""
    random = np.random.default_rng(seed)
    hidden = random.standard_normal((count, traits))
    views = (hidden @ random.standard_normal((traits, width)) / traits**0.5 for width in widths)
    return [(v + noise * random.standard_normal(v.shape)).astype(np.float32) for v in views]


def first(count):
    """Anchors for the first rows of two arrays."""
    return [(row, row) for row in range(1, count + 1)]


def as_table(view, prefix=""):
    frame = pl.DataFrame(view, [f"x{column}" for column in range(view.shape[1])])
    return frame.insert_column(0, pl.Series("id", [f"{prefix}{n + 1}" for n in range(len(view))]))


def found(result):
    return result.frame.filter(pl.col("probability") < 1)


def hits(result):
    return len(found(result).filter(pl.col("left_id") == pl.col("right_id")))
