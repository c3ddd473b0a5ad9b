"""The default featurizer for sources."""

from onefold.plugin.data import Features, Records
from onefold.plugin.stages import Featurizer
from onefold.toolkit.documents import Documents, TermFeatures


class TermWeights(Featurizer):
    """How much each term stands out in each form."""

    needs = frozenset({"terms"})
    gives = frozenset({"record features", "record counts"})

    def describe(self, records: Records) -> Features:
        assert isinstance(records, Documents)
        return TermFeatures.of(records.terms, records.prominence())
