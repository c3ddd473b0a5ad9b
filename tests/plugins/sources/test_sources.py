import gzip
import io
import json
import os
import random
import shutil
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import onefold
from onefold import InputError, JobSpec, OnefoldError, OutputError, SpecError, hookimpl
from onefold.cli.main import main
from onefold.files import limits as file_limits
from onefold.pipeline.job import job_for
from onefold.plugin.data import Clusters
from onefold.plugin.registry import registry
from onefold.plugin.stages import Clusterer
from onefold_sources import job as job_module
from onefold_sources.forms import limits
from tests.forms import (
    SUBJECTS,
    as_html,
    as_items,
    as_lines,
    as_xml,
    invented,
    subjects_by_cluster,
    write_folder,
)
from tests.steps import through_the_store

FORMS = invented()
METHODS = ["auto", "dirichlet"]


def rows(*inputs, **settings):
    return onefold.sources(*inputs, **settings).frame.sort("id")


def notes(frame):
    return dict(frame.drop_nulls("note").select("id", "note").rows())


@pytest.fixture(scope="module")
def expected():
    return rows(as_items(FORMS))


@pytest.fixture
def pages(tmp_path):
    return write_folder(tmp_path / "pages", FORMS)


@pytest.mark.parametrize("featurizer", ["term-weights", "hdp"])
@pytest.mark.parametrize("clusterer", ["subjects", "dp-mixture"])
def test_stages_mix_and_find_the_subjects(featurizer, clusterer):
    frame = rows(as_items(FORMS), featurizer=featurizer, clusterer=clusterer)
    assert sorted(subjects_by_cluster(frame).values()) == ["books", "cars", "flights"]
    assert frame["confidence"].is_between(0.5, 1).all()


def test_top_terms_are_words_of_the_subject(expected):
    assert expected.columns == ["id", "cluster_id", "confidence", "top_terms", "note"]
    for name, terms in expected.select("id", "top_terms").rows():
        assert set(terms.split()) < {label.lower() for label in SUBJECTS[name.split("-")[0]]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"featurizer": "cosine"}, "the featurizer 'cosine' needs fields"),
        ({"clusterer": "core-edge"}, "the clusterer 'core-edge' needs probabilities"),
        ({"matcher": "forest"}, "the matcher 'forest' needs"),
        ({"options": {"subjects": {"likeness": 0}}}, "clusterer 'subjects', option likeness"),
    ],
)
def test_a_misfit_is_refused_by_name_before_reading(settings, message):
    with pytest.raises(SpecError, match=message):
        onefold.sources("no such folder", **settings)


class ByLargestColumn(Clusterer):
    needs = frozenset({"record features"})

    def cluster(self, evidence):
        values = evidence.record_features.values
        return Clusters(values.argmax(1), np.ones(len(values)))

    @staticmethod
    @hookimpl
    def onefold_clusterer():
        return {"largest-column": f"{__name__}:ByLargestColumn"}


def test_any_clusterer_of_record_features_fits_but_cannot_be_saved(tmp_path):
    registry().manager.register(ByLargestColumn)
    try:
        frame = rows(as_items(FORMS), featurizer="hdp", clusterer="largest-column")
        assert set(subjects_by_cluster(frame).values()) == {"books", "cars", "flights"}
        with pytest.raises(SpecError, match="'largest-column' cannot place new sources"):
            rows(as_items(FORMS), clusterer="largest-column", save_model=tmp_path / "model")
    finally:
        registry().manager.unregister(ByLargestColumn)


def test_every_format_gives_the_same_rows(tmp_path, pages, expected):
    (tmp_path / "forms.jsonl.gz").write_bytes(gzip.compress(as_lines(FORMS).encode()))
    (tmp_path / "forms.json").write_text(json.dumps(as_items(FORMS), indent=2))
    (tmp_path / "forms.txt").write_text(as_lines(FORMS), encoding="utf-8-sig")
    (tmp_path / "wide.JSONL").write_text(as_lines(FORMS).lower(), "utf-16", newline="\r\n")
    xml = write_folder(tmp_path / "xml", FORMS, as_xml, ".xml")
    archives = [shutil.make_archive(tmp_path / "all", kind, pages) for kind in ("zip", "gztar")]
    files = [
        tmp_path / name for name in ("forms.jsonl.gz", "forms.json", "forms.txt", "wide.JSONL")
    ]
    frames = [pl.DataFrame(as_items(FORMS)), pd.DataFrame(as_items(FORMS))]
    for given in [pages, xml, *archives, *files, *frames]:
        assert rows(given).equals(expected)
    assert rows(*pages.iterdir()).equals(expected)


