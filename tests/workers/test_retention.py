import time

import pytest

from onefold_workers.errors import NotFoundError
from onefold_workers.queue import keys
from onefold_workers.settings import WorkerSettings
from onefold_workers.worker.desk import Desk
from onefold_workers.worker.retention import sweep


@pytest.fixture
def expire(empty, tmp_path):
    """Sweep as if everything so far were old."""
    desk = Desk(WorkerSettings(empty.url, empty.store), None, None, tmp_path)

    def sweep_all():
        desk.ledger.set_limits(retention=0.001)
        time.sleep(0.01)
        sweep(desk)

    return sweep_all


def test_an_upload_outlives_its_time_while_a_job_needs_it(empty, small, expire):
    client = empty.client
    spec = {"job": "dedupe", "inputs": [upload := client.upload(small)]}
    with client.store.writing("incoming") as folder:
        (folder / "theirs.csv").touch()
    job = client.submit(spec, "key")
    expire()
    assert client.store.local(upload).exists()

    client.cancel(job)
    expire()
    for gone in (lambda: client.store.local(upload), lambda: client.status(job)):
        with pytest.raises(NotFoundError):
            gone()
    assert client.redis.keys(f"*{job}*") == []
    assert client.submit(spec, "key") != job
    assert client.store.local("incoming/theirs.csv").exists()


def test_events_stay_until_every_group_has_acknowledged_them(empty, expire):
    redis = empty.client.redis
    redis.xgroup_create(keys.RESULTS, "billing", 0, mkstream=True)
    entries = [redis.xadd(keys.RESULTS, {"job": n}, id=f"{n}-0") for n in (1, 2, 3, 4)]
    expire()
    assert redis.xlen(keys.RESULTS) == 4
    redis.xreadgroup("billing", "reader", {keys.RESULTS: ">"}, count=3)
    redis.xack(keys.RESULTS, "billing", entries[0], entries[2])
    expire()
    assert [entry for entry, _ in redis.xrange(keys.RESULTS)] == entries[1:]
