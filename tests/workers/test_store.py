"""A store that is private, away or full."""

import stat
from pathlib import Path

import pytest

from onefold.files.write import write_table
from onefold_workers import Client
from onefold_workers.errors import UnavailableError
from onefold_workers.worker import executor
from onefold_workers.worker.retention import sweep
from tests.workers.chaos import unmounted
from tests.workers.cluster import Cluster


@pytest.mark.parametrize(
    ("given", "folders", "files"),
    [(None, 0o700, 0o600), (0o755, 0o700, 0o600), (0o2775, 0o2770, 0o660)],
)
def test_files_are_private_unless_a_group_shares_the_store(empty, small, given, folders, files):
    if given:
        Path(empty.store, "uploads").mkdir(parents=True)
        Path(empty.store).chmod(given)
    spec = {"job": "dedupe", "inputs": [empty.client.upload(small)], "save_model": "people.model"}
    empty.run_here(spec, split_above=0).check()
    inside = list(Path(empty.store).glob("*/**/*")) + list(Path(empty.store).glob("*/"))
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in inside}
    assert modes == {(True, folders), (False, files)}


def turns_later(cluster, job, turns):
    context = cluster.context(lease=0.01)
    context.fleet.advertise(context.worker, context.profile, 600)
    for _ in range(turns):
        executor.JobExecutor(context, job).work()
    return cluster.client.status(job)


def test_a_job_waits_for_a_store_that_is_not_mounted(empty, small):
    job = empty.client.submit({"job": "dedupe", "inputs": [empty.client.upload(small)]})
    with unmounted(empty.store):
        status = turns_later(empty, job, 5)
        with pytest.raises(UnavailableError, match="mount the store"):
            Client(empty.url, empty.store).upload(small)
        assert b"mount the store" in empty.onefold("worker").stderr
    assert (status.state, status.retries) == ("queued", 0)
    assert status.waiting_for.startswith("the store (")
    status = turns_later(empty, job, 1)
    assert (status.state, status.waiting_for) == ("done", None)


def test_a_job_waits_for_a_bucket_that_is_gone(empty, s3_bucket, tmp_path):
    cluster = Cluster(tmp_path, store="s3://gone/store", url=empty.url)
    status = turns_later(cluster, cluster.client.submit({"job": "dedupe", "inputs": ["a.csv"]}), 1)
    assert (status.state, "bucket does not exist" in status.waiting_for) == ("queued", True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_job_waits_for_room_in_the_store(empty, small, monkeypatch):
    def fill(result, spec):
        Path(spec.output).write_text("the start of a result")
        write_table(result.frame, "/dev/full")

    job = empty.client.submit({"job": "dedupe", "inputs": [empty.client.upload(small)]})
    with monkeypatch.context() as patch:
        patch.setattr(executor, "write_outputs", fill)
        status = turns_later(empty, job, 4)
    assert (status.retries, status.waiting_for) == (0, "the store (No space left on device)")
    done = turns_later(empty, job, 1).check()
    sweep(empty.context())
    attempt = done.files["output"].partition("/output/")[0]
    assert done.files["output"] in empty.stored("results")
    assert all(key.startswith(f"{attempt}/") for key in empty.stored("results"))