@pytest.mark.parametrize("method", METHODS)
def test_order_shards_and_threads_change_nothing(method, pages, monkeypatch):
    items = as_items(FORMS)
    random.Random(0).shuffle(items)
    whole = rows(items, method=method, threads=1)
    monkeypatch.setattr(job_module, "SHARD", 5)
    assert rows(pages, method=method, threads=2).equals(whole)
    assert rows(items, method=method).equals(whole)


@pytest.mark.parametrize("method", METHODS)
def test_steps_can_pass_between_workers(method, pages):
    spec = JobSpec(job="sources", inputs=[str(pages)], method=method)
    assert through_the_store(job_for(spec).result())[0].frame.equals(onefold.run(spec).frame)


def test_a_broken_source_is_reported_in_its_row_and_stops_nothing(tmp_path, pages, expected):
    (tmp_path / "outside.html").write_text(as_html(["Secret", "Words", "Here"]))
    (pages / "link.html").symlink_to(tmp_path / "outside.html")
    (pages / "dangling.html").symlink_to(pages / "gone.html")
    (pages / "cut.xml").write_text("<source><form>")
    (pages / "deep.html").write_text("<div>" * 5000)
    (pages / "empty.html").touch()
    (pages / "false.zip").write_text("not an archive")
    (pages / "wordless.html").write_text("<form><input name=q></form>")
    with (pages / "huge.html").open("wb") as file:
        file.truncate(limits.SOURCE_BYTES + 1)
    (pages / "logo.png").write_bytes(b"\x89PNG")
    (pages / ".hidden.html").touch()
    os.mkfifo(pages / "pipe.html")
    result = onefold.sources(pages)
    reasons = {
        "cut": "not well-formed XML",
        "dangling": "cannot read the file",
        "deep": "nested deeper than the limit",
        "empty": "no form",
        "false": "not a zip or tar archive",
        "huge": "larger than the limit of 16 MiB",
        "link": "a link that leads out of the folder",
        "wordless": "too little text",
    }
    found = notes(result.frame)
    assert {name: found[name][: len(reasons[name])] for name in found} == reasons
    broken = result.frame.drop_nulls("note")
    assert broken["cluster_id"].to_list() == list(range(4, 12))
    assert broken["confidence"].sum() == 0
    assert result.frame.filter(pl.col("note").is_null()).sort("id").equals(expected)
    counts = result.summary["counts"]
    assert (counts["not read"], counts["other files passed over"]) == (7, 1)


