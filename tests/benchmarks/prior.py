"""Fits the prior for things. `prior DATA` rebuilds the shipped one; docs/prior.md has the rest."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

import onefold
from onefold.pipeline.job import job_for
from onefold.pipeline.local import compute, spec_for
from onefold.pipeline.steps import both
from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import expand, offsets_of
from onefold.toolkit.boosting import Boosted, Boosting
from onefold.toolkit.grouping import grouping
from onefold.toolkit.trees import Trees
from onefold_auto.things import prior
from onefold_auto.things.learned import Learned, input_directions
from onefold_auto.things.term_stats import tally
from onefold_auto.things.word_model import WordModel, directions
from tests.benchmarks.prior_tasks import FAMILIES, FOLDS, UNSEEN, Task, tasks

_PAIRS_EACH, _TERMS_EACH = 5000, 2000


@dataclass
class Examples:
    """A task's sampled pairs and terms. The pairs' `inputs` are right but for the word model's."""

    task: Task
    words: WordModel
    pairs: Pairs
    inputs: np.ndarray
    match: np.ndarray
    weight: np.ndarray
    terms: list[tuple[np.ndarray, np.ndarray, np.ndarray]]


class Blank:
    """Stands in for every model of the prior until there is one."""

    kept = telling = property(lambda self: self)

    def predict(self, values):
        return np.full(len(values), 0.001)

    log_odds = predict


def examples_of(task: Task) -> Examples | None:
    linking, random = len(task.tables) == 2, np.random.default_rng(0)
    inputs = [table.drop("entity") for table in task.tables]
    job = job_for(*spec_for("link" if linking else "dedupe", inputs, {"threads": 1}))
    with mock.patch.object(prior, "shipped", lambda: prior.Prior(*[Blank()] * 4)):
        fitted, searches = compute(both(job.fitted(), job.search.outputs), threads=1)
    scorer, records = fitted.scorer, fitted.assembled.records
    if not isinstance(model := scorer.matcher.model, Learned):
        return None
    entity = np.concatenate([table["entity"] for table in task.tables])[
        fitted.assembled.row_of_record()
    ]
    pairs = Pairs.joined(searches).distinct()
    if not linking:
        pairs = Pairs.joined([pairs, _two_steps(pairs, len(records), random)]).distinct()
    match = entity[pairs.left] == entity[pairs.right]
    features = scorer.features(records, pairs)
    inputs = model.inputs(features)
    # Plain strangers are most of the pairs and teach little, so few of them are kept.
    hard = match | (inputs[:, len(directions(linking))] > -6)
    share = np.where(
        hard,
        min(0.7 * _PAIRS_EACH / max(hard.sum(), 1), 1),
        min(0.3 * _PAIRS_EACH / max((~hard).sum(), 1), 1),
    )
    kept = np.flatnonzero(random.random(len(pairs)) < share)
    weight = task.weight / share[kept] / (hard.sum() + 0.1 * (~hard).sum() + 300)
    words = scorer.featurizer.text.words
    terms = _term_examples(words, entity, records.split, task.weight, random)
    return Examples(
        task._replace(tables=[]), words, pairs[kept], inputs[kept], match[kept], weight, terms
    )


