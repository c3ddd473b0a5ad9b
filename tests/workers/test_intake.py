import json
import time

import pytest

from onefold_workers.queue import keys
from onefold_workers.settings import WorkerSettings
from onefold_workers.worker.intake import Intake

SPEC = json.dumps({"job": "dedupe", "inputs": ["people.csv"]})


@pytest.fixture
def intake(empty):
    intake = Intake(WorkerSettings(empty.url, empty.store, lease=0.05))
    intake.poll()
    return intake


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"spec": "{not json"}, "spec: Invalid JSON"),
        ({"spec": b"\xff\xfe"}, "spec: Invalid JSON"),
        ({"spec": "[" * 100_000}, "spec: Invalid JSON"),
        ({"spec": "[]"}, "spec: Input should be"),
        ({"spec": " " * 300_000}, "limit of 256,000 bytes"),
        ({"job": "dedupe"}, "spec: Field required"),
        ({"spec": SPEC, b"\xff": "1"}, "no such setting"),
        ({"spec": SPEC, "key": b"\xff"}, "key: "),
        ({"spec": SPEC, "time_limit": "nan"}, "time limit"),
        ({"spec": SPEC.replace("people", "../people")}, "inside the store"),
    ],
)
def test_a_bad_entry_is_rejected_and_the_next_is_taken(empty, intake, fields, reason):
    redis = empty.client.redis
    entry = redis.xadd(keys.INTAKE, fields)
    redis.xadd(keys.INTAKE, {"key": "good", "spec": SPEC, "time_limit": "30"})
    intake.poll()
    [event] = empty.published()
    outcome = json.loads(event["outcome"])
    assert (event["state"], outcome["entry"]) == ("rejected", entry)
    assert reason in outcome["error"]
    assert [(job.key, job.time_limit) for job in empty.client.jobs()] == [("good", 30)]
    assert redis.xlen(keys.INTAKE) == 0


def test_an_entry_that_a_dead_worker_had_read_makes_one_job(empty, intake):
    redis = empty.client.redis
    entry = redis.xadd(keys.INTAKE, {"spec": SPEC})
    redis.xreadgroup("onefold", "dead", {keys.INTAKE: ">"})
    job = empty.client.submit(json.loads(SPEC), key=entry)
    time.sleep(0.1)
    redis.xadd(keys.INTAKE, {"spec": SPEC, "key": entry})
    intake.poll()
    assert [status.id for status in empty.client.jobs()] == [job]
    assert redis.xlen(keys.INTAKE) == redis.xpending(keys.INTAKE, "onefold")["pending"] == 0


def test_entries_wait_in_the_stream_while_the_queue_is_full(empty, intake):
    client = empty.client
    client.ledger.set_limits(max_jobs=1)
    for key in ("first", "second"):
        client.redis.xadd(keys.INTAKE, {"spec": SPEC, "key": key})
    intake.poll()
    intake.poll()
    [first] = client.jobs()
    assert (client.redis.xlen(keys.INTAKE), empty.published()) == (1, [])
    client.cancel(first.id)
    intake.poll()
    assert [status.key for status in client.jobs()] == ["second", "first"]
