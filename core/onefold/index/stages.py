"""What an index keeps of the job that fitted it. None of it holds a row's value."""

from dataclasses import dataclass
from functools import cached_property

from onefold.index.keys import Keys
from onefold.pairwise.rules import Rule
from onefold.pairwise.scorer import Scorer
from onefold.pipeline.model import Model
from onefold.pipeline.plan import Plan, plan_for
from onefold.plugin.data import Pairs, Survey
from onefold.plugin.fields import FieldType
from onefold.plugin.frozen import FrozenFeaturizer
from onefold.plugin.registry import registry
from onefold.plugin.stages import Featurizer
from onefold.plugin.state import Stored
from onefold.records.profile import Reading
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Ints


@dataclass(frozen=True)
class Answers(Stored):
    """`apart` are the pairs of groups that were decided to differ. `labelled` are pairs of rows'
    keys, each with 1 or 0 in `match`."""

    rules: list[Rule]
    apart: Pairs | None
    labelled: Pairs | None
    match: Ints


@dataclass(frozen=True)
class IndexFacts(Stored):
    """`types` and `filled`, the share of the rows that have a value, are by stored field.
    `counted` is the share of the rows that frequencies count."""

    featurizer: FrozenFeaturizer | None
    keys: Keys
    types: dict[str, FieldType]
    filled: dict[str, float]
    counted: float
    answers: Answers


@dataclass(frozen=True)
class Stages:
    """`model` is a saved model of the job, with one more fact."""

    model: Model
    spec: JobSpec

    @property
    def facts(self) -> IndexFacts:
        facts: IndexFacts = self.model.facts["index"]
        return facts

    @property
    def survey(self) -> Survey | None:
        return self.model.facts.get("survey")

    @cached_property
    def plan(self) -> Plan:
        return plan_for(self.spec)

    @cached_property
    def readings(self) -> list[tuple[Reading, FieldType]]:
        return [
            (Reading(columns, kind), registry().find("field_type", kind).load()())
            for columns, kind in self.model.facts["fields"]
        ]

    def scorer(self, featurizer: Featurizer) -> Scorer:
        stages, columns = self.model.stages, tuple(self.model.facts["columns"])
        return Scorer(featurizer, stages["matcher"], columns, stages.get("selector"))
