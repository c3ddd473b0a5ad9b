"""The forest: a pair's similarity is the share of trees that vote for a match."""

from typing import Any, Literal

import numpy as np
from pydantic import Field as Option
from pydantic import PositiveInt

from onefold import InputError
from onefold.plugin.data import Features, Training
from onefold.plugin.stages import Matcher, StageOptions
from onefold.toolkit.arrays import Flags, Floats
from onefold.toolkit.checks import require
from onefold.toolkit.trees import Trees
from onefold_forest.growth import Examples, Rule, grow

_LEAST = {"gain": 0.0016, "gain-ratio": 0.09}


class Forest(Matcher):
    """Each tree learns from its own sample of the labelled pairs and its own draw of features."""

    needs = frozenset({"pair features", "labels"})

    class Options(StageOptions):
        trees: int = Option(100, ge=1, le=2000)
        criterion: Literal["gain", "gain-ratio"] = "gain"
        least: float | None = Option(
            None, ge=0, description="What a split must reach: 0.0016 of gain, or 0.09 of ratio."
        )
        guard: bool = Option(True, description="Refuse splits that say less alike is likelier.")
        features: Literal["log2", "most", "all"] | PositiveInt = Option(
            "most", description="How many features a tree draws."
        )
        sample: float = Option(0.8, gt=0, le=1, description="The share of pairs that a tree draws.")
        bootstrap: bool = Option(True, description="Draw pairs with replacement.")
        most_pairs: int = Option(200_000, ge=10, description="More labelled pairs are sampled.")

    def fit(self, training: Training) -> None:
        random, labels = np.random.default_rng(self.seed), training.labels
        if labels is None or not {0, 1} <= set(np.unique(labels).tolist()):
            raise InputError("the forest needs labels of both matches and non-matches")
        rows = np.flatnonzero(labels >= 0)
        if len(rows) > self.options.most_pairs:
            rows = np.sort(random.choice(rows, self.options.most_pairs, replace=False))
        similarities = np.array([c.measure == "similarity" for c in training.features.columns])
        self.learn(training.features.values[rows], labels[rows] == 1, similarities)

    def learn(self, values: Floats, matches: Flags, similarities: Flags) -> None:
        """Grow the trees from plain arrays. The guard applies to the `similarities` columns."""
        options, random = self.options, np.random.default_rng(self.seed)
        least = _LEAST[options.criterion] if options.least is None else options.least
        rule = Rule(options.criterion == "gain-ratio", least, similarities & options.guard)
        examples, (count, width) = Examples(values, matches), values.shape
        trees = []
        for _ in range(options.trees):
            rows = random.choice(count, max(round(options.sample * count), 1), options.bootstrap)
            features = np.sort(random.permutation(width)[: _drawn(options.features, width)])
            trees.append(grow(examples, np.bincount(rows, minlength=count), features, rule))
        self.trees = Trees.joined(width, trees)

    def predict(self, features: Features) -> Floats:
        return self.trees.total(features.values) / len(self.trees.roots)

    def report(self) -> dict[str, Any]:
        return {"trees": len(self.trees.roots), "nodes": len(self.trees.child)}

    def validate(self) -> None:
        require(isinstance(self.trees, Trees) and len(self.trees.roots), "the forest has no trees")
        require(np.isin(self.trees.value, (0, 1)).all(), "a tree's vote is not 0 or 1")


def _drawn(wanted: str | int, width: int) -> int:
    named = {"log2": round(np.log2(width)), "most": round(0.7 * width), "all": width}
    return max(named[wanted] if isinstance(wanted, str) else wanted, 1)
