"""The page's routes, on jobs that run in this process."""

import io

import polars as pl
import pytest
from fastapi.testclient import TestClient

import onefold
from onefold import JobSpec
from onefold_api.app import create_app
from onefold_api.review.cache import ResultCache
from onefold_api.review.local import LocalQueue
from onefold_api.review.staging import given_decisions, repeated, tables_now
from onefold_auto.matcher import SelfTaught
from onefold_auto.supervised.matcher import Supervised
from onefold_workers.store import FolderStore
from tests.bibliography import invent
from tests.invented import groups
from tests.workers.cluster import until

TOKEN = "a-token-for-the-tests"


class Review:
    """What `onefold review` serves for one job."""

    def __init__(self, folder, *inputs, job="dedupe", most_rows=10_000, **settings):
        queue = LocalQueue(folder / "scratch")
        (answers := FolderStore(folder / "home")).create()
        results = ResultCache(queue, most_rows, answers)
        app = create_app(queue, TOKEN, 10**6, results)
        self.http = TestClient(app, headers={"Authorization": f"Bearer {TOKEN}"})
        self.follow(queue.open(JobSpec(job=job, inputs=list(map(str, inputs)), **settings)))

    def follow(self, job):
        self.path = f"/jobs/{job}"
        until(lambda: self.http.get(self.path).json()["finished"])
        return self.http.get(self.path).json()

    def get(self, route, **query):
        return self.http.get(f"{self.path}/{route}", params=query).json()

    def answer(self, left_id, right_id, match):
        body = {"left_id": left_id, "right_id": right_id, "match": match}
        return self.http.put(f"{self.path}/answers", json=body)

    def rerun(self):
        return self.follow(self.http.post(f"{self.path}/rerun").json()["id"])

    def file(self, route="result"):
        return pl.read_csv(io.BytesIO(self.http.get(f"{self.path}/{route}").content))


@pytest.fixture
def file(tmp_path, people):
    people.drop("entity").write_csv(path := tmp_path / "people.csv")
    return path


@pytest.fixture
def review(tmp_path, file):
    return Review(tmp_path, file)


def test_answers_about_rows_with_no_id_outlast_a_new_row(tmp_path, people):
    (rows := people.drop("id", "entity")).write_csv(path := tmp_path / "people.csv")
    review = Review(tmp_path, path)
    review.answer("3", "9", True)
    assert review.rerun()["state"] == "done"
    assert review.get("answers") | {"same": 1, "unapplied": 0} == review.get("answers")
    (decisions := tmp_path / "d.csv").write_bytes(
        review.http.get(f"{review.path}/decisions").content
    )
    found = onefold.dedupe(pl.concat([rows[-1], rows]), decisions=decisions).frame["cluster_id"]
    assert found[3] == found[9] != found[2]


def test_a_stored_job_whose_decisions_are_row_numbers_is_repeated(tmp_path, people):
    people.drop("id", "entity").write_csv(tmp_path / "people.csv")
    (tmp_path / "d.csv").write_text("left_id,right_id,match\n3,9,1\n")
    spec = JobSpec(job="dedupe", inputs=["people.csv"], decisions="d.csv")
    (store := FolderStore(tmp_path)).create()
    assert repeated(store, spec).column("group", [2, 8]).tolist() == [0, 0]
    given = given_decisions(str(store.root / spec.decisions), spec, tables_now(store, spec))
    assert given.rows() == [("3", "9", True)]


def test_pages_and_bars_cover_the_result(review):
    result, outline = review.file(), review.get("outline")
    pages = [review.get("groups", offset=start, limit=100) for start in (0, 100, 200)]
    shown = [group for page in pages for group in page["groups"]]
    assert {frozenset(m["cells"][0] for m in g["members"]) for g in shown} == groups(
        result, "cluster_id"
    )
    assert [g["score"] for g in shown] == sorted(g["score"] for g in shown)
    for name in ("size", "score"):
        for bar in outline[f"{name}s"]:
            bounds = {f"min_{name}": bar["low"], f"below_{name}": bar["high"]}
            found = review.get("groups", **{k: v for k, v in bounds.items() if v})
            assert found["total"] == bar["count"]

    first, last = result.drop_nulls().select("first_name", "last_name").row(0)
    named = result.filter(first_name=first, last_name=last)["cluster_id"].cast(pl.String)
    found = review.get("groups", search=f"{last.upper()} {first}")["groups"]
    assert set(named) <= {group["name"] for group in found}
    assert len(found) < 4
    assert review.get("groups", search=".*")["total"] == 0


def test_a_comparison_is_the_explanation(review, file):
    one, other, *_ = review.get("groups", min_size=2)["groups"][0]["members"]
    shown = review.get("comparison", row=one["row"], other=other["row"])
    explained = onefold.dedupe(file).explain(one["cells"][0], other["cells"][0])
    assert (shown["matched"], shown["probability"]) == (True, explained.probability)
    assert "only 284 rows" in review.get("comparison", row=0, other=284)["detail"]


def test_true_answers_improve_the_result(review, people):
    entity, truth = dict(people.select("id", "entity").rows()), people.select("id", "entity")
    before = onefold.evaluate(review.file(), truth)["f1"]
    for _ in range(25):
        for asked in review.get("questions", limit=1):
            pair = asked["left_id"], asked["right_id"]
            assert review.answer(*pair, entity[pair[0]] == entity[pair[1]]).is_success
    review.rerun()
    assert 1 - onefold.evaluate(review.file(), truth)["f1"] < (1 - before) / 2
    assert review.get("answers")["unapplied"] == 0


