"""The steps that dedupe and link share: read, normalise, find candidates, learn, score."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError, SpecError
from onefold.files.labels import Labels, read_labels
from onefold.files.table import Table
from onefold.pairwise import known, saved, shards
from onefold.pairwise.decisions import Decisions, read_decisions
from onefold.pairwise.inputs import Inputs, described
from onefold.pairwise.partitions import Partitioned
from onefold.pairwise.rules import Ruled, rules_named
from onefold.pairwise.sample import Sample
from onefold.pairwise.scorer import Scorer, fit_scorer
from onefold.pairwise.work import Assembled, Fitted, Scoring, Work
from onefold.pipeline.job import Job
from onefold.pipeline.model import save_model
from onefold.pipeline.steps import PART, Step, Value, apply, constant
from onefold.plugin.data import Evidence, Features, Pairs, Records, ScoredPairs, Survey, Training
from onefold.plugin.fields import Field
from onefold.plugin.stages import Blocker, Featurizer, Surveyor
from onefold.records.assemble import assemble
from onefold.records.encode import encode
from onefold.records.profile import cells, field_types, profile
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Ints

# Pairs as the passes find them, repeats included.
SHARD_PAIRS = 400_000


class PairJob(Job):
    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        super().__init__(spec, attached)
        self.types = field_types()
        # Whether the result can write an index. A service asks for one, whatever the spec says.
        self.indexed = bool(spec.index)
        if lacking := [k for k in ("blocker", "featurizer", "matcher") if k not in self.plan]:
            raise SpecError(f"{spec.job} needs a {lacking[0]}, and {spec.method!r} has none")
        if spec.model and spec.labels:
            raise SpecError("a saved model has learned already: give a model or labels, not both")

    @abstractmethod
    def tables(self) -> list[Table]:
        """Read one table to dedupe, or two to link."""

    def clean_sources(self, table: Table) -> Ints | None:
        """A bit for each row of an input that is declared free of duplicates, if any is."""
        return None

    @abstractmethod
    def rivals(self, tables: Sequence[Table]) -> list[tuple[Ints, str]]:
        """Sets of rows of which the spec says that no two are one entity, each with the reason."""

    def given(self) -> set[str]:
        taught = self.spec.labels or self.spec.decisions or self.spec.model
        return {"fields", "labels"} if taught else {"fields"}

    @cached_property
    def read(self) -> Step[Inputs]:
        return Step("read", apply(self._read))

    @cached_property
    def normalise(self) -> Step[Field]:
        columns = apply(lambda inputs: len(inputs.readings), self.read.output)
        return Step("normalise", apply(self._normalise, self.read.output, PART), columns)

    @cached_property
    def assemble(self) -> Step[Assembled]:
        return Step("assemble", apply(self._assemble, self.read.output, self.normalise.outputs))

    @cached_property
    def blocker(self) -> Step[Blocker]:
        new = apply(lambda: self.plan.new("blocker"))
        return Step("fit blocker", apply(_fit, new, self.assemble.output))

    @cached_property
    def featurizer(self) -> Step[Featurizer]:
        new = apply(lambda: self.plan.new("featurizer"))
        return Step("fit featurizer", apply(_fit, new, self.assemble.output))

    @cached_property
    def search(self) -> Step[Pairs]:
        blocker = apply(self._partitioned, self.blocker.output, self.assemble.output)
        given = blocker, self.assemble.output
        return Step("search", apply(_search, *given, PART), apply(_passes, *given))

    @cached_property
    def sample(self) -> Step[Sample]:
        labelled = apply(lambda assembled: assembled.known is not None, self.assemble.output)
        return Step("sample", apply(Sample.of, self.search.outputs, labelled))

    @cached_property
    def compare(self) -> Step[Features]:
        sample = self.sample.output
        features = apply(_compare, self.featurizer.output, self.assemble.output, sample, PART)
        return Step("compare", features, apply(lambda sample: sample.parts, sample))

    @cached_property
    def learn(self) -> Step[Scorer]:
        featurizer, assembled = self.featurizer.output, self.assemble.output
        if self.spec.model:
            return Step("learn", apply(self._saved_scorer, self.read.output, featurizer, assembled))
        sampled = self.sample.output, self.compare.outputs
        return Step("learn", apply(self._learn, featurizer, assembled, *sampled, self.asked()))

    @cached_property
    def score(self) -> Step[Scoring]:
        batches = self.batches
        return Step(
            "score", apply(Batches.score, batches, self.fitted(), PART), apply(len, batches)
        )

    @cached_property
    def batches(self) -> Value[Batches]:
        searches = self.search.outputs
        cuts = Step("shard", apply(lambda found: shards.boundaries(found, SHARD_PAIRS), searches))
        batches = apply(Batches, searches, cuts.output)
        if not self.spec.model:
            batches = apply(
                Batches, searches, cuts.output, self.sample.output, self.compare.outputs
            )
        return batches

    def fitted(self) -> Value[Fitted]:
        return apply(Fitted, self.assemble.output, self.learn.output)

    def work(self) -> Value[Work]:
        return apply(Work, self.read.output, self.fitted(), self.search.outputs, self.score.outputs)

    def asked(self) -> Value[Pairs | None]:
        """The pairs of records that the user wants judged, if not all."""
        return constant(None)

    def evidence(self, fitted: Fitted, scored: ScoredPairs) -> Evidence:
        records, scorer = fitted.assembled.records, fitted.scorer
        cardinality = self.spec.cardinality
        if cardinality == "auto" and not scorer.matcher.competes():
            cardinality = "many-to-many"
        return Evidence(records, scored, fitted.judge, cardinality=cardinality)

    def files(self, work: Work) -> dict[str, Callable[[str], None]]:
        if not self.spec.save_model:
            return {}
        model = saved.as_model(work.scorer, work.inputs.readings, work.records.survey)
        return {"save_model": lambda path: save_model(path, model, self.spec, self.plan)}

    def _read(self) -> Inputs:
        tables, spec = self.tables(), self.spec
        model = saved.model_for(spec.model, spec, tables) if spec.model else None
        readings = (
            model.readings
            if model
            else profile(tables, spec.ignore, spec.types, spec.use, spec.pair)
        )
        useful = [reading for reading in readings if self.types[reading.type].role != "none"]
        if not useful:
            names = " and ".join(table.name for table in tables)
            common = " in common" if len(tables) > 1 else ""
            raise InputError(f"found no column of evidence{common} in {names}")
        columns = described(tables, readings, spec)
        decisions, rules = (
            self._decisions(tables),
            rules_named(spec.same_if, spec.apart_if, tables, readings),
        )
        ruled = Ruled.of(rules, tables, decisions, self.rivals(tables)) if rules else None
        return Inputs(tables, useful, columns, self._labels(tables), model, decisions, ruled)

    def _decisions(self, tables: Sequence[Table]) -> Decisions | None:
        if (path := self.spec.decisions) is None:
            return None
        decisions = read_decisions(self.source(path), path, tables, self.rivals(tables))
        matcher = self.plan.new("matcher")
        if "labels" in matcher.needs and not (self.spec.labels or self.spec.model):
            wanted = {0} if matcher.one_class else {0, 1}
            if not wanted <= set(decisions.of(decisions.pairs).tolist()):
                raise InputError("this matcher needs labels, or decisions of both kinds")
        return decisions

    def _labels(self, tables: Sequence[Table]) -> Labels | None:
        if (path := self.spec.labels) is None:
            return None
        matcher = self.plan.new("matcher")
        matches_needed = "labels" in matcher.needs and not matcher.one_class
        return read_labels(self.source(path), path, tables, matches_needed)

    def _normalise(self, inputs: Inputs, part: int) -> Field:
        # The widest goes first, so that it does not keep the other threads waiting at the end.
        reading = sorted(inputs.readings, key=lambda reading: -reading.width)[part]
        sides: list[pl.Series] = [
            cells(table.frame, columns)
            for table, columns in zip(inputs.tables, reading.columns, strict=True)
        ]
        return encode(reading.name, self.types[reading.type], sides)

    def _assemble(self, inputs: Inputs, normalised: Sequence[Field]) -> Assembled:
        by_name = {field.name: field for field in normalised}
        fields = [by_name[reading.name] for reading in inputs.readings]
        whole = self._assembled(inputs, fields)
        survey = self._survey(inputs, whole.records, whole.known)
        if survey and (unused := survey.unused.keys() & by_name.keys()):
            # Rows that differ only in unused fields now become one record.
            whole = self._assembled(inputs, [field for field in fields if field.name not in unused])
        return replace(whole, records=replace(whole.records, survey=survey))

    def _assembled(self, inputs: Inputs, fields: Sequence[Field]) -> Assembled:
        sizes = [len(table.frame) for table in inputs.tables]
        groups = inputs.decisions.group if inputs.decisions else None
        sources, ruled = self.clean_sources(inputs.tables[0]), inputs.ruled
        records, numbers = assemble(fields, sizes, sources, groups, ruled.codes if ruled else None)
        labels = inputs.labels.for_records(numbers, records.split) if inputs.labels else None
        decisions = inputs.decisions.for_records(numbers) if inputs.decisions else None
        answers = known.Known(labels, decisions) if labels or decisions else None
        return Assembled(records, numbers, answers, ruled and ruled.for_records(numbers))

    def _survey(
        self, inputs: Inputs, records: Records, answers: known.Known | None
    ) -> Survey | None:
        if inputs.model:
            return inputs.model.survey
        judged = answers.judged() if answers else ScoredPairs.joined([])
        for stage in map(self.plan.new, ("featurizer", "blocker")):
            if isinstance(stage, Surveyor):
                return stage.survey(records, self.spec.entity, judged)
        if self.spec.entity:
            raise SpecError("neither this job's blocker nor its featurizer takes an entity")
        return None

    def _partitioned(self, blocker: Blocker, assembled: Assembled) -> Blocker:
        if not (assembled.ruled and self.spec.apart_if):
            return blocker
        return Partitioned(blocker, lambda: self.plan.new("blocker"), assembled.ruled.identities)

    def _saved_scorer(self, inputs: Inputs, featurizer: Featurizer, assembled: Assembled) -> Scorer:
        assert inputs.model and self.spec.model
        return saved.saved_scorer(self.spec.model, inputs.model, featurizer, assembled.records)

    def _learn(
        self,
        featurizer: Featurizer,
        assembled: Assembled,
        sample: Sample,
        compared: Sequence[Features],
        asked: Pairs | None,
    ) -> Scorer:
        training = Training(
            assembled.records,
            sample.pairs,
            Features.joined(compared),
            partial(featurizer.compare, assembled.records),
            assembled.known.of(sample.pairs) if assembled.known else None,
            weight=sample.weight,
            cardinality=self.spec.cardinality,
            drawn=sample.drawn,
            asked=asked,
            copies=np.bincount(assembled.record_of_row),
        )
        return fit_scorer(self.plan, featurizer, training)


def _fit[S: Blocker | Featurizer](stage: S, assembled: Assembled) -> S:
    stage.fit(assembled.records)
    return stage


def _passes(blocker: Blocker, assembled: Assembled) -> int:
    """The blocker's passes, and a last one that yields the labelled pairs."""
    return int(blocker.passes()) + (assembled.known is not None)


def _search(blocker: Blocker, assembled: Assembled, part: int) -> Pairs:
    if assembled.known and part == blocker.passes():
        return assembled.known.examples()
    return blocker.candidates(assembled.records, part).distinct()


def _compare(featurizer: Featurizer, assembled: Assembled, sample: Sample, part: int) -> Features:
    return featurizer.compare(assembled.records, sample.part(part))


@dataclass(frozen=True)
class Batches:
    """The candidates to score. If the sample holds them all, its features are used again."""

    searches: Sequence[Pairs]
    cuts: Ints
    sample: Sample | None = None
    compared: Sequence[Features] = ()

    def __len__(self) -> int:
        return len(self.compared) if self.sample and self.sample.whole else len(self.cuts) - 1

    def part(self, part: int) -> tuple[Pairs, Features | None]:
        if self.sample and self.sample.whole:
            return self.sample.part(part), self.compared[part]
        return shards.shard(self.searches, self.cuts, part), None

    def score(self, fitted: Fitted, part: int) -> Scoring:
        return fitted.scoring(*self.part(part))
