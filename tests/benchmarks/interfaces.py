"""Times every job and method through each interface, at a usual size and at ten times it.

    python -m tests.benchmarks.interfaces [JOB:METHOD]...

The inputs are invented. The command line pays for starting Python; the others are warm. The queue
and HTTP go through `onefold serve`, uploads and downloads included.
"""

import itertools
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx2
import numpy as np
import polars as pl

import onefold
from onefold.spec import READS
from onefold_workers import Client
from tests import bibliography, forms, views
from tests.benchmarks.domains import Domains, invented
from tests.benchmarks.pairs import timed
from tests.invented import table
from tests.workers.cluster import ONEFOLD, until

EMBEDDING = "sentence-transformers/all-MiniLM-L6-v2"
# Each with its usual size, and whether it is given labels.
RUNS = {
    "dedupe:auto": (10_000, False),
    "dedupe:forest": (10_000, True),
    "dedupe:one-class": (10_000, False),
    "dedupe:gcn": (300, False),
    "link:auto": (10_000, False),
    "link:forest": (10_000, True),
    "link:one-class": (10_000, False),
    "authors:auto": (2000, False),
    "authors:forest": (2000, True),
    "authors:gcn": (300, False),
    "sources:auto": (1000, False),
    "sources:dirichlet": (1000, False),
    "align:auto": (2000, False),
    "align:anchors": (2000, False),
}


def write(frame, path):
    frame.write_csv(path)
    return str(path)


def dedupe(size, folder):
    frame = table(Domains(0).crowd(size * 4 // 5, size // 5))
    labels = frame.filter(pl.col("entity") % 5 == 0).select("id", "entity")
    return [write(frame.drop("entity"), folder / "people.csv")], labels


def link(size, folder):
    frame = invented("companies", size)
    sides = zip(frame.drop("entity").iter_slices(size // 2), ("a.csv", "b.csv"), strict=True)
    labels = frame.filter(pl.col("entity") % 5 == 0).select("id", "entity")
    return [write(side, folder / name) for side, name in sides], labels


def authors(size, folder):
    world = Domains(0)
    papers, truth = bibliography.invent([world.name() for _ in range(size // 50)], 5, 10)
    pl.DataFrame(papers).write_ndjson(path := folder / "papers.jsonl")
    return [str(path)], pl.DataFrame([*truth.items()][: size // 5], ["id", "entity"], orient="row")


def sources(size, folder):
    path = folder / "forms.jsonl"
    path.write_text(forms.as_lines(forms.invented(forms.SUBJECTS, size // len(forms.SUBJECTS))))
    return [str(path)], None


def align(size, folder):
    paths = [folder / "a.npy", folder / "b.npy"]
    for path, view in zip(paths, views.two_views(size, 0.2, 24, (64, 96)), strict=True):
        np.save(path, view)
    return [*map(str, paths)], pl.DataFrame(views.first(300), ["left_id", "right_id"], orient="row")


def spec_of(name, size, folder):
    job, method = name.split(":")
    inputs, known = {f.__name__: f for f in (dedupe, link, authors, sources, align)}[job](
        size, folder
    )
    settings = {"method": method, "output": "out.csv"}
    if job == "align" or RUNS[name][1]:
        settings["anchors" if job == "align" else "labels"] = write(known, folder / "known.csv")
    if method == "gcn":
        settings["options"] = {"featurizer": {"cache": False}}
    return onefold.JobSpec(job=job, inputs=inputs, **settings)


@contextmanager
def service(home):
    command = [ONEFOLD, "serve", "--port=0", f"--home={home}", f"--allow-model={EMBEDDING}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            words = until(
                lambda: (home / "env").exists() and shlex.split((home / "env").read_text())
            )
            os.environ.update(word.split("=", 1) for word in words[1::2])
            yield (os.environ[f"ONEFOLD_{name}"] for name in ("URL", "TOKEN", "QUEUE", "STORE"))
        finally:
            server.terminate()


def ways(out, url, token, queue, store):
    headers = {"Authorization": f"Bearer {token}"}
    web = httpx2.Client(base_url=url, headers=headers, timeout=None, trust_env=False)
    client = Client(queue, store)

    def command_line(spec):
        given = spec.model_dump(include={"method", "labels", "anchors"}, exclude_none=True)
        options = [f"--{name}={value}" for name, value in given.items()]
        options += ["--set=featurizer.cache=false"] * bool(spec.options)
        subprocess.run([ONEFOLD, spec.job, *spec.inputs, *options, "-qo", out], check=True)

    def python(spec):
        onefold.run(spec.model_copy(update={"output": str(out)}))

    def queued(spec):
        job = client.submit(spec.with_paths(READS, client.upload))
        client.wait(job).check()
        client.fetch(job, str(out))

    def http(spec):
        def upload(path):
            sent = web.put(f"/uploads/{Path(path).name}", content=Path(path).read_bytes())
            return sent.json()["key"]

        job = web.post("/jobs", json=spec.with_paths(READS, upload).model_dump()).headers[
            "Location"
        ]
        web.get(f"{job}/events")
        out.write_bytes(web.get(f"{job}/result").raise_for_status().content)

    return command_line, python, queued, http


def main(names, folder):
    with service(folder / "home") as (url, token, queue, store):
        every = ways(folder / "out.csv", url, token, queue, store)
        print("| job:method | size |", " | ".join(way.__name__ for way in every), "|")
        for name, times in itertools.product(names, (1, 10)):
            spec = spec_of(name, size := RUNS[name][0] * times, folder)
            # At the usual size, the lesser of two leaves out each process's first imports.
            seconds = [
                timed(lambda w=way, s=spec: w(s), 2 if times == 1 else 1)[1] for way in every
            ]
            print(
                f"| {name} | {size:,} |", " | ".join(f"{s:.1f}" for s in seconds), "|", flush=True
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or RUNS, Path(scratch))
