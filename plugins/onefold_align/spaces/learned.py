"""What an align job learns, and how it goes into a saved model and back."""

import json
from dataclasses import dataclass
from typing import Any, Self

from onefold.pipeline.model import Model, blaming_model, load_model
from onefold.plugin.state import Stored
from onefold.toolkit.checks import require
from onefold_align.spaces.aligner import Aligner, HeldOutScore
from onefold_align.spaces.tables import Reading


@dataclass(frozen=True)
class Learned(Stored):
    aligner: Aligner
    trial: HeldOutScore
    readings: list[Reading]
    reports: dict[str, Any]

    def as_model(self) -> Model:
        parts = dict(vars(self.aligner))
        parts["crowds"] = parts.pop("hubness")  # its name in model format 1
        stages = {kind: parts.pop(kind) for kind in ("featurizer", "matcher")}
        return Model(stages, {**vars(self), "aligner": parts})

    @classmethod
    def load(cls, path: str) -> Self:
        model = load_model(path, "align")
        with blaming_model(path):
            parts = dict(model.facts["aligner"])
            aligner = Aligner(hubness=parts.pop("crowds"), **model.stages, **parts)
            learned = cls(**{**model.facts, "aligner": aligner})
            kinds = [type(part) for part in (learned.trial, *learned.readings)]
            require(kinds == [HeldOutScore, Reading, Reading], "a part is missing")
            require(aligner.columns() and json.dumps(learned.reports), "it has no axes")
        return learned
