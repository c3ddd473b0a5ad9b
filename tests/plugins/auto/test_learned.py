"""The shipped prior for things, on invented tables that it was not fitted on."""

import numpy as np
import polars as pl
import pytest

import onefold
from onefold.plugin.data import Pairs
from onefold.plugin.fields import Field
from onefold.toolkit.dictionary import hashed_dictionary
from onefold_auto.things import prior
from onefold_auto.things.learned import input_directions
from onefold_auto.things.term_stats import cosines
from onefold_auto.things.tokens import Tokens
from onefold_auto.things.words import bags_of
from onefold_auto.types.texts import Title
from tests.benchmarks.listings import Listings
from tests.invented import table


def tokens_of(*titles):
    values, codes = hashed_dictionary(Title().normalise(pl.Series(titles)))
    return Tokens.of(bags_of([Field.of("title", Title(), codes, values)]), 0)


def terms(tokens, record):
    return set(tokens.terms[tokens.offsets[record] : tokens.offsets[record + 1]].tolist())


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("olympus tg 850", "tg850 tough", 1),
        ("stick 16 go", "drive 16gb", 3),
        ("lg 65sk9500pla", "65sk9500 tv", 1),
        ("kettle", "toaster", 0),
    ],
)
def test_codes_and_units_meet_across_spellings(one, other, shared):
    tokens = tokens_of(one, other)
    assert len(terms(tokens, 0) & terms(tokens, 1)) == shared


def test_cosines_agree_with_sets():
    tokens = tokens_of(*Listings(100).offers(60)["title"])
    weights = np.random.default_rng(0).random(len(tokens.kind)).astype(np.float32)
    pairs = Pairs.of(np.arange(50), np.arange(1, 51))
    for left, right, found in zip(
        pairs.left, pairs.right, cosines(tokens, weights, pairs), strict=True
    ):
        one, other = terms(tokens, left), terms(tokens, right)
        both, first, second = (
            (weights[list(some)] ** 2).sum() for some in (one & other, one, other)
        )
        assert found == pytest.approx(both / np.sqrt(first * second), abs=1e-5)


@pytest.mark.parametrize("job", ["dedupe", "link"])
def test_better_evidence_never_lowers_a_probability(job):
    trees, signs = getattr(prior.shipped(), job), np.array(input_directions(job == "link"))
    random = np.random.default_rng(0)
    inputs = random.random((2000, len(signs)))
    better = inputs + signs * random.random(inputs.shape) * (random.random(inputs.shape) < 0.1)
    assert (trees.log_odds(better) >= trees.log_odds(inputs) - 1e-6).all()


@pytest.mark.parametrize(
    ("kind", "seed", "least"),
    [("offers", 101, 0.7), ("offers", 102, 0.7), ("affiliations", 103, 0.7)],
)
def test_one_thing_in_many_wordings(kind, seed, least):
    frame = table(getattr(Listings(seed), kind)(1500).to_dicts())
    result = onefold.dedupe(frame.drop("entity"))
    assert result.summary["reports"]["matcher"]["model"] == "learned"
    assert onefold.evaluate(result, frame["id", "entity"])["f1"] >= least
