"""F1 before and after answers, simulated from the truth, to the pairs that the review page asks.

    python -m tests.benchmarks.questions FOLDER... [--answers 100] [--reruns 1]

A folder holds records.csv, or left.csv and right.csv, and truth.csv. Questions are fetched one at
a time, as the page does it, and the answers are shared evenly among the reruns.
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl

import onefold
from onefold.pipeline.job import job_for
from onefold.pipeline.local import compute
from onefold_api.review.answers import SCHEMA, decisions_in
from onefold_api.review.evidence import JobEvidence
from onefold_api.review.sheet import sheet_of
from onefold_api.review.staging import index_of


def oracle(truth):
    known = pl.read_csv(truth, infer_schema=False)
    if "entity" in known:
        entity = dict(known.select("id", "entity").rows())
        return lambda one, other: entity[one] == entity[other]
    links = set(known.select("left_id", "right_id").rows())
    return lambda left, right: (left, right) in links


def spec_for(folder):
    if (folder / "records.csv").exists():
        return onefold.JobSpec(job="dedupe", inputs=[str(folder / "records.csv")])
    return onefold.JobSpec(job="link", inputs=[str(folder / "left.csv"), str(folder / "right.csv")])


def result_of(spec):
    job = job_for(spec)
    job.indexed = True
    return compute(job.result())


def answer(run, same, answers, count):
    """Adds to `answers`, and returns how many of the new ones went against the result."""
    evidence, corrections = JobEvidence(index_of(run), sheet_of(run.frame)), 0
    for _ in range(count):
        for asked in evidence.questions(pl.DataFrame(answers, SCHEMA, orient="row"), 1):
            answers.append((asked.left_id, asked.right_id, same(asked.left_id, asked.right_id)))
            corrections += answers[-1][2] != asked.matched
    return corrections


def measure(folder, options, decisions):
    spec, truth, answers, corrections = spec_for(folder), folder / "truth.csv", [], 0
    run = result_of(spec)
    before = onefold.evaluate(run.frame, truth)["f1"]
    for _ in range(options.reruns):
        corrections += answer(run, oracle(truth), answers, options.answers // options.reruns)
        decisions_in(pl.DataFrame(answers, SCHEMA, orient="row")).write_csv(decisions)
        run = result_of(spec.model_copy(update={"decisions": str(decisions)}))
    after = onefold.evaluate(run.frame, truth)["f1"]
    counts = f"{len(answers):4} answers,{corrections:4} corrections"
    print(f"{folder.name:22}F1 {before:.4f} -> {after:.4f}{counts}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--reruns", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in options.folders:
            measure(folder, options, Path(scratch, "decisions.csv"))


if __name__ == "__main__":
    main()
