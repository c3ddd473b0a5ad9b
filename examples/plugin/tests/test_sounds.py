import numpy as np
import polars as pl
import pytest
from onefold_sounds.clusterer import Stars
from onefold_sounds.featurizer import sound

from onefold.plugin.data import Evidence, Pairs, Records, ScoredPairs
from onefold.testing import checks

STAGES = {
    "featurizer": "sounds-like",
    "selector": "no-echoes",
    "matcher": "extra-trees",
    "clusterer": "stars",
}


@pytest.mark.parametrize("check", [c for s in STAGES.items() for c in checks(*s)], ids=str)
def test_contract(check):
    check()


def test_names_that_sound_alike_meet():
    philips, fillipz, schmidt, smith = sound(pl.Series(["philips", "fillipz", "schmidt", "smith"]))
    assert philips == fillipz != schmidt == smith


def test_a_chain_breaks_into_stars():
    chain = ScoredPairs(Pairs.of(range(5), range(1, 6)), np.full(5, 0.9))
    assert Stars().cluster(Evidence(Records(6), chain)).labels.tolist() == [1, 1, 1, 3, 3, 5]
