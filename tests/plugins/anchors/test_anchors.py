from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import chi2_contingency, zscore
from sklearn.metrics import mutual_info_score
from sklearn.svm import LinearSVC

from onefold.plugin.data import Feature, Features, Pairs, Records, Training
from onefold.toolkit.points import Points
from onefold.toolkit.spaces import Spaces
from onefold_anchors.distances import AnchorDistances
from onefold_anchors.guide import chi_square, class_tables, guide_order, kuncheva, relief
from onefold_anchors.heuristic import appeal, mic
from onefold_anchors.information import binned, mutual_information
from onefold_anchors.selector import AntAnchors
from onefold_anchors.svm import LinearSvm
from tests.views import two_views

RANDOM = np.random.default_rng(0)
MATCHES = RANDOM.random(400) < 0.3
# The first ten columns tell the classes apart, and the other thirty do not.
VALUES = (RANDOM.standard_normal((400, 40)) + np.outer(MATCHES, np.arange(40) < 10)).astype("f4")
VIEWS = two_views(100)
SPACES = Spaces.of(*map(Points.of, VIEWS), 40)


def training(records=None):
    columns = tuple(Feature(str(n), f"anchor {n}") for n in range(40))
    features = Features(columns, VALUES)
    return Training(records or Records(0), Pairs.of([], []), features, None, MATCHES.astype("i1"))


def test_places_are_standardised_distances_and_an_anchor_cannot_see_itself():
    featurizer = AnchorDistances()
    featurizer.fit(SPACES)
    distances = np.ma.masked_equal(cdist(VIEWS[1], VIEWS[1][:40]), 0)
    expected = zscore(zscore(distances)[40:].data, axis=1)
    places = featurizer.describe(SPACES).values[100:]
    np.testing.assert_allclose(places[40:], expected, atol=1e-3)
    assert not np.diagonal(places).any()


def test_the_svm_agrees_with_liblinear():
    svm = LinearSvm(cost=1.0, epochs=2000)
    svm.fit(training())
    rows = (VALUES - VALUES.mean(axis=0)) / np.sqrt(VALUES.var(axis=0).sum())
    oracle = LinearSVC(loss="hinge", class_weight="balanced", tol=1e-6, max_iter=10**5).fit(
        rows, MATCHES
    )
    np.testing.assert_allclose(svm.line(VALUES), oracle.decision_function(rows), atol=0.01)


def test_filters_agree_with_scipy_and_scikit_learn():
    tables, bins = class_tables(VALUES, MATCHES), binned(VALUES)
    assert (tables.sum(axis=1) == 50).all()
    np.testing.assert_allclose(chi_square(tables), [chi2_contingency(t).statistic for t in tables])
    nats = [mutual_info_score(MATCHES, column) for column in bins.T]
    np.testing.assert_allclose(mutual_information(tables) * np.log(2), nats)


def test_relief_sees_columns_that_matter_only_together():
    values = np.random.default_rng(1).random((400, 6))
    scores = relief(values, (values[:, 1] > 0.5) ^ (values[:, 4] > 0.5), 0)
    assert set(np.argsort(-scores)[:2]) == {1, 4}


def test_the_guide_puts_telling_anchors_first():
    assert set(guide_order(VALUES, MATCHES, np.arange(40) // 2, 0)[:5]) == set(range(5))


@pytest.mark.parametrize(("size", "other_size"), [(2, 2), (2, 5), (5, 6), (3, 7)])
def test_kuncheva_is_bounded_and_zero_by_chance(size, other_size):
    indices = [kuncheva(s, np.arange(other_size), 7) for s in combinations(range(7), size)]
    assert np.mean(indices) == pytest.approx(0, abs=1e-12)
    assert np.abs(indices).max() == pytest.approx(int(other_size < 7))


def test_mic_sees_a_curve_and_not_noise():
    line = np.linspace(-1, 1, 1000)[:, None]
    found = mic(line, np.hstack([line**3, line**2, np.random.default_rng(0).random((1000, 1))]))[0]
    assert found[:2].min() > 0.98 and found[2] < 0.05


def test_the_heuristic_prefers_a_distant_anchor():
    points = VIEWS[0].copy()
    points[7] *= 5
    assert appeal([cdist(points, points)] * 2, mic_weight=0).argmax() == 7


@pytest.mark.parametrize(
    ("search", "rewarded", "least"), [("f1", range(30, 40), 7), ("stable", range(0), 8)]
)
def test_ants_follow_the_score_and_where_it_is_flat_the_guide(search, rewarded, least):
    def score(columns):
        return (0.1 + np.isin(columns, rewarded).mean() / 2,) * 2

    chosen = AntAnchors(search=search, share=0.25).select(training(SPACES), score)
    assert len(chosen) == 10
    assert np.isin(chosen, rewarded or range(10)).sum() >= least


def test_random_selection_scores_nothing_and_follows_the_seed():
    one, other = (
        AntAnchors(s, search="random", share=0.5).select(training(), None) for s in (0, 1)
    )
    assert len(one) == len(other) == 20 and set(one) != set(other)
