from dataclasses import replace

import numpy as np
import pytest

from onefold.plugin.authorships import PooledTraining
from onefold.plugin.data import Pairs
from onefold.records.profile import field_types
from onefold_authors.examples import group_examples
from onefold_authors.odds import NamesakeOdds
from onefold_authors.papers.assemble import assemble
from onefold_authors.papers.read import read_papers
from onefold_authors.profiles import Profiles
from tests.bibliography import invent

PAPERS, TRUTH = invent()
BIBLIOGRAPHY = assemble(read_papers(PAPERS, "papers", None), "papers", field_types())
RECORDS = BIBLIOGRAPHY.records
PAIRS = Pairs.of(*np.nonzero(np.triu(RECORDS.blocks[:, None] == RECORDS.blocks, 1)))


@pytest.fixture(scope="module")
def profiles():
    fitted = Profiles()
    fitted.fit(RECORDS)
    return fitted


def test_a_names_context_is_the_same_whichever_names_are_compared_with_it(profiles):
    last = RECORDS.blocks[PAIRS.left] == RECORDS.blocks[-1]
    together, alone = (profiles.compare(RECORDS, pairs).values for pairs in (PAIRS, PAIRS[last]))
    np.testing.assert_allclose(together[last], alone, atol=1e-6)


def test_examples_follow_the_groups_as_they_grow(profiles):
    def pooled(groups, pairs):
        return profiles.compare(replace(RECORDS, groups=groups), pairs)

    person = np.array([TRUTH[key] for key in BIBLIOGRAPHY.rows.sort("record")["id"]])
    labels = (person[PAIRS.left] == person[PAIRS.right]).astype(np.int8)
    features = profiles.compare(RECORDS, PAIRS)
    names = [column.name for column in features.columns]
    training = PooledTraining(RECORDS, PAIRS, features, None, labels, pooled=pooled)
    prior = NamesakeOdds()
    prior.fit(replace(training, labels=None))
    values, shares, _ = group_examples(training, labels, prior.predict)
    sizes = np.exp(values[:, names.index("larger group")]).round()
    assert set(sizes) == {6, 12}
    # Each of the 12 people has two teams, which meet once at most.
    assert (shares == 1).sum() <= 12 and set(shares) == {0, 1}
