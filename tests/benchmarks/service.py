"""What the queue costs, how it scales, and what it survives, with a real Redis and real workers.

    python -m tests.benchmarks.service overhead|batch|faults SMALL.csv
    python -m tests.benchmarks.service large LARGE.csv

SMALL.csv has about 1,000 rows, and LARGE.csv about a million.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

import polars as pl
import psutil

import onefold
from onefold.pipeline.local import usable_cores
from onefold_workers.queue import keys
from onefold_workers.settings import WorkerSettings
from tests.workers.chaos import run_through_faults
from tests.workers.cluster import Cluster, probe_job, until


def timed(action):
    started = time.perf_counter()
    value = action()
    return time.perf_counter() - started, value


def foreign_cpu_seconds():
    """With as many workers as cores, any other program spoils the comparison."""
    machine, me = psutil.cpu_times(), psutil.Process()
    mine = sum(sum(process.cpu_times()[:2]) for process in (me, *me.children(recursive=True)))
    return machine.user + machine.nice + machine.system - mine


def dedupe(cluster, table):
    return {"job": "dedupe", "inputs": [cluster.client.upload(table)]}


def run_batch(cluster, spec, count):
    jobs = [cluster.client.submit(spec) for _ in range(count)]
    # Waiting for the last first keeps this process off the cores.
    return [cluster.wait(job).check() for job in reversed(jobs)]


def overhead(folder, table, runs=60):
    """From submitting to knowing of the result, against the same job in this process."""
    with Cluster(folder) as cluster:
        [worker] = cluster.start(1, f"--threads={usable_cores()}")
        spec, here, queued = dedupe(cluster, table), [], []
        for _ in range(runs):
            here.append(timed(lambda: onefold.dedupe(table, output=folder / "out.csv"))[0])
            queued.append(timed(lambda: cluster.run(spec).check())[0])
        until(lambda: len(worker.events("ran")) == runs)
        inside = [event["seconds"] for event in worker.events("ran")]
    outside = median(whole - work for whole, work in zip(queued, inside, strict=True))
    print(
        f"medians of {runs}: {median(here) * 1000:.1f} ms here, {median(queued) * 1000:.1f} queued"
    )
    print(f"of a queued job, {outside * 1000:.1f} ms lie outside its steps")


def in_turns(folder, warm_up, measure, rounds):
    """Time `measure` on one worker and on two, alternately."""
    (folder / "1").mkdir()
    (folder / "2").mkdir()
    with Cluster(folder / "1") as one, Cluster(folder / "2") as two:
        clusters, times = {1: one, 2: two}, {1: [], 2: []}
        for count, cluster in clusters.items():
            cluster.start(count)
            warm_up(cluster)
        for _ in range(rounds):
            for count, cluster in clusters.items():
                before = foreign_cpu_seconds()
                times[count].append(measure(cluster))
                print(f"{count} worker(s): {times[count][-1]:.2f} s;", end=" ")
                print(f"other programs used {foreign_cpu_seconds() - before:.2f} s of CPU")
    print(f"speed-up of the medians: {median(times[1]) / median(times[2]):.2f}")


def batch(folder, table, jobs=60):
    def measure(cluster):
        spec = dedupe(cluster, table)
        return timed(lambda: run_batch(cluster, spec, jobs))[0]

    in_turns(folder, lambda cluster: run_batch(cluster, dedupe(cluster, table), 8), measure, 3)


def large(folder, table):
    sample = folder / "sample.csv"
    pl.read_csv(table, infer_schema=False, n_rows=40_000).write_csv(sample)

    def local():
        return onefold.dedupe(table, output=folder / "local.csv")

    def measure(cluster):
        spec = dedupe(cluster, table)
        seconds, status = timed(lambda: cluster.run(spec).check())
        assert cluster.result(status.id) == (folder / "local.csv").read_bytes()
        report_steps(cluster, status.id, seconds)
        until(lambda: not Path(cluster.store, "work", status.id).exists())
        return seconds

    print(f"in this process, on all cores: {timed(local)[0]:.2f} s")
    in_turns(folder, lambda cluster: run_batch(cluster, dedupe(cluster, sample), 8), measure, 3)


def report_steps(cluster, job, wall):
    """Each step's work and, for one worker, the best that more could do with those parts."""
    events = [e for worker in cluster.workers for e in worker.events("ran") if e["job"] == job]
    steps = {}
    for event in events:
        steps.setdefault((event["step"], event["part"] is None), []).append(event["seconds"])
    shown = (
        f"{name} {sum(s):.2f}" + ("" if serial else f" ({len(s)} parts, longest {max(s):.2f})")
        for (name, serial), s in steps.items()
    )
    print(f"  {len(cluster.workers)} worker(s):", ", ".join(shown))
    if len(cluster.workers) == 1:
        shared = [seconds for (_, serial), seconds in steps.items() if not serial]
        alone = wall - sum(map(sum, shared))
        best = alone + sum(max(sum(seconds) / 32, max(seconds)) for seconds in shared)
        print(f"    serial share {alone / wall:.0%}; 32 workers give {wall / best:.1f}x at best")


def faults(folder, table, jobs=500):
    """Ten different jobs in turn, with the default lease. The longest of the ten is split."""
    rows, lease = pl.read_csv(table, infer_schema=False), WorkerSettings.lease
    tables = [folder / f"{i}.csv" for i in range(10)]
    for i, path in enumerate(tables):
        rows.head(len(rows) * (i + 11) // 20).write_csv(path)
        onefold.dedupe(path, output=path.with_suffix(".right.csv"))
    with Cluster(folder, f"--split-above={tables[-2].stat().st_size / 1e6}") as cluster:
        kinds = [dedupe(cluster, path) for path in tables]
        events, dealt = run_through_faults(
            cluster, kinds * (jobs // 10), lease, outage=120, more_kills=2
        )
        right = sum(
            cluster.result(event["job"]) == tables[n % 10].with_suffix(".right.csv").read_bytes()
            for n, some in events.items()
            for event in some
            if event["state"] == "done"
        )
        print(
            f"faults: {dict(dealt)}; retries: {cluster.client.queue_status().totals['retries']:g}"
        )
        print(f"{jobs} jobs; events per job: {dict(Counter(map(len, events.values())))}")
        print(f"results identical to a local run's: {right}")
        workers = cluster.start(2)
        poison(cluster, tables[0])
        takeover(cluster, workers, tables[0])


def poison(cluster, table):
    cluster.client.redis.xadd(keys.INTAKE, {"spec": b"\xff{"})
    status = cluster.run(probe_job(cluster.client.upload(table), fault="kill"))
    print(f"a job that kills its process: {status.error}")
    print("the last two events:", [event["state"] for event in cluster.published()[-2:]])
    print("workers still up:", len(cluster.client.fleet.workers()))


def takeover(cluster, workers, table):
    """The worst case: a worker dies just after it has renewed its lease."""
    ledger = cluster.client.ledger
    job = cluster.client.submit(probe_job(cluster.client.upload(table), seconds=600))
    first = cluster.lease_on(job)
    until(lambda: cluster.client.status(job).worker_seconds > 1)
    next(worker for worker in workers if worker.id == first.worker).kill()
    seconds, _ = timed(lambda: until(lambda: ledger.leases().keys() - {first}))
    print(f"a killed worker's job restarted after {seconds:.1f} s")


if __name__ == "__main__":
    name, path = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        {f.__name__: f for f in (overhead, batch, large, faults)}[name](Path(scratch), Path(path))
