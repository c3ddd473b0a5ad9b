"""What the benchmarks of the learning methods share."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import onefold
from onefold.pipeline.job import job_for
from onefold.pipeline.local import compute
from onefold.pipeline.steps import both
from onefold.plugin.data import Pairs, Training


def prepared(inputs, **settings):
    """A job, and a `Training` of all its candidates. Inputs and labels may be frames."""
    attached = {f"input {i}": source for i, source in enumerate(inputs)}
    names = list(attached)
    if "labels" in settings:
        attached["labels"], settings["labels"] = settings["labels"], "labels"
    kind = "dedupe" if len(inputs) == 1 else "link"
    job = job_for(onefold.JobSpec(job=kind, inputs=names, **settings), attached)
    fitted = both(job.assemble.output, job.featurizer.output)
    (assembled, featurizer), searches = compute(both(fitted, job.search.outputs))
    records, numbers, labels = assembled.records, assembled.record_of_row, assembled.known
    pairs = Pairs.joined(searches).distinct()

    def featurize(some):
        return featurizer.compare(records, some)

    answers = labels.of(pairs) if labels else None
    return job, Training(records, pairs, featurize(pairs), featurize, answers), numbers


def f1(found, true):
    return 2 * (found & true).sum() / max(found.sum() + true.sum(), 1)


def timed(action, repeats=3):
    """The result, and the least seconds that it took."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = action()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def dedupe_at_scale(folder, method, labelled_rows):
    """Time the command on a large table, with the truth of some rows as labels."""
    truth = pl.read_csv(folder / "truth.csv")
    with tempfile.TemporaryDirectory() as scratch:
        labels, output = Path(scratch) / "labels.csv", Path(scratch) / "out.csv"
        command = [Path(sys.executable).with_name("onefold"), "dedupe", folder / "records.csv"]
        command += ["--method", method, "-o", output]
        if labelled_rows:
            truth.head(labelled_rows).write_csv(labels)
            command += ["--labels", labels]
        _, seconds = timed(lambda: subprocess.run(command, check=True, capture_output=True), 1)
        score = onefold.evaluate(output, truth[labelled_rows:])["f1"]
    print(f"{method}, {labelled_rows:,} of {len(truth):,} rows labelled: {seconds:.1f} s,", end=" ")
    print(f"F1 {score:.3f} on the others")


def main(suites):
    data, *chosen = sys.argv[1:]
    for suite in suites:
        if not chosen or suite.__name__ in chosen:
            print(f"\n{suite.__name__}: {suite.__doc__}", flush=True)
            suite(Path(data))
