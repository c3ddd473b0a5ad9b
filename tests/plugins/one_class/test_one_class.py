from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import onefold
from onefold.plugin.data import Feature, Features, Pairs, Records, Training
from onefold_one_class.matchers import OneClassSvm
from onefold_one_class.selector import AntFeatures
from tests.invented import World, table

QUICK = {"rounds": 2, "polish": 50}
FRAME = table(World(2).crowd(300, 60))
ROWS, TRUTH = FRAME.drop("entity"), FRAME["id", "entity"]


def training_of(values):
    features = Features(tuple(Feature(name) for name in "abcd"), values.astype(np.float32))
    pairs = Pairs.of(np.arange(len(values)), np.arange(len(values)) + 1)

    def featurize(some):
        return replace(features, values=np.ones((len(some), 4), np.float32))

    labels = np.zeros(len(values), np.int8)
    return Training(Records(len(values) + 1), pairs, features, featurize, labels)


@pytest.mark.parametrize(
    "settings",
    [
        {"options": {"selector": QUICK}},
        {"options": {"selector": QUICK | {"matches": "copies"}}},
        {
            "options": {"selector": QUICK, "svdd": {"kernel": "polynomial"}},
            "matcher": "svdd",
            "labels": TRUTH[:250],
        },
        {"options": {"selector": QUICK}, "matcher": "svm", "labels": TRUTH[:250]},
    ],
)
def test_finds_duplicates_and_reports_the_front(settings):
    result = onefold.dedupe(ROWS, method="one-class", **settings)
    assert onefold.evaluate(result, TRUTH)["f1"] > 0.85
    report = result.summary["reports"]["selector"]
    assert report["kept"] in [subset["features"] for subset in report["pareto front"]]


def test_takes_labels_of_non_duplicates_alone():
    labels = TRUTH.unique("entity", keep="first", maintain_order=True)
    result = onefold.dedupe(ROWS, method="one-class", labels=labels, options={"selector": QUICK})
    assert onefold.evaluate(result, TRUTH)["f1"] > 0.85


@pytest.mark.parametrize("rows", [1, 2, 150])
def test_a_table_without_duplicates_stays_whole(rows):
    frame = table(World(3).crowd(rows, 0)).drop("entity")
    result = onefold.dedupe(frame, method="one-class", options={"selector": QUICK})
    assert result.frame["cluster_id"].n_unique() == rows


def test_the_papers_boundary_flags_both_sides_and_ours_one():
    training = training_of(np.random.default_rng(0).normal(0.45, 0.05, (1000, 4)))
    outliers = replace(training.features, values=np.array([[0.0] * 4, [1.0] * 4], np.float32))
    papers, ours = OneClassSvm(boundary="nu", one_sided=False, nu=0.1, examples=1000), OneClassSvm()
    for matcher, flagged in ((papers, [True, True]), (ours, [False, True])):
        matcher.fit(training)
        assert (matcher.predict(outliers) > 0.5).tolist() == flagged
    assert (papers.predict(training.features) > 0.5).mean() == pytest.approx(0.1, abs=0.02)
    assert not (ours.predict(training.features) > 0.5).any()


@pytest.mark.parametrize(("slack", "kept"), [(0.005, [1]), (0, [1, 2])])
def test_the_smallest_good_subset_wins_and_constants_are_never_tried(slack, kept):
    values = np.random.default_rng(0).random((50, 4)) * [1, 1, 1, 0]

    def score(columns):
        assert 3 not in columns
        return (0.5 + 0.4 * (1 in columns) + 0.003 * (2 in columns),) * 2

    assert AntFeatures(slack=slack).select(training_of(values), score).tolist() == kept


def test_links():
    first = pl.col("entity").is_first_distinct()
    left, right = FRAME.filter(first), FRAME.filter(~first)
    sides = left.drop("entity"), right.drop("entity")
    links = onefold.link(*sides, method="one-class", options={"selector": QUICK})
    truth = left.join(right, "entity").select(left_id="id", right_id="id_right")
    assert onefold.evaluate(links, truth)["f1"] > 0.9
