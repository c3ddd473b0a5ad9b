import numpy as np
import polars as pl
import pytest
from scipy.stats import entropy
from sklearn.metrics import f1_score, mutual_info_score, pair_confusion_matrix

from onefold import InputError, evaluate


def frames(found, true):
    ids = list(range(len(true)))
    return pl.DataFrame({"id": ids, "cluster_id": found}), pl.DataFrame({"id": ids, "entity": true})


@pytest.mark.parametrize("seed", range(3))
def test_cluster_scores_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    true = random.integers(3, size=60)
    found = np.where(random.random(60) < 0.6, true, random.integers(5, size=60))
    scores = evaluate(*frames(found, true), per_domain=True)

    (_, extra), (missed, hits) = pair_confusion_matrix(true, found)
    assert scores["precision"] == pytest.approx(hits / (hits + extra))
    assert scores["recall"] == pytest.approx(hits / (hits + missed))
    uncertainty = entropy(np.bincount(true)) - mutual_info_score(true, found)
    assert scores["entropy"] == pytest.approx(uncertainty)
    table = np.array([[f1_score(true == e, found == c) for c in range(5)] for e in range(3)])
    assert scores["f_measure"] == pytest.approx(table.max(1)[true].mean())
    for entity, row in enumerate(table):
        assert scores[f"f_measure/{entity}"] == pytest.approx(row.max())
        mixed = entropy(np.bincount(true[found == row.argmax()]))
        assert scores[f"entropy/{entity}"] == pytest.approx(mixed)


def test_b_cubed():
    scores = evaluate(*frames([1, 1, 1, 2], ["a", "a", "b", "b"]))
    assert scores["b_cubed_precision"] == pytest.approx((2 / 3 + 2 / 3 + 1 / 3 + 1) / 4)
    assert scores["b_cubed_recall"] == pytest.approx(3 / 4)


def test_domains_are_listed_by_default_for_sources_only():
    found, true = frames([1, 2], ["a", "b"])
    assert "f_measure/a" not in evaluate(found, true)
    assert evaluate(found.with_columns(top_terms=pl.lit("x")), true)["f_measure/a"] == 1


def test_links():
    found = pl.DataFrame({"left_id": [1, 2], "right_id": [1, 3]})
    true = pl.DataFrame({"left_id": [1, 2, 4], "right_id": [1, 3, 4], "match": [1, 0, 0]})
    assert evaluate(found, true) == pytest.approx({"precision": 0.5, "recall": 1, "f1": 2 / 3})


def test_a_row_that_the_result_lacks_is_named():
    found, true = frames([1, 2], ["a", "b"])
    with pytest.raises(InputError, match="has no cluster for the id '1'"):
        evaluate(found.head(1), true)
