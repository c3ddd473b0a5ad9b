from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from onefold.toolkit.boosting import Boosting


def examples(count, seed=0):
    random = np.random.default_rng(seed)
    values = random.random((count, 6)).astype(np.float32)
    labels = values[:, 0] * values[:, 1] + values[:, 2] ** 2 + random.normal(0, 0.1, count) > 0.8
    # A value is missing more often from matches, so that it matters which way NaN goes.
    values[random.random(count) < 0.1 + 0.3 * labels, 2] = np.nan
    return values, labels


@pytest.fixture(scope="module")
def boosted():
    return Boosting(60, columns=1).fit(*examples(3000))


def walk(trees, node, row):
    while trees.child[node]:
        x = row[trees.feature[node]]
        high = trees.unknown_high[node] if np.isnan(x) else x > trees.threshold[node]
        node = trees.child[node] + high
    return float(trees.value[node])


def test_is_as_accurate_as_scikit_learn(boosted):
    oracle = HistGradientBoostingClassifier(max_iter=60, max_depth=5).fit(*examples(3000))
    values, labels = examples(3000, seed=1)
    theirs = log_loss(labels, oracle.predict_proba(values))
    assert log_loss(labels, boosted.predict(values)) < 1.05 * theirs


def test_scoring_in_blocks_equals_walking_each_row(boosted):
    values, trees = examples(20_000, seed=2)[0], boosted.trees
    walked = [sum(walk(trees, root, row) for root in trees.roots) for row in values[::401]]
    assert trees.total(values)[::401] == pytest.approx(walked)
    assert trees.total(values[:0]).shape == (0,)


def test_weights_and_offsets_set_the_odds():
    values, labels = np.zeros((400, 1)), np.arange(400) % 2
    weighted = Boosting(50, rows=1).fit(values, labels, 1.0 + 2 * labels)
    assert weighted.predict(values[:1]) == pytest.approx(0.75, abs=0.01)
    shifted = Boosting(100, rows=1).fit(values, labels, offset=np.full(400, 2.0))
    assert shifted.log_odds(values[:1]) == pytest.approx(-2, abs=0.01)


@pytest.mark.parametrize(
    ("name", "value"),
    [("child", 10**6), ("child", -1), ("child", 1), ("feature", 6), ("roots", 10**6)],
)
def test_an_index_that_leads_astray_is_refused(boosted, name, value):
    boosted.trees.validate()
    array = getattr(boosted.trees, name).copy()
    array[1] = value
    with pytest.raises(ValueError, match=r"range|loop"):
        replace(boosted.trees, **{name: array}).validate()


def test_other_columns_are_refused(boosted):
    with pytest.raises(ValueError, match="other columns"):
        boosted.predict(np.zeros((1, 2)))
