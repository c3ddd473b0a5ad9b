"""Stages from outside join the pipeline through the hooks alone."""

import numpy as np
import pytest

import onefold
from onefold.plugin.registry import registry
from onefold.plugin.stages import Matcher, Selector
from tests.invented import World, groups, table


class MostFieldsAgree(Matcher):
    def fit(self, training):
        pass

    def predict(self, features):
        return (np.nanmean(features.values, axis=1) > 0.7).astype(float)


class Similarities(Selector):
    def select(self, training, score):
        kept = np.flatnonzero([c.measure == "similarity" for c in training.features.columns])
        self.quality = score(kept)
        return kept

    def report(self):
        return {"quality": list(self.quality)}


class Outsider:
    @onefold.hookimpl
    def onefold_matcher(self):
        return {"most": f"{__name__}:MostFieldsAgree", "broken": "no_such_package:Matcher"}

    @onefold.hookimpl
    def onefold_selector(self):
        return {"similarities": f"{__name__}:Similarities"}

    @onefold.hookimpl
    def onefold_blocker(self):
        return {"taken": "a:B"}

    @onefold.hookimpl(specname="onefold_blocker")
    def onefold_blocker_again(self):
        return {"taken": "c:D"}


@pytest.fixture(autouse=True)
def outsider():
    registry().manager.register(Outsider(), "outsider")
    yield
    registry().manager.unregister(name="outsider")


def test_outside_stages_mix_with_the_bundled_ones():
    frame = table(World(0).crowd())
    result = onefold.dedupe(frame.drop("entity"), selector="similarities", matcher="most")
    assert groups(result.frame, "cluster_id") == groups(frame, "entity")
    assert result.summary["stages"]["matcher"] == "most (outsider)"
    assert len(result.summary["reports"]["selector"]["quality"]) == 2


def test_a_stage_that_fails_to_load_or_clashes_is_named():
    with pytest.raises(onefold.PluginError, match="'broken' of plugin outsider"):
        onefold.dedupe("any.csv", matcher="broken")
    with pytest.raises(onefold.PluginError, match="'taken' is offered by both"):
        onefold.dedupe("any.csv", blocker="taken")