def test_limits_on_archives(tmp_path, pages, monkeypatch):
    inner = shutil.make_archive(tmp_path / "inner", "zip", pages)
    with zipfile.ZipFile(tmp_path / "outer.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(inner, "inner.zip")
        archive.writestr("../../cars.html", as_html(SUBJECTS["cars"]))
        archive.writestr("huge.html", b" " * (limits.SOURCE_BYTES + 1))
    assert notes(rows(tmp_path / "outer.zip")) == {
        "huge": "larger than the limit of 16 MiB for one source",
        "inner": "an archive within an archive, which is not opened",
    }
    monkeypatch.setattr(file_limits, "EXPANDED_BYTES", 1 << 20)
    with pytest.raises(InputError, match="expands past the limit of 200 times"):
        rows(tmp_path / "outer.zip")


def test_clashing_stems_take_more_of_their_path(tmp_path):
    for name in ("a/index.html", "b/index.html", "b/index.htm", "b/shop.example.html"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(as_html(SUBJECTS["cars"]))
    ids = ["a/index", "b/index.htm", "b/index.html", "shop.example"]
    assert rows(tmp_path)["id"].to_list() == ids
    assert rows(tmp_path / "a/index.html", tmp_path / "b/index.html")["id"].to_list() == [
        "1/index.html",
        "2/index.html",
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,name\n1,Ann\n", "is a table with no column named html or attributes"),
        ("a.txt", "Ann", "is not HTML, WARC, TEL-8 XML, JSON Lines or an archive"),
        ("a.html", "<p>Hello", r"found no form to read in .* \(a.html: no form\)"),
        ("a.jsonl", "", "found no form to read"),
        ("a.jsonl", '{"id": 1, "labels": ["a"]}\n' * 2, "a.jsonl has two sources with the id '1'"),
        ("gone", None, "cannot read .*gone: No such file"),
    ],
)
def test_unusable_input(tmp_path, name, text, message):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        rows(tmp_path / name)


def test_output_never_replaces_a_file_that_is_read(pages):
    (kept := pages / "more.jsonl").write_text('["Make"]\n')
    with pytest.raises(OutputError, match="is also an input"):
        rows(pages, output=kept)
    assert kept.read_text() == '["Make"]\n'
    assert rows(pages, output=pages / "out.csv").equals(rows(pages, output=pages / "out.csv"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("forms", "clusters"),
    [
        ([["Make"]], 1),
        ([["Make", "Model"]] * 3, 1),
        ([["Make", "Model"], ["Author", "Title"]], 2),
        ([["Make", "Model", "Fuel"], ["Make", "Model", "Fuel", "Doors"]], 1),
    ],
)
def test_very_few_sources(method, forms, clusters):
    assert rows(forms, method=method)["cluster_id"].n_unique() == clusters


@pytest.mark.parametrize("method", METHODS)
def test_a_model_places_new_sources_and_opens_a_cluster(method, tmp_path):
    first, second = tmp_path / "first.model", tmp_path / "second.model"
    learned = rows(as_items(FORMS), method=method, save_model=first)
    known = subjects_by_cluster(learned)
    assert rows(as_items(FORMS), model=first).drop("confidence").equals(learned.drop("confidence"))

    later = as_items(invented(["cars"], 3, seed=1) | invented(["recipes"], 8, seed=1))
    cars = next(number for number, subject in known.items() if subject == "cars")
    placed = onefold.sources(later, model=first, save_model=second)
    assert subjects_by_cluster(placed.frame) == {cars: "cars", 4: "recipes"}
    assert placed.summary["counts"]["new clusters"] == 1

    last = rows(as_items(invented(["recipes", "jobs"], 8, seed=2)), model=second)
    assert subjects_by_cluster(last) == {4: "recipes", 5: "jobs"}
    alone = rows([SUBJECTS["cars"], SUBJECTS["jobs"]], model=first)
    assert alone["cluster_id"].to_list() == [cars, 4]


@pytest.mark.parametrize("method", METHODS)
def test_a_tampered_model_gives_a_result_or_a_clear_error(method, tmp_path):
    model, options = tmp_path / "model", {"hdp": {"chains": 1}} if method == "dirichlet" else {}
    rows(as_items(FORMS), method=method, options=options, save_model=model)
    with zipfile.ZipFile(model) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    refused = 0
    for name in (name for name in members if name.endswith(".npy")):
        array = np.load(io.BytesIO(members[name]))
        for changed in (array[1:], -array - 1, array + 10**6, array * 0):
            np.save(buffer := io.BytesIO(), changed)
            with zipfile.ZipFile(model, "w") as archive:
                for member, data in (members | {name: buffer.getvalue()}).items():
                    archive.writestr(member, data)
            try:
                assert rows([SUBJECTS["cars"]], model=model)["confidence"].is_between(0, 1).all()
            except OnefoldError as error:
                refused += "is damaged" in str(error)
    assert refused >= 10


def test_command_line(tmp_path, pages):
    out, truth = tmp_path / "out.csv", tmp_path / "truth.csv"
    truth.write_text("id,entity\n" + "".join(f"{name},{name.split('-')[0]}\n" for name in FORMS))
    run = CliRunner().invoke(main, ["sources", str(pages), "-o", str(out)])
    assert (run.exit_code, run.stdout) == (0, "")
    assert "main clusters" in run.stderr
    scored = CliRunner().invoke(main, ["evaluate", str(out), str(truth)])
    assert scored.stdout.splitlines()[-1].split() == ["flights", "1.0000", "0.0000"]
