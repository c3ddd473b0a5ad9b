"""A featurizer for sources in several languages."""

from typing import Any

import numpy as np

from onefold.plugin.data import Feature, Features, Records
from onefold.plugin.stages import Featurizer, StageOptions
from onefold.toolkit.arrays import Floats
from onefold.toolkit.checks import require_array
from onefold.toolkit.documents import Documents
from onefold.toolkit.neural import require_neural
from onefold.toolkit.points import unit_rows
from onefold.toolkit.pretrained import Pretrained
from onefold.toolkit.sentences import embed

# What any site says. Its directions are taken out, or all sources would be much alike.
_ANY_SITE = [
    "Search. Keywords. Sort by. Results per page. Advanced search",
    "Home page. About us. Contact. Help. Welcome to our website",
    "Log in. Register. First name. Last name. Email. Password. Address",
]
# The share of the sources' mean that is taken out too. All of it would shatter a lone subject.
_CENTRING = 0.5


class Meanings(Featurizer):
    """A multilingual sentence embedding of each source's title, labels and first words."""

    class Options(StageOptions):
        model: Pretrained = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

    needs = frozenset({"terms"})
    gives = frozenset({"record features"})

    def __init__(self, seed: int = 0, **options: Any) -> None:
        super().__init__(seed, **options)
        require_neural("featurizer 'multilingual'", "sentence_transformers")

    def fit(self, records: Records) -> None:
        self.centre = self._embedded(records).mean(axis=0) * np.float32(_CENTRING)

    def validate(self) -> None:
        require_array(self.centre, np.float32, (None,))

    def describe(self, records: Records) -> Features:
        rows = unit_rows(self._embedded(records) - self.centre)
        columns = tuple(Feature(f"axis {n}", measure="coordinate") for n in range(rows.shape[1]))
        return Features(columns, rows)

    def _embedded(self, records: Records) -> Floats:
        assert isinstance(records, Documents)
        rows = embed([*_ANY_SITE, *records.summaries], self.options.model, cached=True)
        common, rows = np.split(rows.astype(np.float32), [len(_ANY_SITE)])
        axes = np.linalg.qr(common.T)[0]
        particular: Floats = unit_rows(rows - rows @ axes @ axes.T)
        return particular
