import os
import pty
import re
import time

import pytest

from onefold_workers.errors import NotFoundError, UnavailableError
from onefold_workers.queue import keys
from onefold_workers.worker.retention import sweep
from tests.servers import s3_user
from tests.workers.cluster import Cluster, dedupe, pass_days, write_people


def listed(cluster):
    return {status.id for status in cluster.client.jobs()}


def files_of(cluster, *folder):
    """What is stored, apart from the listed jobs' own indexes."""
    own = "|".join(rf"results/{job}/\w+/index/" for job in listed(cluster))
    return {key for key in cluster.stored(*folder) if not re.match(own or "$", key)}


def test_an_upload_outlives_its_time_while_a_job_needs_it(empty, small):
    client = empty.client
    spec = {"job": "dedupe", "inputs": [upload := client.upload(small)]}
    client.store.add("uploads/by-hand/theirs.csv", small)
    job = client.submit(spec | {"labels": "uploads/by-hand/theirs.csv"}, "key")
    pass_days(empty, 30)
    client.cancel(job)
    pass_days(empty, 6)
    assert upload in empty.stored()

    pass_days(empty, 2)
    assert empty.stored() == ["uploads/by-hand/theirs.csv"]
    assert client.redis.keys(f"*{job}*") == client.redis.keys("onefold:use*") == []
    assert client.submit(spec, "key") != job


def test_a_model_in_weekly_use_stays_and_the_rows_beside_it_go(empty, small):
    model = dedupe(empty, small, save_model="people.model").files["save_model"]
    for _ in range(3):
        pass_days(empty, 7.5)
        assert empty.stored() == [model]
        dedupe(empty, small, model=model)
    pass_days(empty, 15)
    assert empty.stored() == []


def test_a_chain_of_results_keeps_only_what_listed_jobs_read(empty, small):
    outputs = [dedupe(empty, small).files["output"]]
    for _ in range(3):
        pass_days(empty, 5)
        outputs.append(dedupe(empty, small, previous=outputs[-1]).files["output"])
    assert len(listed(empty)) == 2
    assert files_of(empty, "results") == set(outputs[1:])


def test_a_result_stays_until_every_group_has_acknowledged_its_event(empty, small):
    redis = empty.client.redis
    redis.xgroup_create(keys.RESULTS, "billing", 0, mkstream=True)
    job = dedupe(empty, small)
    # Events cannot be moved back in time, so the period is short instead.
    empty.client.ledger.set_limits(retention=0.001)
    time.sleep(0.01)
    sweep(empty.context())
    [[_, [(event, _)]]] = redis.xreadgroup("billing", "reader", {keys.RESULTS: ">"})
    sweep(empty.context())
    assert empty.result(job.id)
    redis.xack(keys.RESULTS, "billing", event)
    pass_days(empty, 0)
    assert (listed(empty), empty.stored(), empty.published()) == (set(), [], [])


def test_events_stay_until_every_group_has_acknowledged_them(empty):
    redis = empty.client.redis
    redis.xgroup_create(keys.RESULTS, "billing", 0, mkstream=True)
    entries = [redis.xadd(keys.RESULTS, {"job": n}, id=f"{n}-0") for n in (1, 2, 3, 4)]
    sweep(empty.context())
    assert redis.xlen(keys.RESULTS) == 4
    redis.xreadgroup("billing", "reader", {keys.RESULTS: ">"}, count=3)
    redis.xack(keys.RESULTS, "billing", entries[0], entries[2])
    sweep(empty.context())
    assert [entry for entry, _ in redis.xrange(keys.RESULTS)] == entries[1:]


def test_deleting_a_job_erases_what_no_other_job_uses(empty, small, tmp_path):
    client = empty.client
    first = dedupe(empty, small, save_model="people.model")
    model = first.files["save_model"]
    twin = dedupe(empty, small)
    applied = dedupe(empty, write_people(tmp_path / "new.csv", 50, seed=1), model=model)
    client.delete(first.id)
    kept = {key for job in (twin, applied) for key in (*job.spec.inputs, job.files["output"])}
    assert files_of(empty) == {model, *kept}
    with pytest.raises(NotFoundError):
        client.delete(first.id)

    queued = client.submit(twin.spec)
    for job in (twin.id, applied.id, queued):
        client.delete(job)
    # Next week's job may apply it again.
    assert empty.stored() == [model]
    assert client.redis.keys("onefold:job:*") == []
    assert [event["state"] for event in empty.published()] == [*["done"] * 3, "cancelled"]


def test_the_command_asks_before_deleting_only_at_a_terminal(empty, small):
    job, (keyboard, terminal) = dedupe(empty, small).id, pty.openpty()
    os.write(keyboard, b"n\n")
    declined = empty.onefold("jobs", "delete", job, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert (declined.returncode, listed(empty)) == (1, {job})
    piped = empty.onefold("jobs", "delete", job, input=b"")
    assert (piped.returncode, piped.stderr, listed(empty), empty.stored()) == (0, b"", set(), [])


def test_what_s3_will_not_delete_is_not_forgotten(empty, small, s3_bucket, tmp_path):
    store = f"{s3_bucket}/retention"
    with s3_user("retention/", "GetObject", "PutObject", listing=True):
        unable = Cluster(tmp_path, store=store, url=empty.url)
        job = dedupe(unable, small)
        for remove in (lambda: unable.client.delete(job.id), lambda: pass_days(unable, 8)):
            with pytest.raises(UnavailableError, match="cannot delete from the store: Access"):
                remove()
        assert (listed(unable), len(files_of(unable))) == ({job.id}, 2)
    able = Cluster(tmp_path, store=store, url=empty.url)
    pass_days(able, 0)
    assert (listed(able), able.stored()) == (set(), [])
