"""Stages that go on learning when a saved model meets new records."""

from abc import abstractmethod
from copy import deepcopy

import numpy as np

from onefold.plugin.data import Clusters, Evidence, Features, Records
from onefold.plugin.stages import Clusterer, Featurizer
from onefold.toolkit.arrays import Ints


class Learner(Featurizer):
    """A featurizer that may need new columns to describe new records."""

    @abstractmethod
    def update(self, records: Records) -> None:
        """Learn from more records. The columns that there are keep their names and meaning."""

    def fit(self, records: Records) -> None:
        self.update(records)


class Placer(Clusterer):
    """A clusterer that can be saved, and then places new records."""

    needs = frozenset({"record features"})
    gives = frozenset({"clusters"})

    @abstractmethod
    def place(self, features: Features) -> Clusters:
        """Put records in the remembered clusters or in new ones, and remember the outcome.

        A cluster keeps its label from call to call. The label -1 leaves a record on its own.
        """

    def cluster(self, evidence: Evidence) -> Clusters:
        assert evidence.record_features is not None
        placed = deepcopy(self).place(evidence.record_features)
        own = -1 - np.arange(len(placed.labels))
        labels = np.unique(np.where(placed.labels < 0, own, placed.labels), return_inverse=True)[1]
        return Clusters(labels, placed.confidence)


class Adopter(Placer):
    """A placer that can be saved after labels have changed its clusters."""

    @abstractmethod
    def adopt(self, features: Features, labels: Ints) -> None:
        """Remember these clusters in place of all others. No label from 0 to the last is unused."""
