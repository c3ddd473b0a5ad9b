import random

import polars as pl
import pytest
from click.testing import CliRunner

import onefold
from onefold.cli.main import main
from onefold.pipeline.job import job_for
from tests.bibliography import f1, invent
from tests.steps import through_the_store

PAPERS, TRUTH = invent()
LABELS = pl.DataFrame({"id": list(TRUTH), "entity": list(TRUTH.values())})[:96]


def clusters(papers, **settings):
    return onefold.authors(papers, **settings).frame["cluster_id"].to_list()


def alike(*names, orcids=()):
    """Papers that differ in nothing but the author to resolve."""
    shared = {"title": "Tides of Europa", "org": "Tide Lab", "coauthors": "Ann Quist; Olu Ekwueme"}
    orcids = [digit and f"0000-0000-0000-000{digit}" for digit in orcids] or [None] * len(names)
    return [shared | {"name": n, "orcid": o} for n, o in zip(names, orcids, strict=True)]


def test_the_command_splits_names_into_people(tmp_path):
    pl.DataFrame(PAPERS).write_ndjson(tmp_path / "papers.jsonl")
    arguments = ["authors", str(tmp_path / "papers.jsonl"), "-o", str(tmp_path / "out.csv")]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    frame = pl.read_csv(tmp_path / "out.csv")
    assert frame.columns == ["id", "name", "cluster_id", "confidence"]
    assert frame["id"].to_list() == list(TRUTH)
    assert frame["confidence"].is_between(0, 1).all()
    assert f1(frame, TRUTH) > 0.95


def test_with_no_author_marked_every_authorship_is_resolved():
    papers = [{k: v for k, v in p.items() if k not in ("name", "author_index")} for p in PAPERS]
    frame = onefold.authors(papers).frame
    assert len(frame) == 3 * len(papers)
    assert f1(frame.filter(author_index=0), TRUTH) > 0.95
    others = frame.filter(pl.col("author_index") > 0)
    assert others["cluster_id"].n_unique() == others["name"].n_unique()


def test_a_paper_with_no_author_is_counted():
    result = onefold.authors([{"title": "Tides", "authors": "Ann Quist"}, {"title": "Editorial"}])
    assert result.frame.select("id", "name").rows() == [("1", "Ann Quist")]
    assert result.summary["counts"]["papers left out, as they name no author"] == 1


def test_variants_meet():
    assert clusters(alike("J. Smith", "Smith, John", "John A. Smith")) == [1, 1, 1]
    assert clusters(alike("Wang Wei", "Wei Wang", "王伟", "Wang, W.")) == [1, 1, 1, 1]


@pytest.mark.parametrize("clusterer", ["pooling", "propagation", "transitive-closure"])
def test_an_initial_or_a_missing_orcid_is_no_bridge(clusterer):
    john, initial, james = clusters(alike("John Li", "J. Li", "James Li"), clusterer=clusterer)
    assert john != james and initial in (john, james)
    one, none, other = clusters(alike(*["Jo Ng"] * 3, orcids=[1, None, 2]), clusterer=clusterer)
    assert one != other and none in (one, other)


def test_one_orcid_is_one_person_whatever_the_papers():
    papers = [{"name": "Wei Wang", "title": title} for title in ("Tides", "Mice")]
    assert clusters(papers) == [1, 2]
    assert clusters([paper | {"orcid": "0000-0002-1825-0097"} for paper in papers]) == [1, 1]


def test_one_orcid_is_one_person_whatever_the_spelling():
    papers = alike("Amy Wood", "Amy Richards", "A. Wood", "Amy Stone", orcids=[1, 1, None, None])
    assert clusters(papers) == [1, 1, 1, 2]


@pytest.mark.parametrize("filler", ["et al.", "others", "The Norstead Consortium", "ATLAS Group"])
def test_what_is_no_person_is_no_coauthor(filler):
    papers = [{"name": "Wei Wang", "title": title} for title in ("Tides", "Mice")]
    assert clusters([p | {"authors": f"Wei Wang; {filler}"} for p in papers]) == [1, 2]
    assert clusters([p | {"authors": "Wei Wang; Olu Ekwueme"} for p in papers]) == [1, 1]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"email": "ww@tides.example"}, {"org": "Mouse House. WW@tides.example."}),
        ({"references": ["W1", "W2"]}, {"references": "W2; W1"}),
        ({"doi": "10.1000/Tides"}, {"references": [{"DOI": "https://doi.org/10.1000/tides"}]}),
    ],
    ids=["email", "shared references", "self-citation"],
)
def test_emails_and_references_join_papers(one, other):
    papers = [{"name": "Wei Wang", "title": title} for title in ("Tides", "Mice", "Steel")]
    assert clusters([papers[0] | one, papers[1] | other, papers[2]]) == [1, 1, 2]


