"""Clusterers of record features that remember their clusters."""

from abc import abstractmethod
from copy import deepcopy

import numpy as np

from onefold.plugin.data import Clusters, Evidence, Features
from onefold.plugin.stages import Clusterer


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
