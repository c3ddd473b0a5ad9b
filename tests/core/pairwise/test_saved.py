import io
import json
import random
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import onefold
from onefold.pipeline import model as model_file
from tests.invented import World, table

TAUGHT, NEW = table(World(7).crowd(150, 60)), table(World(8).crowd(100, 30))
ROWS, TRUTH = NEW.drop("entity"), NEW["id", "entity"]
LABELS = TAUGHT["id", "entity"]
METHODS = {
    "auto": {},
    "supervised": {"labels": LABELS},
    "forest": {"method": "forest", "labels": LABELS, "options": {"forest": {"trees": 15}}},
    "one-class": {"method": "one-class", "options": {"selector": {"rounds": 1, "polish": 0}}},
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    paths = {name: tmp_path_factory.mktemp("models") / name for name in METHODS}
    for name, settings in METHODS.items():
        onefold.dedupe(TAUGHT.drop("entity"), save_model=paths[name], **settings)
    return paths


@pytest.fixture
def altered(models, tmp_path):
    def altered(change, method="forest"):
        with zipfile.ZipFile(models[method]) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        change(members)
        with zipfile.ZipFile(tmp_path / "altered", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return tmp_path / "altered"

    return altered


def reworded(old, new):
    def change(members):
        assert old.encode() in members["manifest.json"]
        members["manifest.json"] = members["manifest.json"].replace(old.encode(), new.encode())

    return change


def with_array(name, change):
    def replace(members):
        buffer = io.BytesIO()
        np.save(buffer, change(np.load(io.BytesIO(members[name]))))
        members[name] = buffer.getvalue()

    return replace


@pytest.mark.parametrize("method", METHODS)
def test_a_model_resolves_a_new_table_whatever_its_column_order(models, method):
    rows = ROWS.select(pl.lit("x").alias("note"), *reversed(ROWS.columns))
    result = onefold.dedupe(rows, model=models[method])
    assert onefold.evaluate(result, TRUTH)["f1"] > 0.85
    assert result.summary["columns"]["note"] == "not in the model"


@pytest.mark.parametrize("method", ["auto", "one-class"])
def test_a_model_repeats_its_own_run_and_its_own_bytes(models, method, tmp_path):
    rows = TAUGHT.drop("entity")
    learned = onefold.dedupe(rows, save_model=tmp_path / "again", **METHODS[method])
    assert (tmp_path / "again").read_bytes() == models[method].read_bytes()
    assert onefold.dedupe(rows, model=models[method]).frame.equals(learned.frame)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_holds_no_cell_and_copes_with_an_empty_column(models, method):
    with zipfile.ZipFile(models[method]) as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert not any(name.lower().encode() in content for name in TAUGHT["last_name"])
    rows = ROWS.with_columns(city=pl.lit(None, pl.String))
    assert onefold.evaluate(onefold.dedupe(rows, model=models[method]), TRUTH)["precision"] > 0.85


def test_the_committed_model_of_format_1_still_opens():
    result = onefold.dedupe(ROWS, model=Path(__file__).with_name("forest-format-1.zip"))
    assert onefold.evaluate(result, TRUTH)["f1"] > 0.85


def test_classes_may_move_within_their_package(altered, models):
    moved = altered(reworded("onefold.toolkit.trees:Trees", "onefold.elsewhere:Trees"))
    expected = onefold.dedupe(ROWS, model=models["forest"]).frame
    assert onefold.dedupe(ROWS, model=moved).frame.equals(expected)


def test_only_unfitted_stages_may_be_changed(models):
    result = onefold.dedupe(ROWS, model=models["forest"], clusterer="density-peaks")
    assert result.summary["stages"]["clusterer"].startswith("density-peaks")
    for settings in (
        {"matcher": "svm"},
        {"featurizer": "by-type"},
        {"method": "one-class"},
        {"selector": "ant-features"},
        {"options": {"forest": {"trees": 3}}},
        {"options": {"cosine": {"terms": "words"}}},
        {"labels": LABELS},
        {"ignore": ["city"]},
    ):
        with pytest.raises(onefold.SpecError, match="model"):
            onefold.dedupe(ROWS, model=models["forest"], **settings)


def test_another_table_or_job_is_refused(models):
    with pytest.raises(onefold.InputError, match="no column 'email', which the model"):
        onefold.dedupe(ROWS.drop("email"), model=models["forest"])
    with pytest.raises(onefold.InputError, match="for 'dedupe' jobs"):
        onefold.link(ROWS, ROWS, model=models["forest"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (reworded('"version": 1', '"version": 2'), "in model format 2"),
        (reworded('"name": "forest"', '"name": "jungle"'), "needs the matcher 'jungle'"),
        (reworded("onefold.toolkit.trees:Trees", "os:system"), "no loaded plugin"),
        (reworded('"width": 8', '"width": 800'), "other columns"),
        (reworded('"width": 8', '"width": 8, "validate": 0'), "hides a method"),
        (reworded('"state": ', '"state": ' + "[" * 100_000), "damaged"),
        (with_array("1.npy", lambda child: child + 10**6), "out of range"),
        (with_array("1.npy", lambda child: child * 0 + 1), "loop"),
        (with_array("2.npy", lambda feature: feature - 1), "out of range"),
        (with_array("3.npy", lambda threshold: threshold[:-1]), "wrong shape"),
        (with_array("3.npy", lambda threshold: threshold.astype(object)), "not plain"),
        (lambda members: members.update({"0.npy": members["0.npy"][:-4]}), "size that it claims"),
        (lambda members: members.pop("4.npy"), "damaged"),
        (lambda members: members.pop("manifest.json"), "not a Onefold model"),
        (lambda members: members.update({"9.json": bytes(17 << 20)}), "JSON is over 16 MB"),
    ],
)
def test_a_bad_model_gets_a_line(altered, change, message):
    with pytest.raises(onefold.InputError, match=message):
        onefold.dedupe(ROWS, model=altered(change))


def test_files_that_are_no_model(models, tmp_path, monkeypatch):
    for content in (b"", b"id,name\n", models["forest"].read_bytes()[:-200]):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(onefold.InputError, match="not a Onefold model"):
            onefold.dedupe(ROWS, model=tmp_path / "model")
    with pytest.raises(onefold.InputError, match="cannot read"):
        onefold.dedupe(ROWS, model=tmp_path / "absent")
    monkeypatch.setattr(model_file, "LARGEST_MODEL", 100)
    with pytest.raises(onefold.InputError, match="it is over"):
        onefold.dedupe(ROWS, model=models["forest"])


def slots(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from slots(tree[key])


@pytest.mark.parametrize("method", METHODS)
def test_any_odd_value_gives_a_result_or_a_line(altered, method):
    draw, refused = random.Random(0), 0

    def spoil(members):
        manifest = json.loads(members["manifest.json"])
        holder, key = draw.choice(list(slots(manifest)))
        holder[key] = draw.choice([None, -1, 10**12, "x", [], {}, 0.5, {"blob": "0"}])
        members["manifest.json"] = json.dumps(manifest)

    for _ in range(25):
        try:
            assert len(onefold.dedupe(ROWS[:40], model=altered(spoil, method)).frame) == 40
        except onefold.OnefoldError as error:
            refused += "\n" not in str(error)
    assert refused > 5
