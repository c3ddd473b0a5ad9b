"""Stages from outside join the pipeline through the hooks alone."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import onefold
from onefold.plugin.data import Feature, Features, Training
from onefold.plugin.fields import FieldType
from onefold.plugin.registry import Registry, registry
from onefold.plugin.stages import Matcher, Selector
from onefold.plugin.state import pack, unpack
from onefold.testing import checks
from onefold.testing.samples import words as made_up_words
from onefold.toolkit.classifier import Classifier
from onefold.toolkit.text import words
from tests.benchmarks.domains import invented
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


class Keeping(MostFieldsAgree):
    def fit(self, training):
        self.parts = {"scaler": StandardScaler()}


class Counted(Classifier):
    most_examples, fits = 40, 0

    def estimator(self):
        Counted.fits += 1
        time.sleep(0.05)
        return LogisticRegression()


class Blurb(FieldType):
    role, chance, wordy = "title", 1e-5, True

    def recognise(self, column):
        return 0

    def normalise(self, values):
        return words(values)

    def compare(self, field, left, right):
        return 0.95 * field.text.overlap(left, right)


class Outsider:
    @onefold.hookimpl
    def onefold_matcher(self):
        classes = "MostFieldsAgree TooFew Crashing Moody Relative Unstorable Similarities Absent"
        classes += " Keeping Counted"
        offers = {name: f"{__name__}:{name}" for name in classes.split()}
        return offers | {"self-taught": f"{__name__}:TooFew"}

    @onefold.hookimpl
    def onefold_selector(self):
        return {"similarities": f"{__name__}:Similarities"}

    @onefold.hookimpl
    def onefold_field_type(self):
        return {"broken": "no_such_package:Type", "blurb": f"{__name__}:Blurb"}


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
    with pytest.raises((AssertionError, onefold.PluginError)):
        check()


@pytest.mark.parametrize(
    "method", ["recognise", "normalise", "reconcile", "keys", "numbers", "compare"]
)
def test_the_contract_catches_a_field_type_that_raises(method, monkeypatch):
    faulty = type("Faulty", (Blurb,), {method: lambda self, *given: {}["oops"]})
    monkeypatch.setitem(globals(), "Blurb", faulty)
    for check in checks("field_type", "blurb"):
        with pytest.raises(onefold.PluginError, match=f"failed in {method}: KeyError"):
            check()


def test_a_plugins_title_can_name_the_thing():
    frame = invented("films", 400, 0)
    result = onefold.dedupe(frame.drop("entity"), types={"title": "blurb"})
    assert "known by 'title'" in result.summary["verdict"]
    assert onefold.evaluate(result, frame.select("id", "entity"))["f1"] > 0.8


@pytest.mark.parametrize("wordy", [True, False])
def test_a_wordy_type_joins_the_search_by_text(wordy, monkeypatch):
    monkeypatch.setattr(Blurb, "role", "detail")
    monkeypatch.setattr(Blurb, "wordy", wordy)
    draw = np.random.default_rng(0)
    titles, tags = ([" ".join(made_up_words(draw, 3)) for _ in range(300)] for _ in "ab")
    tags[1] = " ".join(tags[0].split()[::-1])
    frame = pl.DataFrame({"title": titles, "tags": tags})
    result = onefold.dedupe(frame, types={"tags": "blurb"}, entity="work")
    assert result.explain(1, 2).compared == wordy


def test_saving_an_estimator_is_refused_in_words(tmp_path):
    frame = table(World(0).crowd()).drop("entity")
    with pytest.raises(
        onefold.PluginError, match=r"Keeping.parts holds a StandardScaler.*Classifier"
    ):
        onefold.dedupe(
            frame, matcher="Keeping", save_model=tmp_path / "m", output=tmp_path / "o.csv"
        )
    assert not list(tmp_path.iterdir())


def test_a_classifier_is_fitted_once_in_a_process_and_says_when_it_samples():
    values = np.linspace(0, 1, 100, dtype=np.float32)[:, None]
    features, matcher = Features((Feature("x"),), values), Counted()
    matcher.fit(Training(None, None, features, None, (values[:, 0] > 0.5).astype(np.int8)))
    assert Counted.fits == 1
    assert matcher.report() == {"notes": ["The matcher learned from 34 of the 100 labelled pairs."]}
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(unpack(*pack(matcher)).predict, [features] * 4))
    np.testing.assert_array_equal(answers, [matcher.predict(features)] * 4)
    assert Counted.fits == 2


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
