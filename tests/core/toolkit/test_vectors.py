import numpy as np
import polars as pl
import pytest
from scipy import sparse

from onefold.toolkit.vectors import Vectors


@pytest.mark.parametrize("seed", range(5))
def test_dots_and_pooling_agree_with_dense_arithmetic(seed):
    random = np.random.default_rng(seed)
    dense = random.random((20, 40)) * (random.random((20, 40)) < random.random((20, 1)) ** 3)
    vectors = Vectors.from_matrix(sparse.csr_array(dense))
    left, right = random.integers(20, size=(2, 200))
    filled = dense.any(axis=1)
    expected = np.where(filled[left] & filled[right], (dense @ dense.T)[left, right], np.nan)
    np.testing.assert_allclose(vectors.dots(left, right), expected, rtol=1e-5)

    groups = np.arange(20) % 3
    sums = np.sqrt([(dense[groups == group] ** 2).sum(axis=0) for group in range(3)])
    sums /= np.linalg.norm(sums, axis=1, keepdims=True)
    pooled = vectors.pooled(groups, 3).matrix().toarray()
    np.testing.assert_allclose(pooled, sums[:, : pooled.shape[1]], rtol=1e-5)


def test_sharing_stays_in_its_block_and_window():
    vectors = Vectors.stems(pl.Series(["universe", "univ", "the", "university", "univ"]), 4)
    found = vectors.sharing(np.array([0, 0, 0, 0, 1]), window=1)
    assert list(zip(found.left, found.right, strict=True)) == [(0, 1), (1, 3)]


def test_phrases_need_the_same_order_and_do_not_span_texts():
    texts = pl.Series(["neural networks", "neural network", "networks neural", None, "neural"])
    dots = Vectors.phrases(texts, 6).unit().dots(np.zeros(4, int), np.arange(1, 5))
    np.testing.assert_allclose(dots, [1, 0, np.nan, np.nan], rtol=1e-6)
