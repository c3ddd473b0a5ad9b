"""Measures the one-class method, and reruns its paper's claims.

    python -m tests.benchmarks.one_class DATA [accuracy|front|selection|rates|ratios|scale]...

DATA holds adult/, people-100k/ and the sets named in `SETS`.
"""

import random
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

import onefold
from onefold.pairwise.trials import narrowed, subset_score
from onefold.plugin.data import Features, Pairs
from onefold_one_class.matchers import OneClassSvm, Svdd
from onefold_one_class.selector import AntFeatures
from onefold_one_class.two_class import Svm
from tests.benchmarks.pairs import dedupe_at_scale, f1, main, prepared, timed

SETS = ("febrl3", "febrl4", "dblp-acm", "restaurant", "fake-1000", "abt-buy", "chicago-childcare")
PAPERS = {"boundary": "nu", "one_sided": False}
PAIRS, FOLDS = 5000, 5


def inputs_of(folder):
    names = ["records"] if (folder / "records.csv").exists() else ["left", "right"]
    return [str(folder / f"{name}.csv") for name in names]


def accuracy(data):
    """F1 without labels: the default, selection on corrupted copies, and the paper's boundary."""
    for name in SETS:
        inputs, scores = inputs_of(data / name), []
        job = onefold.dedupe if len(inputs) == 1 else onefold.link
        for options in ({}, {"selector": {"matches": "copies"}}, {"matcher": PAPERS}):
            result = job(*inputs, method="one-class", options=options)
            scores.append(onefold.evaluate(result, data / name / "truth.csv")["f1"])
        print(f"{name:20}", *(f"{score:.3f}" for score in scores), flush=True)


def exhaustive_front(score, width, largest):
    """Size, precision and recall of each subset that no other beats, by brute force."""
    subsets = (s for size in range(1, largest + 1) for s in combinations(range(width), size))
    points = np.unique([(-len(s), *score(np.array(s))) for s in subsets], axis=0)
    front = [p for p in points if (points >= p).all(axis=1).sum() == 1]
    return {(int(-size), round(float(p), 4), round(float(r), 4)) for size, p, r in front}


def front(data):
    """The selector's Pareto front on 12 features beside that of all 4,082 subsets, for 5 seeds."""
    for name in ("febrl3", "dblp-acm", "restaurant", "fake-1000"):
        job, training, _ = prepared(inputs_of(data / name), method="one-class")
        varied = np.flatnonzero(np.ptp(np.nan_to_num(training.features.values), axis=0))[:12]
        training = narrowed(training, varied)
        score = subset_score(job.plan, training)
        truth = exhaustive_front(score, len(varied), 10)
        for options in ({"polish": 4000}, {"polish": 1500}, {"polish": 0}):
            exact, shares, tried = 0, [], []
            for seed in range(5):
                selector = AntFeatures(seed, **options)
                selector.select(training, lambda s, t=tried, f=score: t.append(s) or f(s))
                found = {(len(s["features"]), s["precision"], s["recall"]) for s in selector.front}
                exact += found == truth
                shares.append(len(found & truth) / len(truth))
            print(
                f"{name:11}{len(varied)} features {options!s:17} front of {len(truth):3}: exact"
                f" {exact} of 5 times, {np.mean(shares):.1%} found,"
                f" {len(tried) // 5} subsets tried",
                flush=True,
            )


def corrupted(row, rows, draw):
    """A copy in which one to three cells have a typo, are blank, or come from another row."""
    copy = dict(row)
    for column in draw.sample(sorted(copy), draw.randint(1, 3)):
        text, place = copy[column] or "", draw.randrange(len(copy[column] or " "))
        typo = text[:place] + draw.choice("0123456789" if text.isdigit() else "aeiost")
        copy[column] = draw.choice([typo + text[place + 1 :], None, draw.choice(rows)[column]])
    return copy


