"""Accuracy and scale of `onefold align`.

    python -m tests.benchmarks.align DATA accuracy   each method's F1, beside plain kernel CCA
    python -m tests.benchmarks.align DATA forecast   the expected accuracy beside the real one
    python -m tests.benchmarks.align DATA texts      titles and abstracts, beside plain TF-IDF
    python -m tests.benchmarks.align DATA scale [N]  two made-up collections of N objects

DATA holds a folder for each set, with left.csv, right.csv (or .csv.gz), anchors.csv and truth.csv.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import KernelCenterer, normalize

import onefold
from onefold.files.labels import read_pairs
from onefold.toolkit.points import dense
from onefold_align.spaces.collection import read_collection

SETS = ("mfeat-digits", "reuters-en-fr", "cub-image-text")
METHODS = {
    "auto": {},
    "auto, untuned": {"options": {"featurizer": {"tune": False}}},
    **{
        f"anchors, {search}": {"method": "anchors", "options": {"selector": {"search": search}}}
        for search in ("stable", "f1", "random")
    },
    "anchors, both": {"method": "anchors", "options": {"featurizer": {"pairing": "both"}}},
}


def inputs(folder):
    return [str(next(folder.glob(f"{side}.csv*"))) for side in ("left", "right")]


def paired_sides(folder):
    """The two sides with partners in the same row, the anchors first."""
    sides = [read_collection(path, path, None, (), None) for path in inputs(folder)]
    pairs = pl.concat([pl.read_csv(folder / name) for name in ("anchors.csv", "truth.csv")])
    left, right = read_pairs(pairs, "pairs", [side.table for side in sides])
    return sides[0].points[left], sides[1].points[right - len(sides[0])]


def kernel_cca(left, right, count):
    """The best F1 of a textbook kernel CCA with optimal assignment, tuned on the truth."""
    best = 0.0
    for width in (None, 0.25, 0.5, 1.0):
        bases = [
            kernel_basis(dense(side.matrix).astype(float), count, width) for side in (left, right)
        ]
        for ridge in (0.1, 0.3, 1, 3):
            a, b = (
                scores / np.sqrt(sizes + ridge * sizes.sum() / count) for scores, sizes in bases
            )
            u, _, vt = np.linalg.svd(a[:count].T @ b[:count], full_matrices=False)
            for axes in (10, 20, 40, 80, 250):
                cosines = normalize(a[count:] @ u[:, :axes]) @ normalize(b[count:] @ vt[:axes].T).T
                best = max(best, np.mean(np.equal(*linear_sum_assignment(-cosines))))
    return best


def kernel_basis(rows, count, width):
    shape = {"metric": "rbf", "gamma": width / rows.var(axis=0).sum()} if width else {}
    kernel = pairwise_kernels(rows, rows[:count], **shape)
    kernel = KernelCenterer().fit(kernel[:count]).transform(kernel)
    sizes, vectors = np.linalg.eigh(kernel[:count])
    kept = sizes > 1e-6 * sizes[-1]
    return kernel @ vectors[:, kept] / np.sqrt(sizes[kept]), sizes[kept]


def scores(result, truth):
    """Precision and F1, anchors apart."""
    found = result.filter(pl.col("probability") < 1)
    hits = len(found.join(truth, ["left_id", "right_id"]))
    return hits / max(len(found), 1), 2 * hits / (len(found) + len(truth))


def accuracy(folder):
    truth, anchors = pl.read_csv(folder / "truth.csv"), folder / "anchors.csv"
    baseline = kernel_cca(*paired_sides(folder), len(pl.read_csv(anchors)))
    print(f"{folder.name:16}{'kernel CCA':18}{baseline:.3f}")
    for name, settings in METHODS.items():
        result = onefold.align(*inputs(folder), anchors, **settings)
        print(f"{folder.name:16}{name:18}{scores(result.frame, truth)[1]:.3f}", flush=True)


def forecast(folder):
    """With all the anchors and with 100, and with some objects' partners taken away."""
    anchors, truth = (pl.read_csv(folder / name) for name in ("anchors.csv", "truth.csv"))
    for count, lost in ((len(anchors), 0), (100, 0), *product([len(anchors)], (0.25, 0.45))):
        cut = int(lost * len(truth))
        left, right = (
            pl.read_csv(path, infer_schema=False).filter(~pl.col("id").is_in(gone.to_list()))
            for path, gone in zip(
                inputs(folder),
                (truth["left_id"][:cut], truth["right_id"][cut : 2 * cut]),
                strict=True,
            )
        )
        result = onefold.align(left, right, anchors[:count])
        precision, f1 = scores(result.frame, pl.concat([anchors[count:], truth[2 * cut :]]))
        print(
            f"{folder.name:16}{count:5} anchors, {(1 - 2 * lost) / (1 - lost):4.0%} partnered:"
            f" expected {result.summary['counts']['expected accuracy']:.3f},"
            f" real {precision:.3f}, F1 {f1:.3f}",
            flush=True,
        )


