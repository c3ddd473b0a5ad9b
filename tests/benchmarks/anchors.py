"""The experiment of the `anchors` paper, and the time that selection takes.

    python -m tests.benchmarks.anchors DATA plot docs/methods/anchors.svg
    python -m tests.benchmarks.anchors DATA time

DATA holds mfeat-digits and reuters-en-fr, laid out as tests/benchmarks/align.py describes.
"""

import sys
import time
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np

from onefold import JobSpec
from onefold.pairwise.trials import fitted_matcher
from onefold.pipeline.plan import plan_for
from onefold.plugin.data import Pairs
from onefold.toolkit.blas import serial_blas
from onefold.toolkit.spaces import Spaces
from onefold_align.spaces.cross_fitting import CrossFit
from onefold_align.spaces.training import part_of, subset_score, training_for
from onefold_anchors.guide import kuncheva
from tests.benchmarks.align import paired_sides

SETS, SIZES = ("mfeat-digits", "reuters-en-fr"), (600, 1000)
SHARES, RUNS, RESAMPLED = (0.02, 0.05, 0.1, 0.2, 0.4), 4, 0.8
SEARCHES = {"stable": "ants: F1 and stability", "f1": "ants: F1 alone", "random": "random"}


def plan(seed=0, **selector):
    options = {"selector": selector}
    return plan_for(
        JobSpec(job="align", inputs=["l", "r"], method="anchors", options=options, seed=seed)
    )


def prepared(folder, size):
    """The training pairs of `size` anchors, and the features and answers of test pairs.

    A test pair is two objects that are no anchors: partners, or three times as often strangers.
    """
    left, right = paired_sides(folder)
    featurizer, spaces = plan().new("featurizer"), Spaces.of(left, right, size)
    featurizer.fit(spaces)
    training = training_for(featurizer, CrossFit.of(featurizer, spaces), 0)
    count = len(left) - size
    lefts, steps = np.repeat(np.arange(count), 4), np.tile(np.arange(4), count)
    pairs = Pairs.of(size + lefts, len(left) + size + (lefts + steps) % count)
    placed = Spaces.of(left, right, size, featurizer.describe(spaces))
    return training, featurizer.compare(placed, pairs), steps == 0


def one_run(training, features, truth, size, run, **selector):
    """The anchors chosen from a resample of the training pairs, and their F1 on the test pairs."""
    drawn = np.random.default_rng(run).permutation(size)[: int(RESAMPLED * size)]
    training, stages = part_of(training, np.isin(training.pairs.left, drawn)), plan(run, **selector)
    columns = stages.new("selector").select(training, subset_score(stages, training))
    matcher = fitted_matcher(stages, replace(training, features=training.features.keep(columns)))
    found = matcher.predict(features.keep(columns)) >= 0.5
    return columns[columns < size], 2 * (found & truth).sum() / (found.sum() + truth.sum())


@serial_blas()
def curves(folder, size):
    """For each search, the mean F1 and the stability between runs at each share."""
    data, found = prepared(folder, size), {search: [] for search in SEARCHES}
    for search, share in product(SEARCHES, SHARES):
        runs = [one_run(*data, size, run, search=search, share=share) for run in range(RUNS)]
        stability = np.mean([kuncheva(a, b, size) for (a, _), (b, _) in combinations(runs, 2)])
        found[search].append((np.mean([f1 for _, f1 in runs]), stability))
        print(folder.name, size, search, share, np.round(found[search][-1], 3), flush=True)
    return found


def draw(results, path):
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "anchors", "font.size": 9})
    figure, axes = plt.subplots(
        2, len(results), figsize=(10, 4.8), sharex=True, layout="constrained"
    )
    for column, ((name, size), found) in zip(axes.T, results.items(), strict=True):
        column[0].set_title(f"{name}, {size:,} pairs")
        column[1].set(xlabel="share of anchors kept (%)", ylim=(-0.1, 0.8), xscale="log")
        column[1].set_xticks([100 * s for s in SHARES], [f"{100 * s:g}" for s in SHARES])
        column[1].minorticks_off()
        for (search, label), marker in zip(SEARCHES.items(), "os^", strict=True):
            for panel, values in zip(column, np.transpose(found[search]), strict=True):
                panel.plot(100 * np.array(SHARES), values, marker=marker, ms=4, label=label)
    axes[0, 0].set_ylabel("F1 on test pairs")
    axes[1, 0].set_ylabel("stability between runs")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


@serial_blas()
def time_selection(folder):
    training, stages = prepared(folder, 1000)[0], plan()
    start, selector = time.perf_counter(), stages.new("selector")
    selector.select(training, subset_score(stages, training))
    print(f"{folder.name}: {time.perf_counter() - start:.1f} s, {selector.report()}")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    if sys.argv[2] == "plot":
        draw(
            {(name, size): curves(data / name, size) for name in SETS for size in SIZES},
            sys.argv[3],
        )
    else:
        for name in SETS:
            time_selection(data / name)
