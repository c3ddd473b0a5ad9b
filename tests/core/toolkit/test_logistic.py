import numpy as np
from sklearn.linear_model import LogisticRegression

from onefold.toolkit.arrays import sigmoid
from onefold.toolkit.logistic import fit_logistic


def test_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    values, weights = random.normal(3, [1, 10, 0.1], (5000, 3)), random.uniform(1, 9, 5000)
    matches = random.random(5000) < sigmoid((values - 3) @ [1, -0.1, 5])
    oracle = LogisticRegression(alpha=1e-12, solver="newton-cholesky").fit(values, matches, weights)
    line = fit_logistic(values, matches, weights)
    np.testing.assert_allclose(line(values), oracle.decision_function(values), atol=0.01)


def test_separable_classes_get_modest_odds():
    values = np.repeat([[0.0], [1.0]], [98, 8], axis=0)
    line = fit_logistic(values, values[:, 0] == 1)
    np.testing.assert_allclose(sigmoid(line(values[[0, -1]])), [0, 9 / 10], atol=1e-3)
