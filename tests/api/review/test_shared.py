"""Reviews under `onefold serve`: several API processes and reviewers, on one queue and store."""

import gc
import json
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import psycopg
import pytest

from onefold.files.location import shown
from onefold.files.write import write_table
from onefold_api.review.answer_log import Answer
from onefold_workers import Client
from onefold_workers.errors import ConflictError
from onefold_workers.queue import keys
from onefold_workers.queue.migration import migrate
from onefold_workers.worker.executor import JobExecutor
from tests.api.test_app import browser
from tests.servers import PASSWORD
from tests.workers.cluster import Cluster, dedupe, pass_days, write_people

RELEASED = Path(__file__).parents[1] / "released"


class Api:
    """One API process, at one job."""

    def __init__(self, cluster, job):
        self.http, self.path = browser(Client(cluster.url, cluster.store)), f"/jobs/{job}"
        self.opened = lambda: self.http.app.state.results.open(job)

    def get(self, route, **query):
        return self.http.get(f"{self.path}/{route}", params=query).raise_for_status().json()

    def post(self, route, **body):
        return self.http.post(f"{self.path}/{route}", json=body)

    def answer(self, one, other, match, **more):
        body = {"left_id": str(one), "right_id": str(other), "match": match, **more}
        return self.http.put(f"{self.path}/answers", json=body).raise_for_status().json()

    def decisions(self):
        return pl.read_csv(self.http.get(f"{self.path}/decisions").content).rows()


@pytest.fixture
def api(empty, small):
    return Api(empty, dedupe(empty, small).id)


@pytest.mark.parametrize("on_s3", [False, True])
def test_two_processes_lose_no_answer(empty, small, tmp_path, request, on_s3):
    store = f"{request.getfixturevalue('s3_bucket')}/shared" if on_s3 else None
    cluster = Cluster(tmp_path, store=store, url=empty.url)
    job = dedupe(cluster, small).id
    apis = [Api(cluster, job), Api(cluster, job)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: apis[n % 2].answer(n, n + 100, False), range(24)))
    assert [api.get("answers")["different"] for api in apis] == [24, 24]
    cluster.client.delete(job)
    assert cluster.stored() == []


def test_a_reviewer_changes_only_their_own_answer(api):
    api.answer(1, 2, True, reviewer="Ann")
    assert api.answer(2, 1, None, reviewer="Bo")["same"] == 1
    assert api.answer(1, 2, False, reviewer="Bo")["conflicts"] == 1
    [conflict] = api.get("answers/conflicts")
    assert [(a["reviewer"], a["match"]) for a in conflict["answers"]] == [
        ("Ann", True),
        ("Bo", False),
    ]
    assert api.decisions() == []

    api.answer(1, 2, None, reviewer="Bo")
    assert api.decisions() == [(1, 2, 1)]
    api.answer(1, 2, False, reviewer="Cy", settles=True)
    assert (api.decisions(), api.get("answers/conflicts")) == ([(1, 2, 0)], [])
    log = api.get("answers/log")
    assert [entry["reviewer"] for entry in log] == ["Ann", "Bo", "Bo", "Bo", "Cy"]
    assert sorted({entry["time"] for entry in log}) == [entry["time"] for entry in log]


def test_a_skipped_pair_is_still_put_to_others(api):
    [asked] = api.get("questions", limit=1)
    api.answer(asked["left_id"], asked["right_id"], None, reviewer="Ann")
    assert api.get("questions", limit=1, reviewer="Ann") != [asked]
    assert api.get("questions", limit=1, reviewer="Bo") == [asked]


def test_answers_that_clash_through_a_third_row_become_a_conflict(api):
    api.answer(1, 2, True)
    api.answer(2, 3, True)
    # Another process accepted this one before it had seen the last.
    api.opened().log().append(Answer(left_id="1", right_id="3", match=False, reviewer="Bo"))
    assert api.answer(4, 5, False)["conflicts"] == 1
    assert [c["answers"][0]["reviewer"] for c in api.get("answers/conflicts")] == ["Bo"]
    assert api.decisions() == [(1, 2, 1), (2, 3, 1), (4, 5, 0)]


def test_answers_stay_while_any_job_has_their_rows(empty, small, api):
    api.answer(1, 2, True)
    pass_days(empty, 5)
    unopened = dedupe(empty, small).id
    api.http.delete(f"{api.path}?erase=true").raise_for_status()
    pass_days(empty, 5)
    assert Api(empty, unopened).decisions() == [(1, 2, 1)]
    pass_days(empty, 8)
    assert empty.stored() == []


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet", "out.jsonl"])
@pytest.mark.parametrize("job", ["dedupe", "link"])
def test_a_rewritten_input_is_never_taken_for_the_results_rows(empty, small, job, output):
    rows = pl.read_csv(small).with_columns(note=pl.lit(" =1+1"), share=pl.col("id") / 7, no=None)
    path = empty.client.store.root / "people.parquet"
    rows.write_parquet(path)
    inputs = [path.name, *([empty.client.upload(small)] if job == "link" else [])]
    status = empty.run_here({"job": job, "inputs": inputs, "output": output}).check()
    # Without its index, it is as a job of the first release, which has to be repeated.
    shutil.rmtree((empty.client.store.root / status.files["output"]).parents[1] / "index")
    early = Api(empty, status.id)
    assert early.get("scores")

    # The same people under other ids give the same counts.
    rows.reverse().with_columns(id=rows["id"]).write_parquet(path)
    late = Api(empty, status.id)
    asked = (
        late.post("match", record={"last_name": "Ann"}) if job == "dedupe" else late.post("rerun")
    )
    for refused in (asked, early.post("rerun")):
        assert (refused.status_code, "inputs have changed" in refused.text) == (409, True)


