"""What a saved dedupe or link model holds.

The matcher and selector are kept, with how each column was read and the features' names. The
blocker and featurizer describe one table, so they are fitted again on each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from onefold.errors import InputError, SpecError
from onefold.files.table import Table
from onefold.pairwise.scorer import Scorer
from onefold.pipeline.model import Model, blaming_model, load_model
from onefold.plugin.data import Feature, Records, Survey
from onefold.plugin.registry import registry
from onefold.plugin.stages import Featurizer, Matcher, Selector
from onefold.plugin.state import Stored
from onefold.records.profile import Reading, listed_columns
from onefold.spec import JobSpec
from onefold.toolkit.checks import require


@dataclass(frozen=True)
class PairModel(Stored):
    """A saved model, once it has been checked against the tables."""

    readings: list[Reading]
    survey: Survey | None
    columns: tuple[Feature, ...]
    selector: Selector | None
    matcher: Matcher


def as_model(scorer: Scorer, readings: Sequence[Reading], survey: Survey | None) -> Model:
    stages = {"selector": scorer.selector, "matcher": scorer.matcher}
    fields = [(r.columns, r.type) for r in readings if not (survey and r.name in survey.unused)]
    return Model(
        {kind: stage for kind, stage in stages.items() if stage},
        {
            "fields": fields,
            "columns": scorer.columns,
            "survey": survey and replace(survey, unused={}),
        },
    )


def model_for(path: str, spec: JobSpec, tables: Sequence[Table]) -> PairModel:
    """Load a model, and check that the tables have its columns."""
    model = load_model(path, spec.job)
    with blaming_model(path):
        readings = [Reading(columns, kind) for columns, kind in model.facts["fields"]]
        require(readings, "it reads no column")
        require(all(type(c) is Feature for c in model.facts["columns"]), "it has odd features")
        survey = model.facts.get("survey")
        if spec.entity and spec.entity != getattr(survey, "entity", None):
            raise SpecError(f"the entity is part of the model {path}, and cannot be changed")
        subjects = (None, *(reading.name for reading in readings))
        require(survey is None or survey.subject in subjects, "it lacks the entity's name")
        used = {
            name for text in spec.use for names in listed_columns(text, tables) for name in names
        }
        for reading in readings:
            if used and not any(used & set(side) for side in reading.columns):
                raise SpecError(f"the model {path} needs the column {reading.name!r} too")
            registry().find("field_type", reading.type)
            for table, columns in zip(tables, reading.columns, strict=True):
                require(columns, "a field has no column")
                _check_columns(path, spec, table, columns, reading.type)
        stages = model.stages.get("selector"), model.stages["matcher"]
        return PairModel(readings, survey, tuple(model.facts["columns"]), *stages)


def saved_scorer(path: str, model: PairModel, featurizer: Featurizer, records: Records) -> Scorer:
    """The model's scorer for this table, tried on a few pairs so that a bad one fails here."""
    with blaming_model(path):
        scorer = Scorer(featurizer, model.matcher, model.columns, model.selector)
        if len(pairs := records.random_pairs(16, 0)):
            alone = scorer.score(records, pairs)
            grouped = scorer.judge(records, pairs, np.array([0, len(pairs)]))
            sound = alone.shape == (len(pairs),) and all(0 <= p <= 1 for p in (*alone, *grouped))
            require(sound, "its matcher gives no probabilities")
        for stage in filter(None, (model.selector, model.matcher)):
            stage.report()
    return scorer


def _check_columns(
    path: str, spec: JobSpec, table: Table, columns: Sequence[str], field_type: str
) -> None:
    for column in columns:
        if column not in table.frame.columns:
            raise InputError(f"{table.name} has no column {column!r}, which the model {path} uses")
        retyped = spec.types.get(column, field_type) != field_type
        if retyped or column in (*spec.ignore, *table.labelling):
            raise SpecError(f"the model {path} needs the column {column!r}, read as {field_type}")
