import numpy as np
import pytest
from scipy.spatial.distance import cdist

from onefold.toolkit.neighbours import InvertedFile, nearest


@pytest.mark.parametrize(("queries", "targets", "count"), [(1100, 2100, 7), (5, 3, 10), (1, 1, 1)])
def test_agrees_with_sorting_every_distance(queries, targets, count):
    # Small whole numbers are exact in float32, and tie often.
    one, other = (
        np.random.default_rng(size).integers(-9, 9, (size, 6)).astype(np.float32)
        for size in (queries, targets)
    )
    expected = np.argsort(cdist(one, other, "sqeuclidean"), axis=1, kind="stable")[:, :count]
    assert (nearest(one, other, count) == expected).all()
    assert (InvertedFile.of(other, 5000, 0).nearest(one, other, count) == expected).all()


def test_cells_find_near_copies_among_many_targets():
    random = np.random.default_rng(0)
    targets = random.standard_normal((6000, 16), np.float32)
    queries = targets[:500] + random.standard_normal((500, 16), np.float32) / 5
    cells = InvertedFile.of(targets, 1024, 0)
    assert len(cells.centres) > 150
    assert (cells.nearest(queries, targets, 1)[:, 0] == np.arange(500)).mean() > 0.99
