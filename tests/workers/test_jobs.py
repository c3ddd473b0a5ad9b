"""Jobs on real workers."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import onefold
from onefold.files.write import write_table
from onefold_workers.queue import keys
from tests.workers.cluster import Cluster, probe_job, until, write_people
from tests.workers.probe import PRIVATE


def ran(cluster, job, step):
    """For each worker that ran some of a step, the parts."""
    logs = (worker.events("ran") for worker in cluster.workers)
    parts = ([e["part"] for e in log if (e["job"], e["step"]) == (job, step)] for log in logs)
    return list(filter(None, parts))


@pytest.mark.parametrize(("job", "name"), [("dedupe", "out.parquet"), ("link", "out.csv")])
def test_a_split_job_gives_the_bytes_of_a_local_run(service, large, tmp_path, job, name):
    halves = [tmp_path / "north/people.csv", tmp_path / "south/people.csv"]
    for i, half in enumerate(halves):
        half.parent.mkdir()
        pl.read_csv(large).gather_every(2, i).write_csv(half)
    local = getattr(onefold, job)(*halves, output=tmp_path / name)

    client = service.client
    queued = client.submit({"job": job, "inputs": client.upload_together(halves), "output": name})
    status = service.wait(queued).check()
    assert status.split
    assert service.result(queued) == (tmp_path / name).read_bytes()
    assert status.summary == json.loads(json.dumps(local.summary))
    until(lambda: not Path(service.store, "work", queued).exists())


def test_rules_references_and_a_first_week_are_the_same_on_the_queue(service, large, tmp_path):
    people = pl.read_csv(large).head(600)
    title = pl.concat_str(pl.exclude("id"), separator=" ", ignore_nulls=True)
    works = people.select(title=title, volume=pl.int_range(pl.len()) % 3)
    write_table(works, str(search := tmp_path / "search.ris"))
    here = {"previous": tmp_path / "here.csv", "output": tmp_path / "here.csv"}
    onefold.dedupe(
        search, apart_if="volume", same_if="title,volume", unique=tmp_path / "here.ris", **here
    )
    rules = "--apart-if=volume", "--same-if=title,volume"
    for _ in range(2):
        places = "--previous=there.csv", "--output=there.csv", "--unique=there.ris"
        done = service.onefold("dedupe", search, *rules, *places, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    for suffix in ("csv", "ris"):
        assert (tmp_path / f"here.{suffix}").read_text() == (
            tmp_path / f"there.{suffix}"
        ).read_text()


def test_a_small_job_is_not_split_and_does_not_wait_for_a_large_one(service, small, large):
    client = service.client
    slow = client.submit(probe_job(client.upload(large), passes=200, seconds=0.2))
    until(lambda: len(ran(service, slow, "search")) == 2)
    quick = service.run(probe_job(client.upload(small))).check()
    progress = client.status(slow)
    assert (quick.split, progress.state, progress.step) == (False, "running", "search")
    assert 0 < progress.done < progress.parts == 200
    until(lambda: client.status(slow).done > progress.done + 4)
    client.cancel(slow)
    parts = [part for some in ran(service, slow, "search") for part in some]
    assert len(parts) == len(set(parts))


def test_the_stream_takes_a_job_and_publishes_its_result(service, small):
    client = service.client
    spec = json.dumps(probe_job(client.upload(small)))
    for fields in ({"key": "bad", "spec": "?"}, *[{"key": "twice", "spec": spec}] * 2):
        client.redis.xadd(keys.INTAKE, fields)

    def events():
        found = {e["key"]: e for e in service.published() if e["key"] in ("bad", "twice")}
        return len(found) == 2 and found

    found = until(events)
    assert (found["bad"]["state"], found["twice"]["state"]) == ("rejected", "done")
    outcome = json.loads(found["twice"]["outcome"])
    assert len(pl.read_csv(Path(service.store, outcome["files"]["output"]))) == 200
    assert outcome["summary"]["counts"]["rows"] == 200
    assert [status.key for status in client.jobs(limit=1000)].count("twice") == 1


def test_a_job_whose_message_is_lost_still_runs(service, small):
    spec = probe_job(service.client.upload(small)) | {"output": "out.csv"}
    job = service.client.ledger.submit("0" * 16, json.dumps(spec), "", 60, 1000, [])
    assert service.wait(job).state == "done"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inputs": ["nowhere.csv"]}, "the store has no 'nowhere.csv'"),
        ({"id": "number"}, "people.csv has no column 'number'"),
        ({"options": {"blocker": {"speed": 1}}}, "speed: no such setting"),
        ({"inputs": ["s3://elsewhere/people.csv"]}, "--allow-url"),
        ({"featurizer": "probe-borrowed"}, "'someone/default' is not allowed"),
        ({"options": {"blocker": {"fault": "raise"}}}, f"ValueError: {PRIVATE}"),
    ],
)
def test_a_job_that_cannot_work_fails_at_once_with_the_reason(service, small, change, message):
    client = service.client
    status = service.run(probe_job(client.upload(small)) | change)
    assert (status.state, status.retries) == ("failed", 0)
    assert message in status.error
    assert service.store not in status.error


def test_the_operator_limits_rows_and_allows_models(service, small, tmp_path):
    client = service.client
    long = client.submit(probe_job(client.upload(write_people(tmp_path / "long.csv", 5001))))
    allowed = {
        "featurizer": "probe-borrowed",
        "options": {"featurizer": {"model": "someone/allowed"}},
    }
    assert service.run(probe_job(client.upload(small)) | allowed).state == "done"
    assert "limit of 5,000" in service.wait(long).error


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("exit", "the job raised SystemExit"),
        ("memory", "ran out of memory"),
        ("kill", "its process died"),
    ],
)
def test_a_poison_job_fails_after_three_attempts(service, small, large, fault, reason):
    client = service.client
    source = client.upload(large if fault == "exit" else small)
    status = service.run(probe_job(source, fault=fault))
    assert (status.state, status.retries) == ("failed", 2)
    assert status.error.startswith("gave up after 3 attempts")
    assert reason in status.error
    assert service.run(probe_job(source)).state == "done"
    assert len(client.fleet.workers()) == 2
    events = [event for worker in service.workers for event in worker.events()]
    assert any(event.get("job") == status.id for event in events)
    assert PRIVATE not in json.dumps(events)


def test_cancelling_and_the_time_limit_free_their_workers(service, small):
    client = service.client
    hung = probe_job(client.upload(small), seconds=600)
    cancelled, late = client.submit(hung), client.submit(hung, time_limit=1)
    service.lease_on(cancelled)
    assert client.cancel(cancelled).state == "cancelled"
    assert "time limit of 1 s" in service.wait(late).error
    pair = [client.submit(probe_job(client.upload(small), passes=1, seconds=600)) for _ in "ab"]
    until(lambda: {lease.job for lease in client.ledger.leases()} == set(pair))
    for job in pair:
        client.cancel(job)


def test_the_command_line_waits_or_detaches(service, small, tmp_path):
    job = ("dedupe", "--method=probe")
    local = service.onefold(*job, small, queued=False)
    piped = service.onefold(*job, "-", input=small.read_bytes())
    assert (piped.returncode, piped.stdout, piped.stderr) == (0, local.stdout, local.stderr)

    detached = service.onefold(*job, small, "--detach").stdout.decode().strip()
    assert service.onefold("jobs", "fetch", detached, "--wait").stdout == local.stdout
    assert f"{detached}  dedupe  done" in service.onefold("jobs").stdout.decode()
    assert json.loads(service.onefold("jobs", "show", detached, "--json").stdout)["id"] == detached
    misnamed = service.onefold("jobs", "fetch", detached, "-o", tmp_path / "out.xlsx")
    assert (misnamed.returncode, misnamed.stderr.count(b"\n")) == (1, 1)


def test_a_fetch_replaces_neither_the_input_nor_other_data(service, small, tmp_path):
    (original := tmp_path / "people.csv").write_bytes(small.read_bytes())
    (other := tmp_path / "crm").write_bytes(b"SQLite format 3\0")
    job = service.client.submit({"job": "dedupe", "inputs": [service.client.upload(original)]})
    assert (
        b"also an input" in service.onefold("jobs", "fetch", job, "--wait", "-o", original).stderr
    )
    with pytest.raises(onefold.OutputError, match="did not write"):
        service.client.fetch(job, other)
    assert original.read_bytes() == small.read_bytes()
    with pytest.raises(onefold.OutputError, match="choose"):
        service.client.submit({"job": "dedupe", "inputs": ["people.csv"], "output": "out.docx"})


def test_the_command_line_reads_and_writes_a_database(service, small, tmp_path):
    database = tmp_path / "crm.sqlite"
    with closing(sqlite3.connect(database)) as connection:
        rows = pl.read_csv(small)
        connection.execute(f"create table people ({', '.join(rows.columns)})")
        connection.executemany("insert into people values (?, ?, ?, ?, ?, ?)", rows.rows())
        connection.commit()
        done = service.onefold(
            "dedupe", "--method=probe", f"{database}#people", "-o", f"{database}#out"
        )
        assert done.returncode == 0, done.stderr
        assert connection.execute("select count(cluster_id) from out").fetchone() == (200,)


def test_a_job_goes_to_the_worker_that_has_its_plugin(tmp_path, small):
    with Cluster(tmp_path, "--lease=5") as cluster:
        client, [plain] = cluster.client, cluster.start(probe=False)
        spec = {"job": "dedupe", "inputs": [client.upload(small)], "matcher": "probe-share"}
        first = client.submit(spec | {"save_model": "share.model"})
        assert client.status(first).waiting_for == "a worker that has the matcher 'probe-share'"
        [equipped] = cluster.start()
        model = cluster.wait(first).check().files["save_model"]

        # Only the model tells that this one needs the plugin too.
        equipped.process.terminate()
        assert equipped.process.wait(60) == 0
        second = client.submit(spec | {"matcher": None, "model": model})
        until(lambda: "'probe-share'" in (client.status(second).waiting_for or ""))
        assert plain.events("ran") == []
        assert client.status(second).retries == 0


def test_workers_share_nothing_but_redis_and_s3(tmp_path, large, s3_bucket):
    options = ("--split-above=0", "--lease=5", f"--allow-url={s3_bucket}/service/uploads")
    with Cluster(tmp_path, *options, store=f"{s3_bucket}/service") as cluster:
        workers = [cluster.launch(), cluster.launch("--threads=2")]
        local = cluster.onefold(
            "dedupe", "--method=probe", "--set=blocker.passes=12", large, queued=False
        )
        for worker in workers:
            worker.wait_until_ready()
        client, source = cluster.client, cluster.client.upload(large)
        stored = client.submit(probe_job(source, passes=12, seconds=0.3))
        by_url = client.submit(probe_job(f"{cluster.store}/{source}", passes=12))
        for job in (stored, by_url):
            cluster.wait(job).check()
            assert cluster.result(job) == local.stdout
        until(lambda: not client.redis.exists(keys.SPENT))
        with pytest.raises(onefold.OnefoldError, match="the store has no"):
            client.store.copying_to(tmp_path / "copies").local("work")


def test_a_plugin_adds_a_job_for_the_command_line_python_and_the_queue(service, large, tmp_path):
    frame = pl.read_csv(large, infer_schema=False)
    counts = {column.name: column.n_unique() for column in frame}
    lines = [f"{name},{count}\n" for name, count in counts.items() if count >= 2500]
    assert 0 < len(lines) < len(counts)
    expected = "".join(["column,values\n", *lines])

    def output(*command):
        done = subprocess.run(command, env=service.environment(), capture_output=True, text=True)
        return done.stdout or done.stderr

    command = Path(sys.executable).with_name("onefold"), "tally", large
    assert output(*command, "--set=tally.least=2500") == expected
    assert "option least" in output(*command, "--set=tally.least=many")
    options = {"tally": {"least": 2500}}
    script = f"import onefold; onefold.tally({str(large)!r}, options={options}, output='-')"
    assert output(sys.executable, "-c", script) == expected
    # This process lacks the plugin, and only the workers have it.
    spec = {"job": "tally", "inputs": [service.client.upload(large)], "options": options}
    status = service.run(spec).check()
    assert status.split
    assert service.result(status.id).decode() == expected
    assert "does not take the setting 'top'" in service.run(spec | {"top": 3}).error


def test_the_command_line_changes_a_named_index(service, small, tmp_path):
    service.onefold("dedupe", small, "--index", "named")
    service.onefold("remove", "named", "0", "--changes", tmp_path / "changes.csv")
    assert (tmp_path / "changes.csv").read_text().startswith("change,previous_id")
    exported = service.onefold("export", "named").stdout.splitlines()
    assert len(exported) == len(small.read_bytes().splitlines()) - 1
