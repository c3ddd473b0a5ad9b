"""Measures the forest method, and reruns its paper's claims.

    python -m tests.benchmarks.forest DATA [speed|accuracy|claims|scale]...

DATA holds dblp-acm-pairs/, dblp-scholar-pairs/, arnetminer/ and people-100k/.
"""

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier

import onefold
from onefold.plugin.data import Features
from onefold.plugin.registry import registry
from onefold.plugin.stages import Matcher
from onefold_forest.forest import Forest
from tests.benchmarks.authors import Data, by_name
from tests.benchmarks.pairs import dedupe_at_scale, f1, main, prepared, timed

THRESHOLDS = (0.1, 0.2, 0.3, 0.45, 0.6)


class MeanCosine(Matcher):
    """The unlearned similarity that the paper's baselines cluster."""

    def fit(self, training):
        pass

    def predict(self, features):
        return np.nansum(features.values, axis=1) / np.isfinite(features.values).sum(axis=1).clip(1)


class Baseline:
    @onefold.hookimpl
    def onefold_matcher(self):
        return {"mean-cosine": "__main__:MeanCosine"}


def split(folder):
    labels = pl.concat(pl.read_csv(folder / f"{part}.csv") for part in ("train", "valid"))
    return [str(folder / "left.csv"), str(folder / "right.csv")], labels


def speed(data):
    """100 full-grown entropy trees on all features, one thread each."""
    inputs, labels = split(data / "dblp-scholar-pairs")
    _, training, _ = prepared(inputs, method="forest", labels=labels)
    values = np.nan_to_num(training.features.values, nan=-1)
    rows = np.flatnonzero(training.labels >= 0)
    taught, tested = np.split(np.random.default_rng(0).permutation(rows), [len(rows) * 3 // 4])
    matches, features = training.labels == 1, Features(training.features.columns, values)
    ours = Forest(features="all", guard=False, least=0)
    theirs = RandomForestClassifier(criterion="entropy", max_features=None, max_samples=0.8)
    theirs.set_params(random_state=0)
    guarded = np.ones(values.shape[1], bool)
    _, our_fit = timed(lambda: ours.learn(values[taught], matches[taught], guarded))
    _, their_fit = timed(lambda: theirs.fit(values[taught], matches[taught]))
    our_votes, our_time = timed(lambda: ours.predict(features))
    their_votes, their_time = timed(lambda: theirs.predict_proba(values)[:, 1])
    their_nodes = sum(tree.tree_.node_count for tree in theirs.estimators_)
    print(f"{len(taught):,} pairs to train on, {len(values):,} to predict")
    for name, nodes, votes, fit, predict in (
        ("onefold", len(ours.trees.child), our_votes, our_fit, our_time),
        ("scikit-learn", their_nodes, their_votes, their_fit, their_time),
    ):
        score = f1(votes[tested] >= 0.5, matches[tested])
        print(
            f"{name:13}{nodes:8,} nodes  F1 {score:.3f}  train {fit:.2f} s  predict {predict:.3f} s"
        )
    print(f"trains {their_fit / our_fit:.1f}x and predicts {their_time / our_time:.1f}x as fast")


def accuracy(data):
    """F1 on the test pairs, by the features that a tree draws."""
    for name in ("dblp-acm-pairs", "dblp-scholar-pairs"):
        (inputs, labels), test = split(data / name), pl.read_csv(data / name / "test.csv")
        for features in ("most", "log2"):
            settings = {"method": "forest", "options": {"forest": {"features": features}}}
            result = onefold.link(*inputs, labels=labels, pairs=test.drop("match"), **settings)
            print(f"{name:20}{features:6}{onefold.evaluate(result, test)['f1']:.3f}")


def claims(data):
    """Mean F1 over arnetminer's test names. As in the paper, each line has its best threshold."""
    registry().manager.register(Baseline())
    authors = Data(data / "arnetminer")

    def show(label, settings, **stages):
        scores = {}
        for threshold in THRESHOLDS:
            options = {"matcher": settings, "clusterer": {"threshold": threshold}}
            result = authors.run(authors.train, method="forest", options=options, **stages)
            scores[threshold] = by_name(result, authors.test)["f1"].mean()
        best = max(scores, key=scores.get)
        print(f"{label:44}{scores[best]:.3f} at {best}", flush=True)

    paper = {"features": "log2"}
    one_tree = {"trees": 1, "features": "all", "sample": 1, "bootstrap": False}
    for criterion in ("gain", "gain-ratio"):
        chosen = {"criterion": criterion}
        show(f"forest, {criterion}", paper | chosen)
        show(f"forest, {criterion}, no guard", paper | chosen | {"guard": False})
        show(f"one tree, {criterion}", one_tree | chosen)
    for clusterer in ("transitive-closure", "density-peaks"):
        show(f"mean cosine, {clusterer}", {}, matcher="mean-cosine", clusterer=clusterer)
        for criterion in ("gain", "gain-ratio"):
            chosen = paper | {"criterion": criterion}
            show(f"forest, {criterion}, {clusterer}", chosen, clusterer=clusterer)


def scale(data):
    """The whole command on 100,000 rows."""
    dedupe_at_scale(data / "people-100k", "forest", 20_000)


if __name__ == "__main__":
    main((speed, accuracy, claims, scale))
