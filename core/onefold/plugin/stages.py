"""The five kinds of stage.

A constructor only stores options; `fit` learns, and keeps what it learned in attributes that
`Stored` can hold. Other methods change nothing, since several threads call them at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
from pydantic import BaseModel, ConfigDict

from onefold.plugin.data import (
    Clusters,
    Evidence,
    Features,
    Pairs,
    Records,
    ScoredPairs,
    Survey,
    Training,
)
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints

# The precision and recall that the job's matcher reaches with only these feature columns.
SubsetScore = Callable[[Ints], tuple[float, float]]


class StageOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Stage(Stored, ABC):
    """`needs` must be met by the job's input or by what an earlier stage `gives`."""

    Options: ClassVar[type[StageOptions]] = StageOptions
    needs: ClassVar[frozenset[str]] = frozenset()
    gives: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, seed: int = 0, **options: Any) -> None:
        self.seed = seed
        self.options: Any = self.Options(**options)

    def report(self) -> dict[str, Any]:
        """JSON facts about what was learned, for the result's summary."""
        return {}


@runtime_checkable
class Surveyor(Protocol):
    """A featurizer or blocker that decides what a row stands for, before any stage is fitted."""

    def survey(self, records: Records, entity: str | None, judged: ScoredPairs) -> Survey:
        """`entity` is the user's choice, if any, and `judged` are the known answers, as 1 or 0."""


class Blocker(Stage):
    needs = frozenset({"fields"})
    gives = frozenset({"pairs"})

    def fit(self, records: Records) -> None:
        """Prepare the search."""

    def passes(self) -> int:
        """How many independent searches there are. Each may run on another thread or worker."""
        return 1

    @abstractmethod
    def candidates(self, records: Records, index: int) -> Pairs:
        """The pairs that one pass finds. With two sides, each pair joins the sides."""


class Featurizer(Stage):
    """Gives "pair features", or "record features" if it overrides `describe` instead."""

    needs = frozenset({"fields", "pairs"})
    gives = frozenset({"pair features"})

    def fit(self, records: Records) -> None:
        """Learn what the table says about its own values."""

    def compare(self, records: Records, pairs: Pairs) -> Features:
        """A row per pair. A pair's row must not depend on the other pairs."""
        raise NotImplementedError

    def describe(self, records: Records) -> Features:
        """A row per record."""
        raise NotImplementedError


class Selector(Stage):
    needs = frozenset({"pair features"})

    @abstractmethod
    def select(self, training: Training, score: SubsetScore) -> Ints:
        """The numbers of the feature columns to keep."""

    def stand_ins(self, training: Training) -> Features | None:
        """Made-up matches to score the subsets on, when no match is labelled."""
        return None


class Matcher(Stage):
    needs = frozenset({"pair features"})
    gives = frozenset({"probabilities"})
    # It learns from non-matches alone, so its labels need hold no match.
    one_class: ClassVar[bool] = False

    @abstractmethod
    def fit(self, training: Training) -> None: ...

    @abstractmethod
    def predict(self, features: Features) -> Floats:
        """Each pair's probability of being a match."""

    def predict_groups(self, features: Features, offsets: Ints) -> Floats:
        """The probability that two groups are one entity, from a run of pairs between them."""
        totals: Floats = np.add.reduceat(self.predict(features), offsets[:-1])
        return totals / np.diff(offsets)

    def competes(self) -> bool:
        """Whether a link's candidates should compete, unless the user gives the cardinality."""
        return True

    def weigh(self, features: Features) -> Floats | None:
        """What each feature adds to each pair's log odds, if the model can tell."""
        return None


class Clusterer(Stage):
    needs = frozenset({"probabilities"})
    gives = frozenset({"clusters", "links"})
    # It only joins records that scored pairs connect, so components can be clustered apart.
    by_component: ClassVar[bool] = False

    @abstractmethod
    def cluster(self, evidence: Evidence) -> Clusters: ...

    def link(self, evidence: Evidence) -> ScoredPairs:
        """The links between two sides: by default, the scored pairs that share a cluster."""
        labels, pairs = self.cluster(evidence).labels, evidence.scored.pairs
        return evidence.scored[labels[pairs.left] == labels[pairs.right]]
