import zipfile

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal
from scipy import sparse

import onefold
from onefold import InputError, JobSpec, SpecError
from onefold.cli.main import main
from onefold.pipeline.job import job_for
from tests.steps import through_the_store
from tests.views import as_table, first, found, hits, two_views

LEFT, RIGHT = two_views()
QUICK = {
    "auto": {"options": {"featurizer": {"tune": False}}},
    "anchors": {"method": "anchors", "options": {"selector": {"share": 0.8, "rounds": 2}}},
}
methods = pytest.mark.parametrize("method", QUICK)


def align(left=LEFT, right=RIGHT, anchors=60, method="auto", **settings):
    anchors = first(anchors) if isinstance(anchors, int) else anchors
    return onefold.align(left, right, anchors, **QUICK[method] | settings)


@methods
def test_finds_partners_and_passes_the_anchors_through(method):
    result = align(method=method)
    assert result.frame.columns == ["left_id", "right_id", "probability"]
    assert result.frame[:60].rows() == [(n, n, 1.0) for n in range(1, 61)]
    assert hits(result) >= 130
    assert result.frame["left_id"].is_unique().all() and result.frame["right_id"].is_unique().all()


def test_leaves_out_objects_that_have_no_partner():
    left, right = two_views(500)
    result = align(left[:300], np.vstack([right[:200], right[300:]]), 100, options={})
    assert hits(result) >= 95
    assert len(found(result)) - hits(result) <= 5


def test_expected_accuracy_is_near_the_real_one():
    result = align(*two_views(900, noise=0.5), 300)
    real = hits(result) / len(found(result))
    assert 0.3 < real < 0.85
    assert result.summary["counts"]["expected accuracy"] == pytest.approx(real, abs=0.12)


@methods
def test_says_so_when_the_spaces_are_unrelated(method):
    result = align(right=two_views(seed=1)[1], method=method)
    assert result.summary["counts"]["expected accuracy"] < 0.1
    assert "do not align" in result.summary["notes"][1]


def test_survives_wrong_anchors_and_a_wild_object():
    left, right = two_views(300)
    left[-1] = 1e30
    anchors = [(n, 11 - n) for n in range(1, 11)] + first(120)[10:]
    result = align(left, right, anchors)
    assert hits(result) >= 170
    assert result.frame["probability"].is_between(0, 1).all()


def test_top_lists_ranked_candidates():
    listed = found(align(*two_views(noise=0.7), top=5))
    assert listed["rank"].to_list() == [1, 2, 3, 4, 5] * 140
    assert (np.diff(listed["probability"].to_numpy().reshape(-1, 5)) <= 0).all()
    right = listed.filter(pl.col("left_id") == pl.col("right_id"))
    assert len(right) > len(right.filter(rank=1)) > 40


def test_a_floor_replaces_the_cut_by_expected_f1():
    options = QUICK["auto"]["options"] | {"clusterer": {"min_probability": 0.9}}
    assert found(align(*two_views(noise=0.6), options=options))["probability"].min() >= 0.9


@methods
def test_row_order_and_threads_change_nothing(method):
    left, right = map(as_table, two_views(noise=0.6))
    one = align(left, right, method=method, threads=1).frame
    left, right = (side.sample(fraction=1, shuffle=True, seed=1) for side in (left, right))
    other = align(left, right, first(60)[::-1], method, threads=3).frame
    assert_frame_equal(one, other, check_row_order=False, check_exact=True)


def test_identical_objects_are_not_paired_by_their_ids():
    left, right = LEFT.copy(), RIGHT.copy()
    left[150:], right[150:] = left[150], right[150]
    assert (found(align(left, right)).filter(pl.col("left_id") > 150)["probability"] < 0.5).all()


@methods
def test_every_step_can_travel_between_processes(method):
    spec = JobSpec(job="align", inputs=["l", "r"], anchors="a", **QUICK[method])
    result, _ = through_the_store(job_for(spec, {"l": LEFT, "r": RIGHT, "a": first(60)}).result())
    assert_frame_equal(result.frame, align(method=method).frame, check_exact=True)


@methods
def test_a_saved_model_needs_no_anchors(method, tmp_path):
    model = tmp_path / "model.zip"
    learned = align(method=method, save_model=model)
    assert_frame_equal(onefold.align(LEFT, RIGHT, first(60), model=model).frame, learned.frame)
    assert hits(onefold.align(LEFT[100:], RIGHT[100:], model=model)) >= 90
    with pytest.raises(InputError, match="expects 20 numbers"):
        onefold.align(RIGHT, LEFT, model=model)


