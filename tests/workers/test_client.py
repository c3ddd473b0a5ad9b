import pytest

from onefold import InputError, SpecError
from onefold_api.processes import free_port
from onefold_workers import Client
from onefold_workers.errors import (
    ConflictError,
    NotFoundError,
    QueueFullError,
    TooLargeError,
    UnavailableError,
)

SPEC = {"job": "dedupe", "inputs": ["people.csv"]}


def test_a_key_stands_for_one_job(empty):
    client = empty.client
    assert client.submit(SPEC, "monday") == client.submit(SPEC, "monday") != client.submit(SPEC)
    with pytest.raises(ConflictError, match="another spec"):
        client.submit(SPEC | {"seed": 1}, "monday")
    assert len(client.jobs()) == 2


def test_a_full_queue_refuses_new_jobs_but_knows_old_keys(empty):
    client = empty.client
    client.ledger.set_limits(max_jobs=2)
    client.ledger.set_limits(max_jobs=None, retention=60)
    first, second = client.submit(SPEC, "first"), client.submit(SPEC)
    with pytest.raises(QueueFullError, match="limit of 2"):
        client.submit(SPEC)
    assert client.submit(SPEC, "first") == first
    client.cancel(second)
    third = client.submit(SPEC)
    assert [status.id for status in client.jobs("queued")] == [third, first]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"job": "sort"}, SpecError, "no job is named 'sort'"),
        ({"job": "link"}, SpecError, "takes LEFT and RIGHT"),
        ({"ignore": ["column" * 10] * 5000}, TooLargeError, "256,000 bytes"),
        ({"options": {"matcher": {"x": float("nan")}}}, SpecError, "not valid JSON"),
        ({"id": "\ud800"}, SpecError, ""),
    ],
)
def test_a_bad_spec_is_refused_at_once(empty, change, error, message):
    with pytest.raises(error, match=message or None):
        empty.client.submit(SPEC | change)
    assert empty.client.jobs() == []


def test_a_job_says_that_it_has_no_worker(empty):
    job = empty.client.submit(SPEC)
    assert empty.client.status(job).waiting_for == "a worker"
    with pytest.raises(TimeoutError):
        empty.client.wait(job, timeout=0)
    with pytest.raises(ConflictError, match="it is queued"):
        empty.client.fetch(job, "unused.csv")
    with pytest.raises(NotFoundError):
        empty.client.status(f"{job}:todo")


def test_uploads_are_named_by_their_contents(empty, tmp_path):
    for year, text in (("2025", "old"), ("2026", "new")):
        (tmp_path / year).mkdir()
        (tmp_path / year / "a.csv").write_text(text)
    client, old, new = empty.client, tmp_path / "2025/a.csv", tmp_path / "2026/a.csv"
    assert client.upload(old) == client.upload(old) != client.upload(new)
    keys = client.upload_together([old, new])
    assert [key.split("/", 2)[2] for key in keys] == ["2025/a.csv", "2026/a.csv"]
    assert [client.store.local(key).read_text() for key in keys] == ["old", "new"]
    assert (client.store.local(client.upload(old.parent)) / "a.csv").read_text() == "old"
    with pytest.raises(InputError, match="No such file"):
        client.upload(tmp_path / "absent.csv")


def test_an_absent_redis_gets_one_line_without_the_password():
    with pytest.raises(UnavailableError, match="cannot use the queue") as raised:
        Client(f"redis://:hunter2@127.0.0.1:{free_port()}").jobs()
    assert "hunter2" not in str(raised.value)
    with pytest.raises(SpecError, match="such as redis://"):
        Client("localhost")
