"""The entity index: adding against a full run, crashes, and look-ups.

    python -m tests.benchmarks.index FOLDER [adds|speed|kills|match]... [--keep DIR]

FOLDER holds records.csv, with an id column, and truth.csv. `--keep` leaves the files and the index
of `speed` in DIR, and uses them if they are there.
"""

import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import onefold
from onefold.cli.main import main
from tests.benchmarks.lasting import held_out, report_lookups, rows_in
from tests.benchmarks.tables import ONEFOLD, timed

ADDED_ROWS = 10_000
KILLS = 100


def shuffled(folder):
    return rows_in(folder).sample(fraction=1, shuffle=True, seed=0)


def adds(folder, scratch):
    """Ten adds, each of a hundredth of the rows that the index began with."""
    rows = shuffled(folder)
    step = len(rows) // 110
    first = onefold.dedupe(rows[10 * step :], index=scratch / "index").frame
    index = onefold.Index.open(scratch / "index")
    for start in range(0, 10 * step, step):
        index.add(rows[start : start + step])
    last, full = index.export().frame, onefold.dedupe(rows).frame
    f1, full_f1 = (onefold.evaluate(frame, folder / "truth.csv")["f1"] for frame in (last, full))
    both = first.join(last, "id")
    kept = (both["cluster_id"] == both["cluster_id_right"]).mean()
    print(f"F1 {f1:.4f} after ten adds and {full_f1:.4f} in a full run; {kept:.2%} kept their id")


def speed(folder, scratch):
    """Whole commands. Each add starts from the same index, whose files it does not change."""
    old, new, index, copy = (scratch / name for name in ("old.csv", "new.csv", "index", "copy"))
    if not index.exists():
        rows = shuffled(folder)
        rows[ADDED_ROWS:].write_csv(old)
        rows[:ADDED_ROWS].write_csv(new)
        del rows
        report("dedupe --index", [[ONEFOLD, "dedupe", old, "--index", index, "-o", f"{old}.csv"]])
    size = sum(file.stat().st_size for file in index.iterdir())
    print(f"{'the index':16}{size / 1e6:6.0f} MB")

    def adding():
        for _ in range(3):
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(index, copy, copy_function=lambda a, b: Path(b).hardlink_to(a))
            yield [ONEFOLD, "add", copy, new]

    asked = pl.read_csv(new, infer_schema=False).drop("id").head(5).to_dicts()
    cells = ([f"{name}={cell}" for name, cell in row.items() if cell] for row in asked)
    report("match", ([ONEFOLD, "match", index, *row] for row in cells))
    added = report("add", adding())
    shutil.rmtree(copy)
    full = report("a full run", [[ONEFOLD, "dedupe", folder / "records.csv", "-o", f"{old}.csv"]])
    print(f"adding is {full / added:.1f}x as fast")


def report(name, commands):
    """The median of the commands' times."""
    runs = []
    for command in commands:
        before = sum(os.times()[2:4])
        runs.append((timed(command)[0], sum(os.times()[2:4]) - before))
    seconds, cpu = np.median(runs, axis=0)
    print(f"{name:16}{seconds:6.2f} s, {cpu:.2f} s of CPU", flush=True)
    return seconds


def kills(folder, scratch):
    """Kills an add or a remove at a random moment: four times in five, after it has begun to
    write. The index must then export exactly the state before it or after it."""
    rows, draw = shuffled(folder).head(10_000), np.random.default_rng(0)
    index, new = scratch / "index", scratch / "new.csv"
    before = onefold.dedupe(rows[3000:], index=scratch / "start").frame
    rows[:3000].write_csv(new)
    # The commands start with their imports done, since a kill during those shows nothing.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["__main__", "onefold.index.update", "onefold_auto.matcher"])

    def started(command):
        shutil.rmtree(index, ignore_errors=True)
        shutil.copytree(scratch / "start", index)
        (process := processes.Process(target=run, args=[command])).start()
        return process

    def seconds_until(process, writing):
        start = time.perf_counter()
        while process.is_alive() and not writing():
            time.sleep(0.001)
        return time.perf_counter() - start

    def has_written():
        return any(index.glob("2-*"))

    outcomes = Counter()
    for command in (["add", index, new], ["remove", index, *rows["id"][-50:]]):
        quiet = seconds_until(process := started(command), has_written)
        writing = seconds_until(process, lambda: not any(index.glob("1-*.rows")))
        process.join()
        after, kills_left = onefold.Index.open(index).export().frame, KILLS // 2
        while kills_left:
            process, early = started(command), kills_left % 5 == 0
            seconds_until(process, lambda early=early: early or has_written())
            time.sleep(draw.uniform(0, quiet if early else 1.2 * writing))
            process.kill()
            process.join()
            kills_left -= process.exitcode != 0
            now = onefold.Index.open(index).export().frame
            state = "old" if now.equals(before) else "new" if now.equals(after) else "TORN"
            outcomes[command[0], state if process.exitcode else f"{state}, not killed"] += 1
        print(dict(outcomes), flush=True)


def run(command):
    main([*map(str, command), "-q"])


def match(folder, scratch):
    table, asked = held_out(folder, scratch)
    onefold.dedupe(table, index=scratch / "index")
    for opener, count in ((onefold.Index, 300), (onefold.Finder, len(asked))):
        start = time.perf_counter()
        match = opener.open(scratch / "index").match
        print(f"{opener.__name__} opened in {time.perf_counter() - start:.2f} s;", end=" ")
        report_lookups(folder, asked, lambda row, f=match: next(map(vars, f(row)), None), count)


if __name__ == "__main__":
    given, suites = sys.argv[2:], {suite.__name__: suite for suite in (adds, speed, kills, match)}
    kept = Path(given.pop()) if "--keep" in given else None
    for suite in [name for name in given if name != "--keep"] or suites:
        with tempfile.TemporaryDirectory() as name:
            suites[suite](Path(sys.argv[1]), kept if kept and suite == "speed" else Path(name))
