import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onefold
from onefold.plugin.data import Records
from onefold.records.encode import encode
from onefold_auto.blocks import pairs_sharing
from onefold_auto.things.coverage import Coverage
from onefold_auto.things.retrieval import InvertedIndex
from onefold_auto.things.words import bags_of
from onefold_auto.types.texts import Title
from tests.invented import World, table


def bags(*titles):
    return bags_of([encode("title", Title(), [pl.Series(titles)])])


@given(st.lists(st.tuples(*[st.integers(-1, 2)] * 2), min_size=2, max_size=30), st.booleans())
def test_keys_pair_exactly_the_records_that_share_both(keys, two_sides):
    split = len(keys) // 2 if two_sides else None
    one, other = np.array(keys, np.int32).T.copy()
    found = pairs_sharing(one, other, Records(len(keys), split=split), window=30)
    assert set(zip(found.left.tolist(), found.right.tolist(), strict=True)) == {
        (i, j)
        for i, j in itertools.combinations(range(len(keys)), 2)
        if keys[i] == keys[j] and min(keys[i]) >= 0 and (split is None or i < split <= j)
    }


def test_retrieval_finds_the_largest_dot_products():
    titles = [product["title"] for product in World(0).catalogue(20)]
    index, everyone = InvertedIndex(bags(*titles), np.ones(1, np.float32)), range(len(titles))
    vectors = np.zeros((len(titles), len(index.starts)))
    vectors[np.repeat(everyone, np.diff(index.offsets)), index.terms] = index.weights
    dots = vectors @ vectors.T * (1 - np.eye(len(titles)))
    found = index.nearest(everyone, everyone, count=3, budget=10_000)
    expected = -np.sort(-dots)[:, :3]
    assert dots[found.left, found.right] == pytest.approx(expected.ravel(), abs=1e-5)


@pytest.mark.parametrize(
    ("source", "target", "least", "most"),
    [
        ("blue kettle", "kettle, large, blue", 1, 1),
        ("obrien", "orbien", 0.8, 0.9),
        ("shirelles", "shire lles", 0.8, 0.9),
        ("bdp1500", "bdp 1500", 0.9, 0.9),
        ("kd310", "kd412", 0, 0.1),
        ("500", "5000", 0, 0),
        ("kettle", "toaster", 0, 0),
    ],
)
def test_how_much_of_a_text_another_holds(source, target, least, most):
    cover = Coverage(bags(source, target), 1).cover(np.array([0]), np.array([1]))
    assert least - 1e-6 <= (cover.held / cover.weight).item() <= most + 1e-6


def test_a_crowd_with_one_surname_and_town_costs_few_more_pairs():
    def compared(crowded):
        world = World(0)
        rows = [world.person(first_name=f"n{i % 900}x") for i in range(6000)]
        rows[:crowded] = [row | {"last_name": "Lee", "city": "Oakhaven"} for row in rows[:crowded]]
        return onefold.dedupe(table(rows).drop("entity")).summary["counts"]["pairs compared"]

    assert compared(3000) < 2 * compared(0)