def test_a_damaged_model_is_refused(tmp_path):
    align(save_model=tmp_path / "whole.zip")
    with zipfile.ZipFile(tmp_path / "whole.zip") as whole:
        members = {name: whole.read(name) for name in whole.namelist()}
    for broken in members.keys() - {"manifest.json"}:
        with zipfile.ZipFile(tmp_path / "broken.zip", "w") as archive:
            for name in members.keys() - {broken}:
                archive.writestr(name, members[name])
            with archive.open(broken, "w") as member:
                np.save(member, np.full((3, 3), 10**6))
        with pytest.raises(InputError, match="damaged"):
            onefold.align(LEFT, RIGHT, model=tmp_path / "broken.zip")


def test_text_is_aligned_with_sparse_counts_and_read_alike_by_a_model(tmp_path):
    random = np.random.default_rng(0)
    words = np.array(["".join(random.choice(list("abcdefghijklmnop"), 6)) for _ in range(80)])
    chosen = [random.choice(80, 6, replace=False) for _ in range(200)]
    texts = [" ".join(words[row]) for row in chosen]
    counts = sparse.csr_array(np.array([np.bincount(row, minlength=80) for row in chosen]))
    assert hits(align(texts, counts, 120, save_model=tmp_path / "m")) >= 76
    again = onefold.align(texts[190:191], counts[120:], model=tmp_path / "m")
    assert again.frame["right_id"].to_list() == [71]


def test_texts_are_paired_by_the_words_that_they_share(tmp_path):
    """No two pairs have a word in common, so the anchors teach no space."""
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnop"), (150, 12, 6))
    words = [["".join(word) for word in text] for text in letters]
    titles, abstracts = ([" ".join(text[part]) for text in words] for part in np.s_[:3, 1:])
    assert hits(align(titles, abstracts, 30, save_model=tmp_path / "m")) == 120
    again = onefold.align(titles[140:141], abstracts[100:], model=tmp_path / "m")
    assert again.frame["right_id"].to_list() == [41]


@pytest.mark.parametrize(("lefts", "rights"), [(60, 60), (60, 200), (200, 60), (61, 61)])
def test_few_or_no_objects_beside_the_anchors(lefts, rights):
    assert len(align(LEFT[:lefts], RIGHT[:rights]).frame) == min(lefts, rights)


@pytest.mark.parametrize("method", ["auto", "anchors"])
def test_the_fewest_anchors_and_one_column_are_enough_to_run(method):
    line = np.linspace(0, 1, 30)[np.random.default_rng(0).permutation(30), None]
    result = onefold.align(line, 1 - line, first(10), method=method)
    assert len(result.frame) >= 10 and result.frame["probability"].is_between(0, 1).all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"anchors": 9}, "too few anchors: anchors has 9, and align needs at least 10"),
        ({"anchors": first(5) * 4}, "has 5,"),
        ({"anchors": [(0, 0), *first(20)]}, "row 1: input 1 has no id '0'.*numbered from 1"),
        ({"anchors": [*first(20), (21, 999)]}, "row 21: input 2 has no id '999'"),
        ({"anchors": [*first(20), (3, 30)]}, "gives 3 of input 1 2 partners"),
        ({"anchors": [1, 2, 3]}, "must be pairs"),
        ({"anchors": pl.DataFrame({"a": [1], "b": [1]})}, "needs the columns left_id,right_id"),
        ({"right": np.ones((200, 4))}, "anchors of input 2 are all alike"),
        ({"ignore": ["colour"]}, "neither input has a column 'colour'"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(InputError, match=message):
        align(**given)


def test_pairs_marked_as_no_match_are_no_anchors():
    rows = [(*pair, 1) for pair in first(60)] + [(61, 62, 0)]
    anchors = pl.DataFrame(rows, ["left_id", "right_id", "match"], orient="row")
    assert_frame_equal(align(anchors=anchors).frame, align().frame)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"anchors": None}, "needs --anchors"),
        ({"selector": "ant-anchors"}, "selector 'ant-anchors' needs anchor distances"),
        ({"featurizer": "by-type"}, "featurizer 'by-type' needs fields"),
        ({"blocker": "keys-and-text"}, "blocker 'keys-and-text' needs fields"),
    ],
)
def test_a_misfit_is_refused_before_any_file_is_read(settings, message):
    with pytest.raises(SpecError, match=message):
        onefold.align("no.npy", "such.npy", **{"anchors": "file.csv"} | settings)


@pytest.mark.parametrize(
    "stages", [{"matcher": "linear-svm"}, {"matcher": "forest"}, {"clusterer": "core-edge"}]
)
def test_fitting_stages_mix(stages):
    assert hits(align(**stages)) >= 120


def test_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    as_table(LEFT).write_csv("left.csv")
    np.save("right.npy", RIGHT)
    pl.DataFrame(first(40), ["left_id", "right_id"], orient="row").write_csv("pairs.csv")
    done = CliRunner().invoke(main, "align left.csv right.npy --anchors pairs.csv -o out.csv")
    assert done.exit_code == 0 and "expected accuracy" in done.stderr
    out = pl.read_csv("out.csv")
    assert (out["left_id"] == out["right_id"]).sum() >= 195
