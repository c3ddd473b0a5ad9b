"""One cosine similarity for each field."""

from typing import Literal

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Feature, Features, Pairs, Records
from onefold.plugin.stages import Featurizer, StageOptions
from onefold.toolkit.terms import Terms


class Cosine(Featurizer):
    """The cosine of each field's TF-IDF vectors."""

    class Options(StageOptions):
        terms: Literal["trigrams", "words"] = Option("trigrams", description="What is counted.")

    def fit(self, records: Records) -> None:
        vectors = Terms.trigrams if self.options.terms == "trigrams" else Terms.matching
        self.vectors = [vectors(field.values) for field in records.fields]

    def compare(self, records: Records, pairs: Pairs) -> Features:
        values = np.empty((len(pairs), len(records.fields)), np.float32)
        for column, (field, vectors) in enumerate(zip(records.fields, self.vectors, strict=True)):
            values[:, column] = vectors.cosines(field.codes[pairs.left], field.codes[pairs.right])
        return Features(tuple(Feature(field.name, field.name) for field in records.fields), values)