def _two_steps(pairs, size, random):
    """Neighbours of neighbours, since the clusterer asks about those too."""
    ends, others = np.append(pairs.left, pairs.right), np.append(pairs.right, pairs.left)
    others, counts = others[grouping(ends)], np.bincount(ends, minlength=size)
    middle = random.choice(ends, len(pairs) // 3) if len(pairs) else ends
    one, other = (
        others[offsets_of(counts)[middle] + random.integers(counts[middle])] for _ in "ab"
    )
    return Pairs.of(one, other)[one != other]


def _term_examples(words, entity, split, weight, random):
    """For both models of a term: which it is, its true chance, and its weight."""
    tokens, order = words.tokens, grouping(entity)
    matches = Pairs.joined([Pairs.of(order[:-step], order[step:]) for step in range(1, 6)])
    matches = matches[entity[matches.left] == entity[matches.right]]
    if split:
        matches = matches[(matches.left < split) & (matches.right >= split)]
    held, kept = tally(tokens, matches, *np.ones((2, len(matches)))).T
    record = expand(np.diff(tokens.offsets))[0]
    sides = [record < split, record >= split] if split else [record >= 0] * 2
    cells, cell = np.unique(
        tokens.terms.astype(np.int64) << 32 | entity[record], return_inverse=True
    )
    one, other = (np.bincount(cell, side, len(cells)) for side in sides)
    left, right = (np.bincount(tokens.terms, side, len(held)) for side in sides)
    same = np.bincount(cells >> 32, one * (other - (not split)), len(held))
    found = []
    for hits, total, say in (
        (kept, held, held),
        (same, left * (right - (not split)), left + right),
    ):
        usable = np.flatnonzero((total > 0) & ~words.unique)
        say = np.sqrt(say[usable])
        drawn = (
            random.choice(usable, min(_TERMS_EACH, len(usable)), p=say / say.sum())
            if len(usable)
            else usable
        )
        found.append((drawn, hits[drawn] / total[drawn], np.full(len(drawn), weight)))
    return found


def fitted(examples: list[Examples]) -> prior.Prior:
    first = _term_model(examples, [example.words.stats for example in examples])
    adapted = _term_model(examples, [example.words.adapted(first) for example in examples])
    result = prior.Prior(first, adapted, None, None)
    for example in examples:
        example.words.apply(result)
        width = len(directions(example.words.linking))
        example.words.compare(example.pairs, example.inputs.T[:width])
    dedupe, link = (_pair_model(examples, linking) for linking in (False, True))
    return replace(result, dedupe=dedupe, link=link)


def _term_model(examples, stats):
    boosting, models = Boosting(rounds=40, rate=0.2, depth=5, columns=0.7, least=5), []
    for target in (0, 1):
        drawn, chance, weight = zip(*(example.terms[target] for example in examples), strict=True)
        rows = [table[terms] for table, terms in zip(stats, drawn, strict=True)]
        models.append(boosting.fit(*map(np.concatenate, (rows, chance, weight))))
    return prior.TermModel(*models)


def _pair_model(examples, linking):
    chosen = [(e.inputs, e.match, e.weight) for e in examples if e.words.linking == linking]
    inputs, match, weight = map(np.concatenate, zip(*chosen, strict=True))
    model = HistGradientBoostingClassifier(
        learning_rate=0.12,
        max_iter=100,
        max_leaf_nodes=16,
        min_samples_leaf=100,
        max_features=0.4,
        max_bins=63,
        monotonic_cst=input_directions(linking),
        early_stopping=False,
        random_state=0,
    ).fit(inputs, match, weight / weight.mean())
    trees = [_as_trees(tree.nodes, inputs.shape[1]) for (tree,) in model._predictors]
    return Boosted(Trees.joined(inputs.shape[1], trees), float(model._baseline_prediction[0, 0]))


def _as_trees(nodes, width):
    """One of scikit-learn's trees, with each node's children side by side."""
    tree, order = Trees.blank(width, len(nodes)), [0]
    for place, old in enumerate(order):
        node = nodes[old]
        tree.value[place] = node["value"]
        if not node["is_leaf"]:
            tree.child[place], tree.feature[place] = len(order), node["feature_idx"]
            tree.threshold[place] = min(node["num_threshold"], 1e30)
            tree.unknown_high[place] = not node["missing_go_to_left"]
            order += [node["left"], node["right"]]
    return tree


def f1(folder: Path) -> float:
    """With today's defaults. A folder of tasks gets their mean."""
    if inner := sorted(truth.parent for truth in folder.glob("*/truth.csv")):
        return float(np.mean([f1(task) for task in inner]))
    if (folder / "records.csv").exists():
        result = onefold.dedupe(folder / "records.csv")
    else:
        result = onefold.link(folder / "left.csv", folder / "right.csv")
    return onefold.evaluate(result, folder / "truth.csv")["f1"]


def left_out(examples: list[Examples], data: Path, names: list[str], scored: list[str]) -> None:
    """Score some sets with a prior that has seen none of `names`, in any form."""
    fit = fitted([e for e in examples if e.task.source.partition("/")[0] not in names])
    with mock.patch.object(prior, "shipped", lambda: fit):
        print(*(f"{name} {f1(data / name):.3f}" for name in scored), sep=", ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--check", action="store_true", help="Also score with sets left out.")
    options = parser.parse_args()
    examples = list(filter(None, map(examples_of, tasks(options.data))))
    fitted(examples).save(prior.PATH)
    if options.check:
        unseen = (f"{name} {f1(options.data / 'fuzzy-joins' / name):.3f}" for name in UNSEEN)
        print("Never seen:", *unseen, "\nLeft out, a third of the sets at a time:", flush=True)
        for fold in map(str.split, FOLDS):
            left_out(examples, options.data, fold, [n for n in fold if not n.startswith("nodup")])
        print("With the whole family left out:")
        for family in ("products", "organisations"):
            names = FAMILIES[family].split()
            left_out(examples, options.data, names, [n for n in names if not n.startswith("nodup")])


if __name__ == "__main__":
    main()
