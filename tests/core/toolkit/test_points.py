from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info, threadpool_limits

from onefold.toolkit.blas import serial_blas
from onefold.toolkit.points import Points, Scaling, squared_distances

VALUES = np.random.default_rng(0).poisson(0.7, (40, 9)) * np.arange(9.0)


@pytest.mark.parametrize("switches", list(product([False, True], repeat=3)))
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_dense_and_sparse_rows_are_scaled_alike(form, switches):
    root, unit, standard = switches
    rows = np.sqrt(VALUES) if root else VALUES
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True) if unit else rows
    rows = rows[:, 1:] / rows[:, 1:].std(axis=0) if standard else rows
    points = Points.of(form(VALUES * 1e30))
    scaled = Scaling.fit(points, *switches).apply(points)
    expected = cdist(rows, rows, "sqeuclidean") / rows.var(axis=0).sum()
    np.testing.assert_allclose(squared_distances(scaled, scaled), expected, atol=1e-4)


def test_blas_is_serial_until_its_last_user_leaves():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, one, other = threads(), serial_blas(), serial_blas()
        one.__enter__()
        with other:
            one.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == before
