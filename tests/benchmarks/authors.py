"""Scores and times the authors job on a labelled set.

    python -m tests.benchmarks.authors DATA/arnetminer [SUITE ...]

The folder holds papers.jsonl, truth.csv (id,entity) and split.csv (name,split). Scores are
pairwise F1, averaged over names. Suites that choose settings never see a test name's truth:
they label half of the train names and score the other half.
"""

import json
import random
import resource
import sys
import time
from itertools import count
from pathlib import Path

import polars as pl

import onefold

ABLATIONS = {
    "gcn": {"options": {}},
    "no aggregation": {"options": {"matcher": {"u": 0, "k2": 0}}},
    "logistic model": {"options": {}, "matcher": "namesake-odds"},
    "the paper's setting": {
        "options": {"featurizer": {"exact": False}, "matcher": {"similarities": False}}
    },
}


class Data:
    def __init__(self, folder):
        self.path = Path(folder) / "papers.jsonl"
        self.papers = [json.loads(line) for line in self.path.open(encoding="utf-8")]
        names = pl.DataFrame([{"id": p["id"], "name": p["name"]} for p in self.papers])
        split = pl.read_csv(Path(folder) / "split.csv").sort("name")
        split = split.with_columns(half=pl.int_range(pl.len()).over("split") % 2)
        self.truth = pl.read_csv(Path(folder) / "truth.csv").join(names, "id").join(split, "name")
        self.train, self.test = (self.truth.filter(split=s) for s in ("train", "test"))

    def run(self, labelled=None, **settings):
        labels = None if labelled is None else labelled.select("id", "entity")
        return onefold.authors(self.path, labels=labels, **settings).frame

    def held_out(self, halves=(0, 1), **settings):
        """Scores on these halves of the train names, each predicted from the other's labels."""
        pairs = ((self.train.filter(half=1 - h), self.train.filter(half=h)) for h in halves)
        return pl.concat(by_name(self.run(taught, **settings), asked) for taught, asked in pairs)


def by_name(result, truth):
    rows = truth.join(result.select("id", "cluster_id"), "id")

    groups = {"hits": ["entity", "cluster_id"], "found": ["cluster_id"], "true": ["entity"]}
    rows = rows.with_columns(**{k: pl.len().over("name", *by) - 1 for k, by in groups.items()})
    hits, found, true = (pl.col(key).sum() for key in groups)
    scores = rows.group_by("name").agg(precision=hits / found, recall=hits / true).fill_nan(1)
    precision, recall = pl.col("precision"), pl.col("recall")
    return scores.with_columns(f1=(2 * precision * recall / (precision + recall)).fill_nan(0))


def show(label, scores, note=""):
    precision, recall, f1 = scores.select("precision", "recall", "f1").mean().row(0)
    print(f"{label:46} P {precision:.3f}  R {recall:.3f}  F1 {f1:.3f}  {note}", flush=True)


def methods(data):
    """Each method on the test names."""
    embedded = {"options": {"featurizer": {"model": "sentence-transformers/all-MiniLM-L6-v2"}}}
    runs = {"auto": {}, "auto with embeddings": embedded, "gcn": {"method": "gcn"}}
    for label, settings in runs.items():
        show(f"{label}, no labels", by_name(data.run(**settings), data.test))
        show(f"{label}, labels", by_name(data.run(data.train, **settings), data.test))
    show("forest, labels", by_name(data.run(data.train, method="forest"), data.test))


def alone(data):
    """Each test name as a file of its own, which leaves little to count frequencies in."""
    names = data.test["name"].unique()
    files = ([paper for paper in data.papers if paper["name"] == name] for name in names)
    results = pl.concat(onefold.authors(papers).frame for papers in files)
    show("auto, one name at a time", by_name(results, data.test))


def sweep(data):
    """The graph's sizes, one at a time, around k1 = 40, k2 = 5 and u = 4, on one half."""
    settings = [("featurizer", "k1", k1) for k1 in (5, 10, 20, 40, 80)]
    settings += [("matcher", "k2", 0), ("matcher", "k2", 10)]
    settings += [("matcher", "u", 2), ("matcher", "u", 10)]
    for stage, option, value in settings:
        for cut, scores in by_cut(data, {stage: {option: value}}, halves=[0]).items():
            show(f"{option} = {value}, cut at {cut}", scores)


def ablation(data):
    """The same features and clusterer under other matchers, each at the better of two cuts."""
    scores = {label: best_cut(data, **settings) for label, settings in ABLATIONS.items()}
    for label, other in scores.items():
        gain = scores["gcn"].join(other, "name").select(pl.col("f1") - pl.col("f1_right"))["f1"]
        show(label, other, f"gcn wins {(gain > 0).sum()} names, loses {(gain < 0).sum()}")


def by_cut(data, options, **settings):
    cuts = {cut: options | {"clusterer": {"threshold": cut}} for cut in (0.8, 0.95)}
    return {c: data.held_out(method="gcn", options=told, **settings) for c, told in cuts.items()}


def best_cut(data, **settings):
    return max(by_cut(data, **settings).values(), key=lambda by: by["f1"].mean())


def crowd(data, method="auto", size=20_000):
    """One name with 20,000 papers: copies of the set, each with its own people and co-authors.

    Only time and memory count here: the copies share their organisations and subjects.
    """
    papers, draw = [], random.Random(0)
    for number in range(size):
        copy, paper = divmod(number, len(data.papers))
        paper = data.papers[paper]
        mark = "bcdfghjk"[copy % 8] * bool(copy)
        authors = [author | {"name": author["name"] + mark} for author in paper["authors"]]
        title = " ".join(draw.sample(words := paper["title"].split(), len(words)))
        papers.append(_renamed(paper | {"id": number, "authors": authors, "title": title}))
    start = time.perf_counter()
    counts = onefold.authors(papers, method=method).summary["counts"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{method}: {counts}, {time.perf_counter() - start:.1f} s, {peak:.2f} GB at the peak")


def copies(data, authorships):
    """Copies of the set with every author to resolve. Each copy has surnames of its own."""
    for copy in count():
        mark = "".join("bcdfghjklm"[int(digit)] for digit in str(copy))
        for paper in data.papers:
            authors = [author | {"name": author["name"] + mark} for author in paper["authors"]]
            kept = {key: paper.get(key) for key in ("title", "venue", "year")}
            yield kept | {"id": f"{copy}-{paper['id']}", "authors": authors}
            if (authorships := authorships - len(authors)) <= 0:
                return


def million(data):
    papers, start = list(copies(data, 1_000_000)), time.perf_counter()
    counts = onefold.authors(papers).summary["counts"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{counts}, {time.perf_counter() - start:.0f} s, {peak:.2f} GB at the peak")


def merged(data):
    """All the train names as one, which is far more ambiguous than any of them."""
    ids = set(data.train["id"])
    result = onefold.authors([_renamed(paper) for paper in data.papers if paper["id"] in ids])
    show("auto, all train names as one", by_name(result.frame, data.train.with_columns(name=0)))


def _renamed(paper, name="Wei Wang"):
    authors = list(paper["authors"])
    authors[paper["author_index"]] = authors[paper["author_index"]] | {"name": name}
    return paper | {"name": name, "authors": authors}


def crowd_gcn(data):
    crowd(data, "gcn")


if __name__ == "__main__":
    every = (methods, alone, merged, sweep, ablation, crowd, crowd_gcn, million)
    suites = {suite.__name__: suite for suite in every}
    loaded = Data(sys.argv[1])
    for name in sys.argv[2:] or ["methods"]:
        suites[name](loaded)
