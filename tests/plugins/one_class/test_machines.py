import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import SVC, OneClassSVM

from onefold_one_class.boundary import CAUTIOUS, best_cut, valley
from onefold_one_class.machines import Kernel, one_class, two_class

RANDOM = np.random.default_rng(0)
POINTS, UNSEEN = RANDOM.random((2, 150, 3)).astype(np.float32)
KERNELS = {"rbf": "rbf", "linear": "linear", "polynomial": "poly"}


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("nu", [0.05, 0.5])
def test_the_one_class_svm_is_libsvms(name, nu):
    theirs = OneClassSVM(kernel=KERNELS[name], gamma=2, coef0=1, nu=nu).fit(POINTS)
    ours = one_class(POINTS, Kernel(name, 2), nu).decision(UNSEEN)
    assert ours == pytest.approx(theirs.decision_function(UNSEEN) / (nu * 150), abs=3e-3)


@pytest.mark.parametrize("name", KERNELS)
def test_the_two_class_svm_is_libsvms(name):
    positive = POINTS[:, 0] + POINTS[:, 1] ** 2 + np.sin(np.arange(150)) / 4 > 1
    theirs = SVC(kernel=KERNELS[name], gamma=2, coef0=1, C=3).fit(POINTS, positive)
    ours = two_class(POINTS, positive, Kernel(name, 2), 3).decision(UNSEEN)
    assert ours == pytest.approx(theirs.decision_function(UNSEEN), abs=0.03)


def test_svdd_is_the_one_class_svm_under_rbf():
    plane, sphere = (one_class(POINTS, Kernel("rbf", 2), 0.1, s) for s in (False, True))
    assert sphere.decision(UNSEEN) == pytest.approx(plane.decision(UNSEEN), abs=1e-3)


def test_linear_svdd_is_the_smallest_ball():
    def room(ball, points=POINTS):
        return ball[3] - ((points - ball[:3]) ** 2).sum(axis=1)

    ball = minimize(lambda b: b[3], np.ones(4), constraints={"type": "ineq", "fun": room}).x
    machine = one_class(POINTS, Kernel("linear", 1), 1e-3, sphere=True)
    assert 2 * machine.decision(UNSEEN) == pytest.approx(room(ball, UNSEEN), abs=5e-3)


def test_the_cut_lies_between_two_modes_and_is_cautious_with_one():
    strangers, duplicates = RANDOM.normal(0.25, 0.08, 20_000), RANDOM.normal(0.85, 0.05, 200)
    assert 0.5 < valley(np.append(strangers, duplicates)) < 0.75
    assert valley(strangers) == valley(np.empty(0)) == CAUTIOUS


def test_the_best_cut_does_not_part_equal_scores():
    scores, matches = np.array([0.9, 0.7, 0.7, 0.7, 0.7, 0.1]), np.array([1, 1, 0, 0, 0, 0], bool)
    assert best_cut(scores, matches) == pytest.approx(0.8)
