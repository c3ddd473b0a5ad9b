"""What labels of different kinds and numbers do to the default method's F1.

    python -m tests.benchmarks.labels DATA [SET ...]

Each set is a folder with truth.csv, and records.csv or left.csv and right.csv. The labels are drawn
from the truth, and the score is over the whole table, labelled rows included.
"""

import sys
from pathlib import Path

import polars as pl

import onefold
from onefold.pipeline.job import job_for
from onefold.pipeline.local import compute
from onefold.pipeline.steps import both as both_of

SETS = ("fake-1000", "restaurant", "chicago-childcare", "cora", "abt-buy", "amazon-google")
COUNTS = (12, 100, 1000)
PAIR = ["left_id", "right_id"]


class Table:
    def __init__(self, folder):
        names = ["records"] if (folder / "records.csv").exists() else ["left", "right"]
        self.inputs = [str(folder / f"{name}.csv") for name in names]
        self.job = "dedupe" if len(names) == 1 else "link"
        self.truth = pl.read_csv(folder / "truth.csv", infer_schema=False)
        job = job_for(onefold.JobSpec(job=self.job, inputs=self.inputs))
        work, result = compute(both_of(job.work(), job.result()))
        self.unlabelled = onefold.evaluate(result, self.truth)["f1"]
        self.ids = [table.ids for table in work.inputs.tables]
        # Any one row stands for a record.
        ids = pl.concat(self.ids)[work.assembled.row_of_record()]
        pairs = work.scored.pairs
        self.proposed = pl.DataFrame({"left_id": ids[pairs.left], "right_id": ids[pairs.right]})
        self.matches = self.truth
        if self.job == "dedupe":
            both = self.truth.join(self.truth, "entity").filter(pl.col("id") != pl.col("id_right"))
            self.matches = both.select(left_id="id", right_id="id_right").sort(PAIR)

    def judged(self, pairs):
        return pairs.join(self.matches.with_columns(match=1), PAIR, "left").fill_null(0)

    def reviewed(self, count, seed):
        """Pairs that the unlabelled run did not rule out, as a reviewer would be shown."""
        return self.judged(self.proposed.sample(min(count, len(self.proposed)), seed=seed))

    def easy(self, count, seed):
        """Half matches and half pairs drawn at random, which tell nothing of the near misses."""
        left = self.ids[0].sample(count // 2, with_replacement=True, seed=seed)
        right = self.ids[-1].sample(count // 2, with_replacement=True, seed=seed + 1)
        matches = self.matches.sample(min(count // 2, len(self.matches)), seed=seed)
        return self.judged(pl.concat([matches, pl.DataFrame({"left_id": left, "right_id": right})]))

    def entities(self, count, seed):
        """Whole entities, up to about this many rows. One with duplicates is always among them."""
        if self.job == "link":
            return None
        sizes = self.truth.group_by("entity").len().sort("entity")
        sizes = sizes.sample(fraction=1, shuffle=True, seed=seed)
        chosen = sizes.filter((pl.col("len").cum_sum() <= count) | (pl.int_range(pl.len()) < 2))
        chosen = pl.concat([chosen, sizes.filter(pl.col("len") > 1).head(1)])
        return self.truth.join(chosen, "entity", "semi")

    def f1(self, labels):
        if labels is None or ("match" in labels and labels["match"].n_unique() < 2):
            return None
        result = getattr(onefold, self.job)(*self.inputs, labels=labels)
        return onefold.evaluate(result, self.truth)["f1"]


def main(data, *names):
    kinds = ("reviewed", "easy", "entities")
    print("| set | none |", " | ".join(f"{kind} {n}" for kind in kinds for n in COUNTS), "|")
    for name in names or SETS:
        table = Table(Path(data) / name)
        scores = [table.f1(getattr(table, kind)(count, 0)) for kind in kinds for count in COUNTS]
        cells = ("" if f1 is None else f"{f1:.3f}" for f1 in (table.unlabelled, *scores))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
