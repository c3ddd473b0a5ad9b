import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.tree import DecisionTreeClassifier

import onefold
from onefold.plugin.data import Features
from onefold_forest.forest import Forest
from tests.invented import World, groups, table

ONE_TREE = {"trees": 1, "sample": 1, "bootstrap": False, "features": "all", "least": 0}


def examples(seed, count=400, width=4):
    random = np.random.default_rng(seed)
    values = random.random((count, width)).astype(np.float32)
    return values, values[:, 0] + values[:, 1] ** 2 + random.normal(0, 0.2, count) > 1


def grown(values, matches, **options):
    forest = Forest(**options)
    forest.learn(values, matches, np.ones(values.shape[1], bool))
    return forest


def splits(trees, values, matches):
    """For each inner node: the values and answers that reach it, and which of them go high."""
    waiting = [(0, values, matches)]
    while waiting:
        node, values, matches = waiting.pop()
        if trees.child[node]:
            high = values[:, trees.feature[node]] > trees.threshold[node]
            yield values, matches, high
            waiting.append((trees.child[node], values[~high], matches[~high]))
            waiting.append((trees.child[node] + 1, values[high], matches[high]))


def merit(matches, high, criterion):
    def bits(flags):
        return entropy(np.bincount(flags), base=2)

    gain = bits(matches) - sum(side.mean() * bits(matches[side]) for side in (high, ~high))
    return gain / bits(high) if criterion == "gain-ratio" else gain


def perverse(matches, high):
    return matches[~high].all() or not matches[high].any()


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_is_scikit_learns(seed):
    values, matches = examples(seed)
    ours = grown(values, matches, guard=False, **ONE_TREE)
    theirs = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(values, matches)
    assert ours.trees.threshold[0] == pytest.approx(theirs.tree_.threshold[0])
    # Deep in the tree, equally good splits are chosen differently.
    assert len(ours.trees.child) == pytest.approx(theirs.tree_.node_count, rel=0.1)
    unseen = examples(seed + 10)[0]
    assert (ours.predict(Features((), unseen)) == theirs.predict(unseen)).mean() > 0.93
    assert (ours.predict(Features((), values)) == matches).all()


@pytest.mark.parametrize("guard", [False, True])
@pytest.mark.parametrize("criterion", ["gain", "gain-ratio"])
def test_every_split_is_the_best_that_the_guard_allows(criterion, guard):
    values, matches = examples(0, count=60, width=2)
    values = values.round(1)
    trees = grown(values, matches, criterion=criterion, guard=guard, **ONE_TREE).trees
    made = list(splits(trees, values, matches))
    assert any(perverse(answers, high) for _, answers, high in made) != guard
    for rows, answers, high in made:
        sides = [column > cut for column in rows.T for cut in np.unique(column)[:-1]]
        allowed = [side for side in sides if not (guard and perverse(answers, side))]
        best = max(merit(answers, side, criterion) for side in allowed)
        assert merit(answers, high, criterion) == pytest.approx(best)


def test_weak_splits_are_not_made():
    values, matches = examples(0)
    trees = grown(values, matches, **ONE_TREE | {"least": 0.1}).trees
    assert min(merit(m, high, "gain") for _, m, high in splits(trees, values, matches)) >= 0.1


def test_each_tree_draws_its_features_once():
    trees = grown(*examples(0, width=16), features="log2", trees=20).trees
    by_tree = np.split(np.where(trees.child > 0, trees.feature, -1), trees.roots[1:])
    drawn = [frozenset(features) - {-1} for features in by_tree]
    assert max(map(len, drawn)) == 4
    assert len(set(drawn)) > 15


def test_unknown_values_count_as_least_similar():
    values = np.array([[np.nan], [0.0], [0.1]] * 5, np.float32)
    forest = grown(values, np.array([False, True, True] * 5), **ONE_TREE)
    assert forest.predict(Features((), values[:3])).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "stages",
    [
        {"method": "forest"},
        {"method": "forest", "clusterer": "density-peaks"},
        {
            "matcher": "forest",
            "selector": "ant-features",
            "options": {"selector": {"rounds": 1, "largest": 3, "polish": 0, "slack": 0}},
        },
    ],
)
def test_finds_unlabelled_duplicates_in_any_row_order(stages):
    frame = table(World(1).crowd(200, 80))
    rows, labels = frame.drop("entity"), frame.filter(frame["entity"] % 3 > 0)["id", "entity"]
    result = onefold.dedupe(rows, labels=labels, **stages)
    assert onefold.evaluate(result, frame["id", "entity"])["f1"] > 0.95
    again = onefold.dedupe(rows.reverse(), labels=labels.reverse(), threads=1, **stages)
    assert groups(again.frame, "cluster_id") == groups(result.frame, "cluster_id")


def test_needs_labels():
    with pytest.raises(onefold.SpecError, match="'forest' needs labels"):
        onefold.dedupe("never-read.csv", method="forest")
