"""The routes, against a real Redis. test_serve.py runs a job through them."""

import json
import threading

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from onefold_api.app import create_app
from onefold_api.processes import free_port
from onefold_workers import Client

TOKEN = "a-token-for-the-tests"
SPEC = {"job": "dedupe", "inputs": ["people.csv"]}


def browser(client):
    app = create_app(client, TOKEN, max_upload=1000)
    return TestClient(app, headers={"Authorization": f"Bearer {TOKEN}"})


@pytest.fixture
def http(empty):
    return browser(empty.client)


@pytest.mark.parametrize("header", ["", "Bearer wrong", f"Basic {TOKEN}", b"Bearer \xe9"])
def test_every_route_but_health_needs_the_token(http, header):
    paths = http.get("/openapi.json").json()["paths"]
    codes = {
        (method, path): http.request(method, path, headers={"Authorization": header}).status_code
        for path, methods in paths.items()
        for method in methods
    }
    assert codes.pop(("get", "/health")) == 200
    assert len(codes) >= 10
    assert set(codes.values()) == {401}


def test_an_upload_is_stored_up_to_the_limit(http, empty):
    stored = http.put("/uploads/März 2026.csv", content=iter([b"id\n", b"1\n"])).json()
    assert empty.client.store.local(stored["key"]).read_bytes() == b"id\n1\n"
    for body in (b"x" * 1001, iter([b"x" * 600] * 2)):
        refused = http.put("/uploads/large.csv", content=body)
        assert (refused.status_code, "1,000 bytes" in refused.text) == (413, True)
    assert http.put("/uploads/a.csv", files={"file": b"id\n"}).status_code == 422
    assert http.put("/uploads/%2E%2E", content=b"").status_code == 422


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        (b"{", 422, "not valid JSON"),
        (b'{"job": "dedupe"}', 422, "was given 0 inputs"),
        (json.dumps(SPEC | {"colour": 1}), 422, "colour: no such setting"),
        (json.dumps(SPEC | {"inputs": ["/data/people.csv"]}), 422, "inside the store"),
        (json.dumps(SPEC | {"inputs": ["\ud800"]}), 422, ""),
        (b"[" * 100_000, 400, ""),
        (b" " * 300_000, 413, "256,000 bytes"),
    ],
    ids=range(7),
)
def test_a_bad_spec_gets_one_line(http, body, status, reason):
    response = http.post("/jobs", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert reason in response.json()["detail"]


def test_keys_and_the_depth_limit(http, empty):
    empty.client.ledger.set_limits(max_jobs=1)
    key = {"Idempotency-Key": "monday"}
    first, again = (http.post("/jobs", json=SPEC, headers=key) for _ in "ab")
    assert (first.status_code, again.json()["id"]) == (202, first.json()["id"])
    assert http.post("/jobs", json=SPEC | {"seed": 1}, headers=key).status_code == 409
    assert http.post("/jobs", json=SPEC).status_code == 429
    assert http.get(f"{first.headers['Location']}/result").status_code == 409
    assert http.get("/jobs?state=queued").json() == [first.json()]
    assert http.get("/jobs/nothing").status_code == 404
    assert http.get("/jobs/nothing/events").status_code == 404


def test_events_follow_a_job_to_its_end_and_metrics_count_it(http):
    job, _ = (http.post("/jobs", json=SPEC).headers["Location"] for _ in "ab")
    cancel = threading.Timer(0.5, http.delete, [job])
    cancel.start()
    lines = http.get(f"{job}/events").text.splitlines()
    cancel.join()
    states = [json.loads(line[5:])["state"] for line in lines if line.startswith("data:")]
    assert states[-1] == "cancelled"
    assert len(states) == len(set(states))

    families = text_string_to_metric_families(http.get("/metrics").text)
    values = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert values["onefold_jobs_total", "cancelled"] == values["onefold_backlog",] == 1


def test_a_late_cancellation_erases_nothing(http, empty):
    job = http.post("/jobs", json=SPEC).json()["id"]
    empty.client.ledger.fail(job, "it is over")
    late = http.delete(f"/jobs/{job}")
    assert (late.status_code, "?erase=true" in late.text) == (409, True)
    assert http.delete(f"/jobs/{job}?erase=true").json()["state"] == "failed"
    assert http.get(f"/jobs/{job}").status_code == 404


def test_an_outage_is_a_503(tmp_path):
    http = browser(Client(f"redis://127.0.0.1:{free_port()}", tmp_path))
    assert http.get("/health").json() == {"detail": "cannot use the queue"}
    assert http.post("/jobs", json=SPEC).status_code == 503
