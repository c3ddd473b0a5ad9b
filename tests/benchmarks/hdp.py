"""Races the HDP sampler against tomotopy's, on one thread, with the same words and priors.

    python -m tests.benchmarks.hdp DATA PYTHON

DATA holds tel8/. PYTHON is the interpreter of another environment, which has tomotopy.
Quality is worked out here for both, from the topic that each gave to each word.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import onefold
from onefold.toolkit.arrays import offsets_of
from onefold_dirichlet.hdp import PROMINENT, TopicCounts
from onefold_dirichlet.topic_chain import FIRST_TOPICS, Priors, TopicChain, Topics
from onefold_sources.forms.batch import Batch
from onefold_sources.forms.xml import read_xml

SEEDS, SWEEPS = 10, 100
DEFAULTS = TopicCounts().options
PRIORS = Priors(DEFAULTS.alpha, DEFAULTS.gamma, DEFAULTS.eta)
TOMOTOPY = """
import json, sys, time, tomotopy
documents, (alpha, gamma, eta), first, sweeps, seed = json.load(sys.stdin)
model = tomotopy.HDPModel(initial_k=first, alpha=alpha, gamma=gamma, eta=eta, seed=seed)
model.optim_interval = 0
for document in documents:
    model.add_doc([str(term) for term in document])
model.train(0, workers=1)
start = time.process_time()
model.train(sweeps, workers=1)
seconds = time.process_time() - start
print(json.dumps([seconds, [int(topic) for each in model.docs for topic in each.topics]]))
"""


def ours(documents, seed):
    terms = np.concatenate(documents)
    nothing = Topics(np.zeros((terms.max() + 1, 0)), np.zeros(0))
    offsets = offsets_of(np.array([len(document) for document in documents]))
    chain = TopicChain(offsets, terms, nothing, PRIORS, np.random.default_rng(seed))
    chain.scatter()
    start = time.process_time()
    for _ in range(SWEEPS):
        chain.sweep()
    return time.process_time() - start, chain.topic


def theirs(documents, seed, first):
    job = json.dumps([[document.tolist() for document in documents], PRIORS, first, SWEEPS, seed])
    seconds, topics = json.loads(
        subprocess.check_output([sys.argv[2], "-W", "ignore", "-c", TOMOTOPY], input=job, text=True)
    )
    return seconds, np.array(topics)


def quality(documents, topics, held, truth):
    """The topics, the perplexity of one held-out word a form, and F by each form's main topic."""
    topics, terms = np.unique(topics, return_inverse=True)[1], np.concatenate(documents)
    owner = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
    mix = np.zeros((len(documents), topics.max() + 1))
    words = np.full((max(terms.max(), held.max()) + 1, topics.max() + 1), PRIORS.eta)
    np.add.at(mix, (owner, topics), 1)
    np.add.at(words, (terms, topics), 1)
    mix += PRIORS.alpha * mix.sum(0) / mix.sum()
    chances = (mix / mix.sum(1, keepdims=True) * (words / words.sum(0))[held]).sum(1)
    found = truth.select("id", cluster_id=mix.argmax(1))
    return (
        mix.shape[1],
        np.exp(-np.log(chances).mean()),
        onefold.evaluate(found, truth)["f_measure"],
    )


def main(tel8):
    truth = pl.read_csv(tel8 / "truth.csv")
    sources = [read_xml((tel8 / f"sources/{name}.xml").read_bytes(), "")[0] for name in truth["id"]]
    counts = Batch.of(sources).documents.prominence() >= PROMINENT
    counts = counts[:, counts.sum(0) > 1]
    kept, random = np.flatnonzero(counts.sum(1) >= 3), np.random.default_rng(0)
    shuffled = [random.permutation(counts[[row]].indices) for row in kept]
    held, documents = np.array([each[0] for each in shuffled]), [each[1:] for each in shuffled]
    print(f"{len(documents)} forms, {sum(map(len, documents))} words, mean of {SEEDS} seeds")
    ours(documents, 0)
    samplers = {
        "onefold": ours,
        f"tomotopy from {FIRST_TOPICS} topics": lambda *job: theirs(*job, FIRST_TOPICS),
        "tomotopy from 2 topics": lambda *job: theirs(*job, 2),
    }
    for name, sampler in samplers.items():
        runs = [sampler(documents, seed) for seed in range(SEEDS)]
        rows = [(s, *quality(documents, topics, held, truth[kept])) for s, topics in runs]
        seconds, topics, perplexity, score = np.mean(rows, 0)
        print(
            f"{name:24}{seconds / SWEEPS * 1e3:6.3f} ms a sweep, {topics:4.1f} topics,"
            f" perplexity {perplexity:5.1f}, F {score:.3f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "tel8")