def test_namesakes_of_a_rare_name_with_their_own_coauthors_and_places_stay_apart():
    papers, truth = invent(["Zebulon Quackenbush"], each=8)
    places = {truth[p["id"]]: p["authors"][0]["org"] for p in papers if p["authors"][0]["org"]}
    papers = [
        p | {"title": "Tides of Europa", "venue": "Icarus", "org": places[truth[p["id"]]]}
        for p in papers
    ]
    assert f1(onefold.authors(papers).frame, truth) == 1


def test_the_file_shows_whether_names_are_shared():
    """Two papers with only a name in common are one person's where names are seldom shared."""
    names = list({paper["authors"][1]["name"] for paper in invent(["A"], 80, 1)[0]})
    lone = [{"id": title, "name": "Ann Quist", "title": title} for title in ("Tides", "Mice")]
    found = [clusters(lone + invent(names, people, 4)[0])[:2] for people in (1, 4)]
    assert [one == other for one, other in found] == [True, False]


def test_two_namesakes_on_one_paper_are_two_people():
    papers = [{"title": "Tides", "authors": "Wei Wang; Ann Quist; Wei Wang"}] * 3
    frame = onefold.authors(papers).frame
    assert not frame.select("id", "cluster_id").is_duplicated().any()


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_name_and_nothing_else(count):
    assert clusters([{"name": "Wei Wang"}] * count) == list(range(1, count + 1))


def test_a_vast_collaboration_costs_a_bounded_amount_for_each_author():
    names = [paper["authors"][1]["name"] for paper in invent(["A"], 300, 1)[0]]
    result = onefold.authors([{"title": title, "authors": names} for title in ("Tides", "Mice")])
    assert result.summary["counts"]["people"] == 300


def test_labels_are_kept_to():
    papers = [*alike(*["Wei Wang"] * 3), {"name": "Wei Wang", "title": "Mice"}]
    entities = pl.DataFrame({"id": ["1", "2", "4"], "entity": ["a", "b", "b"]})
    pairs = pl.DataFrame({"left_id": [1, 2], "right_id": [2, 4], "match": [0, 1]})
    for labels in (entities, pairs):
        found = clusters(papers, labels=labels)
        assert found[0] != found[1] == found[3]


def test_labels_teach_what_the_prior_has_wrong():
    """Here everyone gives the same organisation, so that it says nothing."""
    papers = [p | {"authors": [{"name": p["name"], "org": "Tide Lab"}]} for p in PAPERS]
    before, after = (onefold.authors(papers, labels=told).frame[96:] for told in (None, LABELS))
    assert f1(before, TRUTH) < 0.6 < 0.9 < f1(after, TRUTH)


@pytest.mark.parametrize("method", ["auto", "forest"])
def test_a_saved_model_resolves_other_papers(tmp_path, method):
    onefold.authors(PAPERS, method=method, labels=LABELS, save_model=tmp_path / "model.zip")
    papers, truth = invent(seed=1)
    assert f1(onefold.authors(papers, model=tmp_path / "model.zip").frame, truth) > 0.9


def test_names_spread_over_parts_that_any_process_can_run():
    papers, _ = invent([f"{given} Wang" for given in ("Wei", "Lei", "Jun", "Hui")], people=30)
    job = job_for(onefold.JobSpec(job="authors", inputs=["in"]), {"in": papers})
    result, parts = through_the_store(job.result())
    assert parts["resolve"] > 1
    shuffled = random.Random(0).sample(papers, len(papers))
    assert result.frame.sort("id").equals(onefold.authors(shuffled).frame.sort("id"))


def test_a_big_name_gets_a_bounded_number_of_pairs_for_each_paper():
    papers, truth = invent(["Wei Wang"], people=100)
    result = onefold.authors(papers)
    assert result.summary["counts"]["pairs compared"] < 60 * len(papers)
    assert f1(result.frame, truth) > 0.9


def test_a_stage_that_does_not_fit_is_refused_by_name():
    with pytest.raises(onefold.SpecError, match="'pooling' needs pooled features"):
        onefold.authors(PAPERS, featurizer="cosine")


def test_labels_teach_that_years_tell_people_apart():
    """Here everyone has one subject, and each person a decade."""
    own = {"title": "Tides of Europa", "venue": "Icarus"}
    papers = [
        p | own | {"year": 1940 + 20 * int(TRUTH[p["id"]][-1]), "authors": [{"name": p["name"]}]}
        for p in PAPERS
    ]
    before, after = (onefold.authors(papers, labels=told).frame[96:] for told in (None, LABELS))
    assert f1(before, TRUTH) < 0.6 < 0.9 < f1(after, TRUTH)


def test_the_matcher_learns_from_the_columns_that_a_selector_keeps():
    options = {"selector": {"rounds": 1, "largest": 2, "polish": 0}}
    result = onefold.authors(PAPERS, labels=LABELS, selector="ant-features", options=options)
    assert 0 < len(result.summary["reports"]["matcher"]["weights"]) <= 2
