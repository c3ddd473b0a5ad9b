"""The matcher: predicts the links between each pivot and its first hop."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field as Option

from onefold import InputError, SpecError
from onefold.plugin.authorships import Authorships
from onefold.plugin.data import Features, Pairs, Records, Training
from onefold.plugin.stages import Matcher, StageOptions
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.neural import require_neural
from onefold_gcn import pseudo_labels
from onefold_gcn.embedding import MOST_EDGES, Embedded, Space
from onefold_gcn.graphs import local_graphs

if TYPE_CHECKING:
    from onefold_gcn.network import Examples

_TRAINING_BATCH, _SCORING_BATCH = 16, 128
_MOST_PIVOTS = 4800
# With fewer examples than this of either class there is nothing to train a network on.
_FEWEST_EXAMPLES = 10
# Given the similarities, raw vectors mostly overfit to the training subjects, so penalise them.
_PULL = 0.1


class Gcn(Matcher):
    """A pair's probability is the mean over its ends that have the other in their first hop.

    If neither has, it is 0. Without labels, the network learns from the data's own sure links.
    """

    class Options(StageOptions):
        k2: int = Option(5, ge=0, le=MOST_EDGES, description="Neighbours at the second hop.")
        u: int = Option(4, ge=0, le=MOST_EDGES, description="The edges that a node may have.")
        hidden: int = Option(32, ge=4, le=512, description="The width of each layer.")
        steps: int = Option(600, ge=1, le=100_000, description="Batches of 16 graphs to train on.")
        similarities: bool = Option(True, description="Show the network each pair's similarities.")

    needs = frozenset({"neighbourhoods"})

    def __init__(self, seed: int = 0, **options: Any) -> None:
        require_neural("matcher 'gcn'", "torch")
        super().__init__(seed, **options)

    def fit(self, training: Training) -> None:
        from onefold_gcn import network

        space, options = _embedded(training.featurize(training.pairs[:0])).space, self.options
        if training.labels is None:
            labeller = pseudo_labels.from_data(training.records, space, training.pairs)
        else:
            labeller = pseudo_labels.from_labels(
                training.pairs, training.labels, len(training.records)
            )
        batches = list(self._batches(space, labeller, training))
        answers = np.concatenate([[0, 1], *(examples.same for examples in batches)])
        self.examples = (np.bincount(answers) - 1).tolist()
        self.weights: dict[str, Floats] = {}
        if min(self.examples) >= _FEWEST_EXAMPLES:
            shown = batches[0].graphs.to_pivot.shape[1] * options.similarities
            start = network.initial(space.vectors.shape[1], shown, options.hidden, self.seed)
            pull = _PULL * options.similarities
            self.weights = network.train(start, space.vectors, batches, options.steps, pull)

    def predict(self, features: Features) -> Floats:
        embedded = _embedded(features)
        pairs, space = embedded.pairs, embedded.space
        if not self.weights:
            return _untrained(embedded)
        pivot, other = np.append(pairs.left, pairs.right), np.append(pairs.right, pairs.left)
        hop = np.full(len(pivot), -1)
        for rank in range(space.k1):
            hop[space.neighbours[pivot, rank] == other] = rank
        pivots, place = np.unique(pivot[hop >= 0], return_inverse=True)
        votes = np.zeros(len(pivot))
        votes[hop >= 0] = self._first_hops(space, pivots)[place, hop[hop >= 0]]
        voters = (hop >= 0).reshape(2, -1).sum(axis=0)
        mean = votes.reshape(2, -1).sum(axis=0) / np.maximum(voters, 1)
        return np.where(pairs.left == pairs.right, 1.0, mean)

    def report(self) -> dict[str, Any]:
        note = "Too few examples to train the network on, so only plainly alike pairs were linked."
        counts = dict(zip(("non-matches", "matches"), self.examples, strict=True))
        return counts | ({} if self.weights else {"notes": [note]})

    def validate(self) -> None:
        require(len(self.examples) == 2, "its counts of examples are damaged")
        for array in self.weights.values():
            require_array(array, np.float32, array.shape)

    def _batches(
        self, space: Space, labeller: pseudo_labels.Labeller, training: Training
    ) -> Iterator[Examples]:
        from onefold_gcn.network import Examples

        known = training.pairs[labeller(training.pairs) >= 0]
        pivots = np.random.default_rng(self.seed).permutation(np.union1d(known.left, known.right))
        pivots = pivots[:_MOST_PIVOTS]
        first = space.neighbours[pivots, : space.k1]
        same = labeller(Pairs.of(pivots.repeat(space.k1), first.clip(0).ravel()))
        same = np.where(first < 0, -1, same.reshape(first.shape))
        importance = _importance(training.records)[pivots]
        importance /= importance.mean() if len(pivots) else 1
        taught = np.flatnonzero((same >= 0).any(axis=1))
        for start in range(0, len(taught), _TRAINING_BATCH):
            batch = taught[start : start + _TRAINING_BATCH]
            graphs = local_graphs(space, pivots[batch], self.options.k2, self.options.u)
            asked = same[batch] >= 0
            weights = importance[batch][np.nonzero(asked)[0]]
            yield Examples(graphs, graphs.first_hop[asked], same[batch][asked], weights)

    def _first_hops(self, space: Space, pivots: Ints) -> Floats:
        """A row for each pivot: the probability of its link to each of its k1 neighbours."""
        from onefold_gcn.network import link_probabilities

        if len(self.weights["vectors"]) != space.vectors.shape[1]:
            raise InputError("the network was trained on another pretrained model's embeddings")
        found = np.zeros((len(pivots), space.k1))
        for start in range(0, len(pivots), _SCORING_BATCH):
            batch = slice(start, start + _SCORING_BATCH)
            graphs = local_graphs(space, pivots[batch], self.options.k2, self.options.u)
            found[batch] = link_probabilities(self.weights, space.vectors, graphs)[graphs.first_hop]
        return found


def _embedded(features: Features) -> Embedded:
    if not isinstance(features, Embedded):
        raise SpecError(
            "the matcher 'gcn' needs all the columns that it was trained on,"
            " so it takes no selector, and its saved model fits only the same fields"
        )
    return features


def _importance(records: Records) -> Floats:
    """Less for a pivot of a big name, which would otherwise drown out the small ones."""
    if not isinstance(records, Authorships):
        return np.ones(len(records), np.float32)
    weights: Floats = np.bincount(records.blocks)[records.blocks].astype(np.float32) ** -0.5
    return weights


def _untrained(embedded: Embedded) -> Floats:
    """Sure of pairs that are plainly alike, and of papers that share co-authors."""
    space, pairs = embedded.space, embedded.pairs
    sure = pseudo_labels.mean_similarity(space, pairs) > pseudo_labels.ALIKE
    if space.rarity is not None:
        sure |= space.exact["coauthors"].dots(pairs.left, pairs.right) > 0
    return np.where(sure, 0.99, 0.01)
