"""How far the default method's probabilities are from the share of pairs that really match.

    python -m tests.benchmarks.calibration FOLDER...

The error is the mean gap between the two over bins of width 0.1, among the pairs scored above 0.1.
A link's pairs are taken after their competition, as its output shows them.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from onefold.pipeline.job import job_for
from onefold.pipeline.local import compute
from onefold_auto.competition import compete
from tests.benchmarks.questions import oracle, spec_for


def measure(folder):
    spec, same = spec_for(folder), oracle(folder / "truth.csv")
    work = compute(job_for(spec).work())
    scored, ids = work.scored, pl.concat(table.ids for table in work.inputs.tables)
    probability = compete(scored, "auto") if spec.job == "link" else scored.probability
    pairs, probability = scored.pairs[probability > 0.1], probability[probability > 0.1]
    ids = ids[work.assembled.row_of_record()]
    matches = np.array(list(map(same, ids[pairs.left], ids[pairs.right], strict=True)))
    gaps = np.bincount(np.minimum(10 * probability, 9).astype(int), probability - matches)
    print(f"{folder.name:22}{np.abs(gaps).sum() / len(pairs):.3f} over {len(pairs):,} pairs")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        measure(Path(name))
