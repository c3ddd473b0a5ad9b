"""The default featurizer for sources."""

from typing import Any

from onefold.plugin.data import Features, Records
from onefold.plugin.stages import Featurizer
from onefold.toolkit.documents import Documents, TermFeatures


class TermWeights(Featurizer):
    """How much each term tells of each source's subject."""

    needs = frozenset({"terms"})
    gives = frozenset({"record features", "record counts"})

    # The clusters of a model saved without this were made from forms alone.
    reads_pages = False

    def __init__(self, seed: int = 0, **options: Any) -> None:
        super().__init__(seed, **options)
        self.reads_pages = True

    def describe(self, records: Records) -> Features:
        assert isinstance(records, Documents)
        weights = records.salience() if self.reads_pages else records.prominence()
        return TermFeatures.of(records.terms, weights)
