"""The bars of the page's charts."""

import numpy as np
from pydantic import BaseModel

from onefold.toolkit.arrays import Floats, Ints

_SCORE_BARS = 20
_SIZE_EDGES = (1, 2, 3, 4, 5, 6, 11, 21, 51, 101, 1001)


class Bar(BaseModel):
    """Counts the values from `low` up to, but without, `high`. The last bar has no `high`."""

    low: float
    high: float | None
    count: int


def score_bars(scores: Floats) -> list[Bar]:
    return _bars(scores, [bar / _SCORE_BARS for bar in range(_SCORE_BARS)])


def size_bars(sizes: Ints) -> list[Bar]:
    bars = _bars(sizes, list(_SIZE_EDGES))
    return [bar for bar in bars if bar.low <= sizes.max(initial=1)]


def _bars(values: Floats | Ints, edges: list[float]) -> list[Bar]:
    counts = np.histogram(values, [*edges, np.inf])[0]
    bounds = zip(edges, [*edges[1:], None], counts.tolist(), strict=True)
    return [Bar(low=low, high=high, count=count) for low, high, count in bounds]
