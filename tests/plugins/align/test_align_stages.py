import numpy as np
import pytest
from scipy.linalg import subspace_angles

import onefold
from onefold.plugin.data import Evidence, Features, Pairs, Records, ScoredPairs
from onefold.toolkit.points import Points
from onefold.toolkit.spaces import Spaces
from onefold_align import blocker, kernels
from onefold_align.cca import Analysis, Setting
from onefold_align.clusterer import OneToOne
from onefold_align.kernels import View
from tests.views import first, hits, two_views


@pytest.mark.parametrize("landmarks", [40, 1500])
def test_the_linear_kernel_gives_the_cosines_of_the_principal_angles(landmarks, monkeypatch):
    monkeypatch.setattr(kernels, "_LANDMARKS", landmarks)
    views = two_views(noise=1.0, widths=(6, 9))
    sides = tuple(map(Points.of, views))
    setting = Setting((View(gamma=0.0),) * 2, (1e-6, 1e-6))
    cosines = np.cos(subspace_angles(*(view - view.mean(axis=0) for view in views)))
    found = Analysis(list(sides), sides).canonical(setting).correlations
    np.testing.assert_allclose(found, np.sort(cosines)[::-1], atol=1e-3)


@pytest.mark.parametrize("gamma", [0.0, 0.5])
def test_faint_components_stay_uncorrelated(gamma):
    rows = np.random.default_rng(0).standard_normal((300, 200)) * 0.8 ** np.arange(200)
    points = Points.of(rows)
    scores = kernels.components(points[:150], kernels.scaled(points, "plain"), gamma).scores
    np.testing.assert_allclose(np.corrcoef(scores.T), np.eye(scores.shape[1]), atol=0.1)


def test_a_plane_is_aligned_though_every_object_has_near_neighbours():
    planes = (two_views(600, 0.001, 2, (2, 3), seed) for seed in range(3))
    assert sum(hits(onefold.align(*views, first(50))) for views in planes) >= 0.95 * 3 * 550


def test_tuning_finds_that_one_loud_column_must_be_scaled_down():
    left, right = two_views()
    right[:, 0] = np.random.default_rng(1).normal(0, 1000, len(right))
    tuned = onefold.align(left, right, first(60))
    untuned = onefold.align(left, right, first(60), options={"featurizer": {"tune": False}})
    assert hits(tuned) >= 135 and hits(untuned) < 30
    assert tuned.summary["reports"]["featurizer"]["right"]["scale"] == "standard"


@pytest.mark.parametrize(
    ("wanted", "asking", "pairs"), [(None, "right", 20 * 3), (5, "left", 50 * 5)]
)
def test_in_a_large_job_the_smaller_side_searches_unless_lists_are_wanted(
    wanted, asking, pairs, monkeypatch
):
    monkeypatch.setattr(blocker, "_BOTH_WAYS", 0)
    shared = Features((), two_views(70)[0])
    pool, stage = (
        Spaces(70, split=50, shared=shared, wanted=wanted),
        blocker.NearestVectors(neighbours=3),
    )
    stage.fit(pool)
    found = Pairs.joined([stage.candidates(pool, index) for index in range(stage.passes())])
    assert len(found) == pairs and (found.left < 50).all() and (found.right >= 50).all()
    assert len(set(np.unique(getattr(found, asking), return_counts=True)[1])) == 1


def test_one_to_one_takes_the_likeliest_pairs_and_drops_long_shots():
    pairs = Pairs.of([0, 0, 1, 1, 2], [3, 4, 3, 4, 5])
    evidence = Evidence(
        Records(6, split=3), ScoredPairs(pairs, np.array([0.2, 0.8, 0.7, 0.1, 0.1]))
    )
    links = OneToOne().link(evidence).pairs
    assert list(zip(links.left, links.right, strict=True)) == [(0, 4), (1, 3)]
    clusters = OneToOne().cluster(evidence)
    assert clusters.labels.tolist() == [0, 1, 2, 1, 0, 5]
    np.testing.assert_allclose(clusters.confidence, [0.8, 0.7, 0.9, 0.7, 0.8, 0.9])