def test_a_job_is_not_rerun_on_a_table_that_has_changed(empty, small, postgres_url, monkeypatch):
    write_table(pl.read_csv(small), f"{postgres_url}#reviewed")
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    empty.client.store.check()
    spec = {"job": "dedupe", "inputs": [source := f"{shown(postgres_url)}#reviewed"]}
    job = empty.run_here(spec, allow_url=(source,)).check().id
    before = Api(empty, job).post("match", record={"city": "Bo"}).raise_for_status().json()
    with psycopg.connect(postgres_url) as database:
        database.execute("update reviewed set id = 199 - id")
    assert Api(empty, job).post("match", record={"city": "Bo"}).json() == before
    assert Api(empty, job).post("rerun").status_code == 409


@pytest.mark.parametrize("job", ["dedupe", "link"])
def test_the_evidence_needs_neither_the_inputs_nor_another_run(empty, small, job):
    inputs = [empty.client.upload(small)] * (1 + (job == "link"))
    api = Api(empty, empty.run_here({"job": job, "inputs": inputs}).check().id)
    shutil.rmtree(empty.client.store.root / "uploads")
    assert api.get("scores")
    [asked] = api.get("questions", limit=1)
    assert api.answer(asked["left_id"], asked["right_id"], False)["different"] == 1


@pytest.mark.parametrize("on_s3", [False, True])
def test_a_named_index_is_changed_by_jobs_and_read_over_http(
    empty, small, tmp_path, request, on_s3
):
    store = f"{request.getfixturevalue('s3_bucket')}/named" if on_s3 else None
    cluster, rows = Cluster(tmp_path, store=store, url=empty.url), pl.read_csv(small)
    http, new = browser(cluster.client), rows[:1].with_columns(id=1000)
    new.write_csv(tmp_path / "new.csv")

    def run(job, *files, **settings):
        inputs = [cluster.client.upload(file) for file in files]
        return cluster.run_here({"job": job, "inputs": inputs, "index": "people", **settings})

    assert http.get("/indexes/people").status_code == 404
    assert "is no index" in run("export").error
    run("dedupe", small).check()
    assert run("add", tmp_path / "new.csv").summary["counts"]["rows added"] == 1
    assert http.get("/indexes/people/explanation?one=0&other=1000").json()["matched"]
    run("remove", ids=[0]).check()
    assert http.get("/indexes/people").json()["rows"] == len(rows)
    found = http.post("/indexes/people/match", json={"record": new.row(0, named=True)}).json()
    exported = pl.read_csv(http.get(f"/jobs/{run('export').id}/result").content)
    assert exported.filter(id=1000)["cluster_id"].item() == found[0]["cluster_id"]
    for name in ("../people", "s3://bucket/people", "/people"):
        assert http.post("/jobs", json={"job": "export", "index": name}).status_code == 422
    assert http.delete("/indexes/people").status_code == 204
    assert cluster.stored("indexes") == []


def test_a_result_that_is_no_longer_kept_open_is_freed(empty, tmp_path):
    tables = [write_people(tmp_path / f"{seed}.csv", 60, seed) for seed in range(4)]
    jobs, http, held = [dedupe(empty, table).id for table in tables], browser(empty.client), []
    gc.disable()
    try:
        for job in jobs:
            assert http.post(f"/jobs/{job}/match", json={"record": {"city": "Bo"}}).is_success
            held.append(weakref.ref(http.app.state.results.open(job).evidence().tables[0]))
        assert [table() is None for table in held] == [True, False, False, False]
    finally:
        gc.enable()


@pytest.fixture
def released(empty):
    """Records and a store of format 1. The jobs are returned by their keys."""
    shutil.copytree(RELEASED / "store", empty.store)
    redis = empty.client.redis
    for key, (kind, value) in json.loads((RELEASED / "redis.json").read_text()).items():
        if kind == "stream":
            for entry, fields in value.items():
                redis.xadd(key, fields, id=entry)
        elif kind == "list":
            redis.rpush(key, *value)
        else:
            {"hash": redis.hset, "zset": redis.zadd}[kind](key, mapping=value)
    return {status.key: status.id for status in empty.client.jobs()}


def test_records_and_answers_of_format_1_open(empty, released):
    before, files = empty.client.jobs(), empty.stored()
    migrate(empty.client.ledger, empty.client.store)
    assert (empty.client.jobs(), empty.stored()) == (before, files)
    apis = {key: Api(empty, released[key]) for key in ("dedupe", "no ids", "link")}
    assert apis["dedupe"].decisions() == [(0, 1, 1), (2, 3, 0)]
    assert apis["link"].decisions() == [(0, 15, 0)]
    assert apis["no ids"].get("answers")["different"] == 1
    assert apis["dedupe"].answer(2, 3, True, reviewer="Ann")["conflicts"] == 1

    JobExecutor(empty.context(), released["queued"]).work()
    empty.client.delete(released["dedupe"])
    assert Api(empty, released["queued"]).decisions() == [(0, 1, 1)]
    pass_days(empty, 3650)
    assert (empty.client.jobs(), empty.stored()) == ([], [])


def test_a_newer_format_is_refused(empty, api):
    api.answer(1, 2, True)
    [file] = (empty.client.store.root / key for key in empty.stored("answers"))
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 3}))
    refused = Api(empty, api.path.rpartition("/")[2]).http.get(f"{api.path}/answers")
    assert "needs a newer Onefold" in refused.text
    empty.client.redis.set(keys.FORMAT, 3)
    with pytest.raises(ConflictError, match="needs a newer Onefold"):
        migrate(empty.client.ledger, empty.client.store)