def make_collections(folder, size, anchors=2000):
    """Two noisy, bent views, 384 and 768 wide, of 128 hidden traits. A tenth have no partner."""
    random, partnered = np.random.default_rng(0), size * 9 // 10
    topics = random.standard_normal((200, 128), np.float32)
    traits = topics[random.integers(200, size=2 * size - partnered)]
    traits += random.standard_normal(traits.shape, np.float32)
    order = random.permutation(size)
    right = np.vstack([traits[:partnered], traits[size:]])[order]
    for name, hidden, width in (("left", traits[:size], 384), ("right", right, 768)):
        view = np.tanh(hidden @ random.standard_normal((128, width), np.float32) / 16)
        np.save(folder / name, view + random.standard_normal(view.shape, np.float32) / 2)
    pairs = pl.DataFrame({"left_id": order + 1, "right_id": np.arange(size) + 1})
    pairs = pairs.filter(pl.col("left_id") <= partnered)
    pairs[:anchors].write_csv(folder / "anchors.csv")
    return pairs[anchors:]


def texts(data):
    """The titles and abstracts of DATA/dblp-qian/papers.jsonl, in a shuffled order."""
    papers = map(json.loads, (data / "dblp-qian/papers.jsonl").read_text().splitlines())
    pairs = sorted({p["title"]: p["abstract"] for p in papers if p.get("abstract")}.items())
    titles, abstracts = np.random.default_rng(0).permutation(pairs)[:1500].T.tolist()
    rows = TfidfVectorizer(sublinear_tf=True).fit_transform(titles + abstracts)
    for count in (10, 50, 500):
        cosines = (rows[count:1500] @ rows[1500 + count :].T).toarray()
        plain = np.mean(np.equal(*linear_sum_assignment(cosines, maximize=True)))
        result = onefold.align(titles, abstracts, [(n, n) for n in range(1, count + 1)])
        found = result.frame[count:]
        f1 = 2 * (found["left_id"] == found["right_id"]).sum() / (len(found) + 1500 - count)
        expected = result.summary["counts"]["expected accuracy"]
        print(f"{count:4} anchors: F1 {f1:.3f}, expected accuracy {expected}; TF-IDF {plain:.3f}")


def scale(size):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        truth, start = make_collections(folder, size), time.perf_counter()
        command = ["align", "left.npy", "right.npy", "--anchors", "anchors.csv", "-o", "out.csv"]
        subprocess.run([Path(sys.executable).with_name("onefold"), *command], cwd=name, check=True)
        seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        precision, f1 = scores(pl.read_csv(folder / "out.csv"), truth)
    print(
        f"{size:,} x {size:,}: {seconds:.0f} s ({usage.ru_utime:.0f} s of CPU),"
        f" {usage.ru_maxrss / 2**20:.2f} GB, precision {precision:.4f}, F1 {f1:.4f}"
    )


if __name__ == "__main__":
    if sys.argv[2] == "scale":
        scale(int(sys.argv[3]) if sys.argv[3:] else 100_000)
    elif sys.argv[2] == "texts":
        texts(Path(sys.argv[1]))
    else:
        for set_name in SETS:
            {"accuracy": accuracy, "forecast": forecast}[sys.argv[2]](Path(sys.argv[1]) / set_name)
