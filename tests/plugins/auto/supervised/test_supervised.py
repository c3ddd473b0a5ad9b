import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import onefold
from onefold.plugin.data import Feature, Features, Pairs, Records, Training
from onefold.toolkit.arrays import sigmoid
from onefold_auto.supervised.correction import correction
from onefold_auto.things.rivals import Rivals
from tests.invented import World, table


@pytest.fixture(scope="module")
def shop():
    """A catalogue in which only labels can tell that a product's variants count as one thing."""
    products = World(4).catalogue(150)
    frame = table([product | {"entity": i // 3} for i, product in enumerate(products)])
    return frame.drop("entity"), frame["id", "entity"]


def test_labels_teach_what_the_table_cannot(shop, tmp_path):
    rows, truth = shop
    taught, unseen = (truth.filter((pl.col("entity") < 100) == side) for side in (True, False))
    before = onefold.evaluate(onefold.dedupe(rows), unseen)["f1"]
    result = onefold.dedupe(rows, labels=taught, save_model=tmp_path / "model")
    assert result.summary["reports"]["matcher"]["trust in labels"] > 0
    assert onefold.evaluate(result, unseen)["f1"] > max(0.9, before + 0.2)
    applied = onefold.dedupe(rows, model=tmp_path / "model")
    assert onefold.evaluate(applied, truth)["f1"] > 0.9


def test_a_dozen_labels_change_no_other_answer():
    frame = table(World(5).crowd(200, 40))
    rows, labels = frame.drop("entity"), frame.filter(pl.col("entity") <= 6)["id", "entity"]
    result = onefold.dedupe(rows, labels=labels)
    assert result.summary["reports"]["matcher"]["trust in labels"] == 0
    assert result.frame["cluster_id"].equals(onefold.dedupe(rows).frame["cluster_id"])
    assert any(field.weight for field in result.explain(*labels["id"][:2]).fields)


def test_labels_stand_against_the_evidence():
    people = World(5).crowd(100, 0)
    frame = table([*people, people[0] | {"phone": None}])
    twins, strangers = frame.filter(entity=1)["id"], frame.filter(pl.col("entity") > 98)["id"]
    labels = pl.DataFrame(
        [(*twins, 0), (*strangers, 1)], ["left_id", "right_id", "match"], orient="row"
    )
    found = dict(
        onefold.dedupe(frame.drop("entity"), labels=labels).frame["id", "cluster_id"].rows()
    )
    assert found[twins[0]] != found[twins[1]]
    assert found[strangers[0]] == found[strangers[1]]


def test_given_pairs_get_a_row_each_in_order():
    world = World(6)
    products = world.catalogue(60)
    left, right = table(products, "a"), table([world.relisted(p) for p in products], "b")
    pairs = left.join(right, "brand", maintain_order="left_right").select(
        left_id="id",
        right_id="id_right",
        match=(pl.col("entity") == pl.col("entity_right")).cast(pl.Int8),
    )
    labels, asked = pairs.gather_every(2), pairs.gather_every(2, 1).reverse()
    result = onefold.link(
        left.drop("entity"), right.drop("entity"), labels=labels, pairs=asked.drop("match")
    )
    assert result.frame["left_id", "right_id"].equals(asked["left_id", "right_id"])
    assert onefold.evaluate(result, asked)["f1"] > 0.95


def test_leads_are_over_the_best_other_partner():
    pairs = Pairs.of([0, 0, 0, 1], [2, 3, 4, 2])
    similarity = np.array([0.9, 0.6, np.nan, 0.9], np.float32)
    left, right = Rivals.of(pairs, similarity, 5).leads(pairs, similarity)
    assert left == pytest.approx([0.3, -0.3, np.nan, 0.9], nan_ok=True)
    assert right == pytest.approx([0, 0.6, np.nan, 0], nan_ok=True)


def test_nothing_here_is_imported_without_labels():
    code = (
        "import sys, onefold; from onefold.pipeline.job import job_for;"
        "job_for(onefold.JobSpec(job='dedupe', inputs=['rows.csv']));"
        "print([name for name in sys.modules if 'supervised.' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_correction_overturns_only_a_few_verdicts_for_each_label():
    """Labels that all say the model is wrong convince only where they are a fair share."""

    def corrected(size):
        values = np.tile(np.array([[0], [1]], np.float32), (size // 2, 1))
        labels = np.where(np.arange(size) < 200, values[:, 0], -1).astype(np.int8)
        pairs = Pairs.of(2 * np.arange(size), 2 * np.arange(size) + 1)
        training = Training(Records(2 * size), pairs, Features((Feature("x"),), values), None)
        odds = np.full(size, -0.1)
        found = correction(training, labels, odds, 0)
        return found is not None and (found.of(values, sigmoid(odds))[1::2] > 0.5).all()

    assert corrected(400) and not corrected(4000)


def test_labels_can_show_that_asked_pairs_do_not_compete():
    """Here every size of a product counts as that product, so each row has three partners."""
    products = World(0).catalogue(120)
    left, right = (
        pl.DataFrame(products).select("title", id=pl.format(side + "{}", pl.row_index()))
        for side in "ab"
    )
    steps = ((i, (i + step) % len(left)) for i in range(len(left)) for step in (0, 1, 2, 5))
    judged = pl.DataFrame(
        [(f"a{i}", f"b{j}", int(i // 3 == j // 3)) for i, j in steps],
        schema=["left_id", "right_id", "match"],
        orient="row",
    ).sample(fraction=1, shuffle=True, seed=0)
    labels, asked = judged[:500], judged[500:]
    result = onefold.link(left, right, labels=labels, pairs=asked.drop("match")).frame
    assert (result["match"] == asked["match"]).mean() >= 0.97