def adult(data, rate):
    """Labelled pairs of census rows, of which a share `rate` are a row and its corrupted copy."""
    draw, duplicates = random.Random(0), round(rate * PAIRS)
    table = pl.read_csv(data / "adult/records.csv", infer_schema=False).drop("id")
    rows = draw.sample(table.to_dicts(), 2 * PAIRS)
    right = [corrupted(row, rows, draw) for row in rows[:duplicates]] + rows[PAIRS + duplicates :]
    frames = [pl.DataFrame(side, schema=table.schema) for side in (rows[:PAIRS], right)]
    job, training, numbers = prepared(frames, method="one-class")
    order = np.random.default_rng(0).permutation(PAIRS)
    pairs = Pairs.of(numbers[:PAIRS][order], numbers[PAIRS:][order])
    labels = (order < duplicates).astype(np.int8)
    return job, replace(training, pairs=pairs, features=training.featurize(pairs), labels=labels)


def cross_validated(training, matcher, non_duplicates, duplicates):
    """Mean F1 over the folds, from this many labels of each class."""
    features, scores = training.features, []
    for fold in range(FOLDS):
        tested = np.arange(PAIRS) % FOLDS == fold
        labels, draw = np.full(PAIRS, -1, np.int8), np.random.default_rng(fold)
        for answer, count in enumerate((non_duplicates, duplicates)):
            rows = np.flatnonzero(~tested & (training.labels == answer))
            labels[draw.permutation(rows)[:count]] = answer
        seen, unseen = (Features(features.columns, features.values[at]) for at in (~tested, tested))
        pairs = training.pairs[~tested]
        matcher.fit(replace(training, pairs=pairs, features=seen, labels=labels[~tested]))
        scores.append(f1(matcher.predict(unseen) >= 0.5, training.labels[tested] == 1))
    return np.mean(scores)


def selection(data):
    """Seconds to select among Adult's 30 features."""
    job, training = adult(data, 0.05)
    selector = job.plan.new("selector")
    _, seconds = timed(lambda: selector.select(training, subset_score(job.plan, training)), 2)
    width = len(training.features.columns)
    print(f"{width} features: {seconds:.1f} s, kept {', '.join(selector.kept)}")


def rates(data):
    """F1 on Adult at 2%, 5% and 10% duplicates, trained on 1,000 non-duplicates."""
    sets = [adult(data, rate)[1] for rate in (0.02, 0.05, 0.1)]
    for label, matcher in {
        "one-class SVM, the paper's boundary, nu 0.05": OneClassSvm(examples=1000, **PAPERS),
        "one-class SVM, the paper's boundary, nu 0.001": OneClassSvm(
            examples=1000, nu=0.001, gamma=1, **PAPERS
        ),
        "one-class SVM": OneClassSvm(examples=1000),
        "SVDD": Svdd(examples=1000),
    }.items():
        print(f"{label:48}", *(f"{cross_validated(t, matcher, 1000, 0):.3f}" for t in sets))


def ratios(data):
    """F1 on Adult at 10% duplicates, from 80 non-duplicates and, for the SVM, 80 / N duplicates."""
    _, training = adult(data, 0.1)
    for label, options in (("the paper's boundary", PAPERS | {"gamma": 1}), ("calibrated", {})):
        score = cross_validated(training, OneClassSvm(examples=80, **options), 80, 0)
        print(f"one-class SVM, {label}: {score:.3f}")
    for cost in (1, 100):
        scores = {
            n: cross_validated(training, Svm(cost=cost), 80, 80 // n)
            for n in (1, 4, 8, 16, 20, 40, 80)
        }
        print(f"two-class SVM, cost {cost}:", *(f"N={n} {f:.3f} " for n, f in scores.items()))


def scale(data):
    """The whole command on 100,000 rows."""
    for labelled_rows in (0, 20_000):
        dedupe_at_scale(data / "people-100k", "one-class", labelled_rows)


if __name__ == "__main__":
    main((accuracy, front, selection, rates, ratios, scale))
