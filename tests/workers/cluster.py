"""A real Redis and real workers on loopback, for the service's tests and its benchmark."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
from redis import RedisError

from onefold_api.processes import free_port, private_redis
from onefold_workers import Client
from onefold_workers.queue import fleet, keys
from onefold_workers.settings import DAY, WorkerSettings
from onefold_workers.worker.catalogue import installed
from onefold_workers.worker.context import WorkerContext
from onefold_workers.worker.executor import JobExecutor
from onefold_workers.worker.retention import sweep

ONEFOLD = str(Path(sys.executable).with_name("onefold"))
_profile = cache(installed)


def until(condition, seconds=120):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(RedisError):
            if value := condition():
                return value
        time.sleep(0.02)
    raise TimeoutError(f"still false: {condition}")


def write_people(path, rows, seed=0):
    """A table in which about a third of the rows repeat a person, with one field changed."""
    draw = random.Random(seed)

    def word():
        return "".join(draw.choice("bdgklmnprstv") + draw.choice("aeiou") for _ in range(3)).title()

    people = []
    for _ in range(rows):
        born = f"{draw.randint(1940, 2005)}-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}"
        person = [word(), word(), born, f"{word().lower()}@example.com", word()]
        if people and draw.random() < 1 / 3:
            changed, old = draw.randrange(len(person)), draw.choice(people)
            person = [*old[:changed], person[changed], *old[changed + 1 :]]
        people.append(person)
    lines = [f"{i},{','.join(person)}\n" for i, person in enumerate(people)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("id,first_name,last_name,born,email,city\n" + "".join(lines))
    return path


def probe_job(source, **blocker):
    return {"job": "dedupe", "method": "probe", "inputs": [source], "options": {"blocker": blocker}}


def pass_days(cluster, days):
    """Move every date back, and sweep."""
    redis = cluster.client.redis
    for index in (keys.ENDED, keys.EXPIRY):
        for member in redis.zrange(index, 0, -1):
            redis.zincrby(index, -days * DAY, member)
    for job, ended in redis.zrange(keys.ENDED, 0, -1, withscores=True):
        redis.hset(keys.job(job), "finished", ended)
    # The first frees folders for the second.
    sweep(cluster.context())
    sweep(cluster.context())


def dedupe(cluster, table, **settings):
    """Run one in this process."""
    spec = {"job": "dedupe", "inputs": [cluster.client.upload(table)], **settings}
    return cluster.run_here(spec).check()


class Worker:
    def __init__(self, command, environment, log):
        self._log = log
        with log.open("w") as output:
            self.process = psutil.Popen(command, env=environment, stdout=output, stderr=output)

    def events(self, name=None):
        lines = self._log.read_text().splitlines(keepends=True)
        events = [json.loads(line) for line in lines if line[0] == "{" and line[-1] == "\n"]
        return [event for event in events if name in (None, event["event"])]

    def wait_until_ready(self):
        until(lambda: self.events("worker ready") or self.process.poll() is not None)
        assert self.process.poll() is None, self._log.read_text()
        self.id = self.events("worker ready")[0]["id"]

    def signal(self, number):
        """Signal the worker and its children, as the loss of their machine would."""
        with suppress(psutil.NoSuchProcess):
            for process in (self.process, *self.process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(number)

    def kill(self):
        self.signal(9)
        self.process.wait()


class Cluster:
    """`options` go to every worker. With a `url`, it starts no Redis of its own."""

    def __init__(self, folder, *options, store=None, url=None):
        self.folder, self._options = Path(folder), options
        self.folder.mkdir(exist_ok=True)
        self.store = store or str(self.folder / "store")
        port = free_port()
        self.url = url or f"redis://:secret@127.0.0.1:{port}/0"
        self.redis = None if url else private_redis(self.folder / "redis", port, "secret")
        self.client = Client(self.url, self.store, patience=60)
        self.workers = []

    def __enter__(self):
        if self.redis:
            self.redis.start()
        self.client.redis.ping()
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
        if self.redis:
            self.redis.stop()

    def environment(self, probe=True):
        """The variables of a process that has the probe plugin installed, or that lacks it."""
        site = self.folder / "site"
        if not site.exists():
            (package := site / "onefold_probe-1.0.dist-info").mkdir(parents=True)
            (package / "METADATA").write_text("Name: onefold-probe\nVersion: 1.0\n")
            (package / "entry_points.txt").write_text("[onefold]\nprobe = onefold_probe\n")
            shutil.copy(Path(__file__).with_name("probe.py"), site / "onefold_probe.py")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("ONEFOLD_")}
        return (
            inherited | {"TMPDIR": str(self.folder)} | ({"PYTHONPATH": str(site)} if probe else {})
        )

    def launch(self, *options, probe=True):
        """Start a worker of one process with one thread, unless the options say otherwise."""
        command = [ONEFOLD, "worker", "--queue", self.url, "--store", self.store, "-c1"]
        log = self.folder / f"worker-{len(self.workers)}.log"
        command += ["--threads=1", "--plugin-wait=600", *self._options, *options]
        self.workers.append(Worker(command, self.environment(probe), log))
        return self.workers[-1]

    def start(self, count=1, *options, probe=True):
        workers = [self.launch(*options, probe=probe) for _ in range(count)]
        for worker in workers:
            worker.wait_until_ready()
        return workers

    def onefold(self, *arguments, queued=True, **options):
        """Run the command line, by default against this cluster."""
        where = ["--queue", self.url, "--store", self.store] if queued else []
        command = [ONEFOLD, *map(str, arguments), *where]
        return subprocess.run(
            command, env=self.environment(), capture_output=True, timeout=300, **options
        )

    def wait(self, job):
        # On a new machine, the first job compiles the kernels.
        return self.client.wait(job, timeout=180)

    def run(self, spec):
        return self.wait(self.client.submit(spec))

    def context(self, **settings):
        """What a worker's process has, to do its work in this one."""
        settings = WorkerSettings(self.url, self.store, **settings)
        profile = _profile()
        worker = fleet.Worker(id="here", host="here", profile=profile.name, slots=1, threads=1)
        return WorkerContext(settings, worker, profile, self.folder / "scratch")

    def run_here(self, spec, **settings):
        """Submit a job, and give it one turn in this process."""
        job = self.client.submit(spec)
        JobExecutor(self.context(**settings), job).work()
        return self.client.status(job)

    def stored(self, *areas):
        """The keys of the service's own files."""
        areas = areas or ("answers", "results", "uploads", "work")
        return [key for area in areas for key in self.client.store.keys(area)]

    def result(self, job):
        with self.client.store.open(self.client.file_key(job)) as stream:
            return stream.read()

    def published(self):
        return [fields for _, fields in self.client.redis.xrange(keys.RESULTS)]

    def lease_on(self, job=None, worker=None):
        """Wait for a lease on that job, or of that worker."""

        def fits(lease):
            return job in (None, lease.job) and (worker is None or worker.id == lease.worker)

        return until(lambda: next(filter(fits, self.client.ledger.leases()), None))
