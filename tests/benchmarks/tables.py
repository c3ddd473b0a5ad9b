"""Time and score dedupe and link, whole process, on folders of data with known answers.

    python -m tests.benchmarks.tables FOLDER... [--skew] [--peer "COMMAND {folder} {out}"]

A folder holds records.csv, or left.csv and right.csv, and truth.csv. `KIND:N` stands for N invented
rows of a kind in domains.py. A peer runs in turn with Onefold, so the ratio is of one run.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import onefold
from tests.benchmarks import domains

ONEFOLD = Path(sys.executable).with_name("onefold")


def timed(command):
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {shlex.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def command_for(folder, out):
    if (folder / "records.csv").exists():
        return [ONEFOLD, "dedupe", folder / "records.csv", "-o", out]
    return [ONEFOLD, "link", folder / "left.csv", folder / "right.csv", "-o", out]


def skewed(folder, scratch):
    """The table with half its rows identical, with half in one family and town, and with 1 MB in
    one cell."""
    frame = pl.read_csv(folder / "records.csv", infer_schema=False)
    types = onefold.dedupe(frame.head(5000)).summary["columns"]
    columns = [name for name in frame.columns if name != "id"]
    crowded = [name for name in columns if types[name] in ("surname", "place")]

    def half_alike(names):
        first = pl.col(names).drop_nulls().first()
        return pl.when(pl.row_index() % 2 == 0).then(first).otherwise(pl.col(names)).name.keep()

    huge = pl.when(pl.row_index() == 0).then(pl.lit("word " * 200_000)).otherwise(columns[-1])
    changes = {
        "half identical": half_alike(columns),
        "half in one family and town": half_alike(crowded),
        "one 1 MB cell": huge.alias(columns[-1]),
    }
    for name, change in changes.items():
        frame.with_columns(change).write_csv(scratch / "skewed.csv")
        yield name, [ONEFOLD, "dedupe", scratch / "skewed.csv", "-o", scratch / "out.csv"]


def measure(name, options, scratch):
    kind, _, size = name.partition(":")
    folder = domains.write(kind, int(size), scratch) if kind in domains.KINDS else Path(name)
    commands = {"onefold": command_for(folder, scratch / "onefold.csv")}
    if options.peer:
        words = shlex.split(options.peer)
        commands["peer"] = [word.format(folder=folder, out=scratch / "peer.csv") for word in words]
    runs = [[timed(command) for command in commands.values()] for _ in range(options.runs)]
    medians = [
        tuple(map(statistics.median, zip(*own, strict=True))) for own in zip(*runs, strict=True)
    ]
    usual_seconds, usual_megabytes = medians[0]
    for tool, (seconds, megabytes) in zip(commands, medians, strict=True):
        f1 = onefold.evaluate(scratch / f"{tool}.csv", folder / "truth.csv")["f1"]
        ratio = f"  {seconds / usual_seconds:.1f}x the time" if tool == "peer" else ""
        print(f"{Path(name).name:30}{tool:9}F1 {f1:.3f}{seconds:7.1f} s{megabytes:6.0f} MB{ratio}")
    for kind, command in skewed(folder, scratch) if options.skew else ():
        seconds, megabytes = timed(command)
        ratios = f"{seconds / usual_seconds:.2f}x time, {megabytes / usual_megabytes:.2f}x memory"
        print(f"{kind:30}{ratios}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--peer", help="a command that writes {out} for {folder}")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--skew", action="store_true", help="also time skewed forms of the table")
    options = parser.parse_args()
    for name in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, options, Path(scratch))


if __name__ == "__main__":
    main()
