"""Stable ids, look-ups over HTTP and the review page, on a table of people.

    python -m tests.benchmarks.lasting FOLDER [ids|http|page]...

FOLDER holds records.csv, with an id column, and truth.csv.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl

import httpx2
import numpy as np
import polars as pl

import onefold
from tests.benchmarks.tables import ONEFOLD
from tests.workers.cluster import until

LOOKUPS = 2000


def rows_in(folder):
    return pl.read_csv(folder / "records.csv", infer_schema=False)


def ids(folder, scratch):
    """A tenth more rows, in another order."""
    rows = rows_in(folder).sample(fraction=1, shuffle=True, seed=0)
    before = onefold.dedupe(rows.head(len(rows) * 10 // 11)).frame
    after = onefold.dedupe(rows_in(folder), previous=before).frame
    both = before.join(after, "id")
    print(
        f"{(both['cluster_id'] == both['cluster_id_right']).mean():.2%} of old rows keep their id"
    )


def held_out(folder, scratch):
    """A table less some rows, and those rows, each without two fields if it has many."""
    rows, draw = rows_in(folder).sample(fraction=1, shuffle=True, seed=0), np.random.default_rng(0)
    rows[LOOKUPS:].write_csv(scratch / "table.csv")
    columns = [name for name in rows.columns if name != "id"]
    dropped = 2 if len(columns) > 4 else 0
    asked = {
        row["id"]: {str(name): row[name] for name in draw.permutation(columns)[dropped:]}
        for row in rows.head(LOOKUPS).to_dicts()
    }
    return scratch / "table.csv", asked


def report_lookups(folder, asked, best_of, count=LOOKUPS):
    entity = dict(pl.read_csv(folder / "truth.csv", infer_schema=False).rows())
    known = {entity[row] for row in entity.keys() - asked.keys()}
    asked, times, right, wrong = dict(list(asked.items())[:count]), [], 0, 0
    cpu = []
    best_of(next(iter(asked.values())))
    for row, record in asked.items():
        start, used = time.perf_counter(), time.process_time()
        best = best_of(record)
        cpu.append(1000 * (time.process_time() - used))
        times.append(1000 * (time.perf_counter() - start))
        if best and best["probability"] >= 0.5:
            right += entity[best["id"]] == entity[row]
            wrong += entity[best["id"]] != entity[row]
    findable = sum(entity[row] in known for row in asked)
    print(f"median {np.median(times):.2f} ms ({np.median(cpu):.2f} of CPU),", end=" ")
    print(f"p99 {np.percentile(times, 99):.2f} ms;", end=" ")
    print(f"precision {right / (right + wrong):.3f}, recall {right / findable:.3f}")


@contextmanager
def reviewed(table, scratch):
    """The page's link, and a client for the table's finished job."""
    command = [ONEFOLD, "review", table, f"--home={scratch}"]
    environment = os.environ | {"ONEFOLD_TOKEN": ""}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = server.stderr.readline().removeprefix("Open ").strip()
            url, given = link.partition("#")[0], dict(parse_qsl(link.partition("#")[2]))
            options = {"headers": {"Authorization": f"Bearer {given['token']}"}, "timeout": 300}
            with httpx2.Client(base_url=f"{url}jobs/", trust_env=False, **options) as client:
                until(lambda: time.sleep(0.5) or client.get(given["job"]).json()["finished"])
                client.base_url = f"{url}jobs/{given['job']}/"
                yield link, client
        finally:
            server.terminate()


def http(folder, scratch):
    table, asked = held_out(folder, scratch)
    with reviewed(table, scratch) as (_, client):

        def best_of(record):
            return next(iter(client.post("match", json={"record": record}).json()), None)

        report_lookups(folder, asked, best_of)


def page(folder, scratch):
    """Seconds from each action in Chromium until the page shows its outcome."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with reviewed(folder / "records.csv", scratch) as (link, _), sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def step(name, act, selector):
            shown, start = tab.locator(selector), time.perf_counter()
            before = shown.all_inner_texts()
            act()
            until(lambda: shown.all_inner_texts() not in (before, []))
            print(f"{name:28}{time.perf_counter() - start:.2f} s")

        def follow(name):
            return tab.get_by_role("link", name=name, exact=True).click

        def search():
            tab.get_by_role("searchbox").fill("smith")
            tab.keyboard.press("Enter")

        step("overview", lambda: tab.goto(link), ".histogram")
        step("clusters", follow("Clusters"), ".groups")
        step("first search", search, ".groups")
        step("first question", follow("Review"), ".comparison thead")
        for _ in range(3):
            step("an answer", lambda: tab.keyboard.press("y"), ".comparison thead")


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (ids, http, page)}
    for suite in sys.argv[2:] or suites:
        with tempfile.TemporaryDirectory() as name:
            suites[suite](Path(sys.argv[1]), Path(name))