def test_answers_are_checked_and_can_be_taken_back(review):
    review.answer("r1", "r2", True)
    review.answer("r3", "r2", True)
    refused = review.answer("r1", "r3", False)
    assert (refused.status_code, "'r1' = 'r2'" in refused.text) == (422, True)
    assert "no row with the id 'r999'" in review.answer("r1", "r999", True).text
    review.rerun()
    tally = {"same": 1, "different": 0, "unapplied": 1, "conflicts": 0}
    assert review.answer("r2", "r1", None).json() == tally
    assert review.answer("r1", "r3", False).is_success
    assert review.file("decisions").rows() == [("r2", "r3", 1), ("r1", "r3", 0)]


def test_answers_outlast_a_restart_but_not_a_change_of_the_rows(review, tmp_path, file, people):
    review.answer("r1", "r2", False)
    assert Review(tmp_path, file).get("answers")["different"] == 1
    people.drop("entity")[1:].write_csv(file)
    assert Review(tmp_path, file).get("answers")["different"] == 0
    assert "has changed since the review began" in review.rerun()["error"]


def test_a_result_is_shown_as_it_is_and_can_be_rerun(tmp_path, file):
    result = onefold.dedupe(file).frame
    edited = result.with_columns(result["cluster_id"].clone().scatter([0, 1, 2], 9000))
    edited.write_csv(path := tmp_path / "edited.csv")
    review = Review(tmp_path, path)
    assert review.file()["cluster_id"].equals(edited["cluster_id"])
    assert review.get("comparison", row=0, other=1)["matched"]
    review.answer("r5", "r6", True)
    review.rerun()
    assert review.file().columns == result.columns
    assert review.file()["cluster_id"][5:7].n_unique() == 1


def test_results_of_the_other_jobs(tmp_path):
    pl.DataFrame(
        {"left_id": ["a", "b"], "right_id": ["x", "y"], "probability": [1.0, 0.6]}
    ).write_csv(aligned := tmp_path / "aligned.csv")
    review = Review(tmp_path, aligned, job="align")
    assert [m["cells"] for m in review.get("groups")["groups"][0]["members"]] == [["b"], ["y"]]
    assert "only a dedupe or link" in review.get("questions")["detail"]

    pl.DataFrame(invent()[0]).write_ndjson(papers := tmp_path / "papers.jsonl")
    review = Review(tmp_path, papers, job="authors")
    assert review.get("groups")["total"] == review.file()["cluster_id"].n_unique() > 3


def test_requests_reach_only_uploads_and_the_named_files(review, file):
    other = file.with_name("other.csv")
    other.write_text("id,name\n1,Ann\n")
    for source in (str(other), "../other.csv"):
        refused = review.http.post("/jobs", json={"job": "dedupe", "inputs": [source]})
        assert "not a relative path inside the store" in refused.text
    for route in (f"{review.path}/groups", "/page/"):
        assert review.http.get(route, headers={"Authorization": ""}).status_code == 401
    page = review.http.get("/", headers={"Authorization": ""})
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]


def test_a_job_past_the_limit_is_not_opened(tmp_path, file):
    assert "more than 100 rows" in Review(tmp_path, file, most_rows=100).get("groups")["detail"]


def test_a_record_is_looked_up_in_the_result(review):
    row = review.file().drop_nulls().row(0, named=True)
    record = {column: row[column] for column in ("first_name", "last_name", "birth_date")}
    [best] = review.http.post(f"{review.path}/match", json={"record": record, "top": 1}).json()
    assert best["cluster_id"] == row["cluster_id"]
    assert {f["field"] for f in best["fields"] if f["similarity"] == 1} == set(record)
    refused = review.http.post(f"{review.path}/match", json={"record": {"colour": "red"}})
    assert (refused.status_code, "no column 'colour'" in refused.text) == (422, True)


def test_a_join_is_reviewed_by_its_pairs(tmp_path, people):
    sides = [tmp_path / "left.csv", tmp_path / "right.csv"]
    for start, side in enumerate(sides):
        people.drop("entity").gather_every(2, start).write_csv(side)
    review = Review(tmp_path, *sides, job="link", keep="all", top=2, apart_if="city")
    pairs = review.file().drop_nulls(["left_id", "right_id"])
    assert review.get("groups")["total"] == len(pairs) < len(review.file())
    answered = review.answer(*pairs.row(0)[:2], False)
    assert answered.is_success, answered.text
    assert review.http.get(f"{review.path}/questions").is_success


def test_an_index_is_reviewed_as_it_stands(tmp_path, people, monkeypatch):
    rows, path = people.drop("entity"), tmp_path / "index"
    decisions = pl.DataFrame({"left_id": ["r30"], "right_id": ["r31"], "match": [1]})
    onefold.dedupe(rows[20:], index=path, decisions=decisions, ignore=["zip"])
    index = onefold.Index.open(path)
    index.add(pl.concat([rows[:20], rows[40:41].with_columns(city=pl.lit("Ely"))]))
    with monkeypatch.context() as patch:
        patch.setattr(SelfTaught, "fit", None)
        patch.setattr(Supervised, "fit", None)
        review = Review(tmp_path, path)
        assert (
            review.file()
            .select("id", "cluster_id")
            .equals(index.export().frame["id", "cluster_id"])
        )
        [asked] = review.get("questions", limit=1)
    explained = index.explain(asked["left_id"], asked["right_id"])
    assert (asked["probability"], asked["matched"]) == (explained.probability, explained.matched)
    assert review.answer(asked["left_id"], asked["right_id"], True).json()["same"] == 2
    assert review.rerun()["summary"]["columns"]["zip"] == "ignored"
