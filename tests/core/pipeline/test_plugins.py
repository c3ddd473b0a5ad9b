"""Stages from outside join the pipeline through the hooks alone."""

import numpy as np
import pytest

import onefold
from onefold.plugin.registry import Registry, registry
from onefold.plugin.stages import Matcher, Selector
from onefold.testing import checks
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


class TooFew(MostFieldsAgree):
    def predict(self, features):
        return np.ones(1)


class Crashing(MostFieldsAgree):
    def fit(self, training):
        raise KeyError("oops")


class Moody(MostFieldsAgree):
    def predict(self, features):
        return np.random.default_rng().random(len(features))


class Relative(MostFieldsAgree):
    def predict(self, features):
        return np.full(len(features), 1 / (len(features) + 1))


class Unstorable(MostFieldsAgree):
    def fit(self, training):
        self.rule = lambda: None


class Outsider:
    @onefold.hookimpl
    def onefold_matcher(self):
        classes = "MostFieldsAgree TooFew Crashing Moody Relative Unstorable Similarities Absent"
        offers = {name: f"{__name__}:{name}" for name in classes.split()}
        return offers | {"self-taught": f"{__name__}:TooFew"}

    @onefold.hookimpl
    def onefold_selector(self):
        return {"similarities": f"{__name__}:Similarities"}

    @onefold.hookimpl
    def onefold_field_type(self):
        return {"broken": "no_such_package:Type"}


@pytest.fixture(autouse=True)
def outsider():
    registry().manager.register(Outsider(), "outsider")
    yield
    registry().manager.unregister(name="outsider")
    registry().failures.clear()


def test_outside_stages_mix_with_the_bundled_ones():
    frame = table(World(0).crowd())
    result = onefold.dedupe(
        frame.drop("entity"), selector="similarities", matcher="MostFieldsAgree"
    )
    assert groups(result.frame, "cluster_id") == groups(frame, "entity")
    assert result.summary["stages"]["matcher"] == "MostFieldsAgree (outsider)"
    assert len(result.summary["reports"]["selector"]["quality"]) == 2


@pytest.mark.parametrize(
    ("matcher", "message"),
    [
        ("Absent", "'Absent' of plugin outsider failed to load"),
        ("Similarities", "'Similarities' of plugin outsider is not a subclass of Matcher"),
        ("TooFew", "'TooFew' of plugin outsider returned the wrong thing: predict must give"),
        ("Crashing", "'Crashing' of plugin outsider failed in fit: KeyError"),
        ("self-taught", r"offered by both auto \(onefold .*\) and outsider"),
    ],
)
def test_a_faulty_stage_is_named_and_the_rest_keep_working(matcher, message):
    frame = table(World(0).crowd())
    with pytest.raises(onefold.PluginError, match=message):
        onefold.dedupe(frame.drop("entity"), matcher=matcher)
    result = onefold.dedupe(frame.drop("entity"))
    assert groups(result.frame, "cluster_id") == groups(frame, "entity")


@pytest.mark.parametrize(
    ("matcher", "broken"),
    [
        ("TooFew", "shapes"),
        ("Moody", "determinism"),
        ("Relative", "empty_and_one_row"),
        ("Unstorable", "save_and_load"),
    ],
)
def test_the_contract_catches_a_faulty_stage(matcher, broken):
    (check,) = (check for check in checks("matcher", matcher) if str(check).endswith(broken))
    with pytest.raises((AssertionError, TypeError, onefold.PluginError)):
        check()


HOOK = "from onefold import hookimpl\n@hookimpl\n"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_package", "No module named 'no_such_package'"),
        ("ONEFOLD_API = 99", "needs plugin API 99, and this Onefold has 1"),
        (HOOK + "def onefold_macher(): pass", "unknown hook 'onefold_macher'"),
        (HOOK + "def onefold_matcher(): return 1 / 0", "ZeroDivisionError"),
        (HOOK + "def onefold_matcher(): return ['mine']", "must map names to str values"),
    ],
)
def test_a_plugin_that_cannot_register_is_named(tmp_path, monkeypatch, source, reason):
    (info := tmp_path / "faulty-2.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: faulty\nVersion: 2.0\n")
    (info / "entry_points.txt").write_text(f"[onefold]\nfaulty = {tmp_path.name}\n")
    (tmp_path / f"{tmp_path.name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    plugins = Registry()
    with pytest.raises(onefold.SpecError, match=f"plugin faulty failed: .*{reason}"):
        plugins.find("matcher", "mine")
    assert plugins.find("matcher", "self-taught").plugin == "auto"
