"""The steps that dedupe and link share: read, normalise, find candidates, learn, score."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError, SpecError
from onefold.files.labels import Labels, read_labels
from onefold.files.table import Table
from onefold.pairwise import known, saved, shards, warnings
from onefold.pairwise.decisions import Decisions, read_decisions
from onefold.pairwise.decoy import matches_by_chance
from onefold.pairwise.inputs import Inputs, described
from onefold.pairwise.sample import Sample
from onefold.pairwise.scorer import Scorer, fit_scorer
from onefold.pairwise.work import (
    inputs_of,
    known_of,
    record_of_row,
    records_of,
    scorer_of,
    scorings_of,
)
from onefold.pipeline.job import Done, Job, Step
from onefold.pipeline.model import save_model
from onefold.plugin.data import Evidence, Features, Pairs, Records, ScoredPairs, Survey, Training
from onefold.plugin.fields import Field
from onefold.plugin.stages import Stage, Surveyor
from onefold.records.assemble import assemble
from onefold.records.encode import encode
from onefold.records.profile import cells, field_types, profile
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Floats, Ints

# Pairs as the passes find them, repeats included.
SHARD_PAIRS = 400_000
# A pair less likely than this is not passed to the clusterer.
FLOOR = 0.01


class PairJob(Job):
    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        super().__init__(spec, attached)
        self.types = field_types()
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

    def steps(self) -> Sequence[Step]:
        sampling = (
            Step("sample", lambda done, part: Sample.of(done["search"], bool(known_of(done)))),
            Step("compare", _compare, lambda done: done["sample"][0].parts),
        )
        return (
            Step("read", self._read),
            Step("normalise", self._normalise, lambda done: len(done["read"][0].readings)),
            Step("index", self._index),
            Step("prepare", self._prepare, lambda done: 2),
            Step("search", self._search, _searches),
            *(() if self.spec.model else sampling),
            Step("learn", self._learn),
            Step("score", _score, _shard_count),
        )

    def asked(self, done: Done) -> Pairs | None:
        """The pairs of records that the user wants judged, if not all."""
        return None

    def candidates(self, done: Done, index: int) -> Pairs:
        found: Pairs = done["prepare"][0].candidates(records_of(done), index)
        return found

    def evidence(self, done: Done, scored: ScoredPairs) -> Evidence:
        records, scorer = records_of(done), scorer_of(done)
        judge = partial(known.judged, scorer, records, known_of(done))
        cardinality = self.spec.cardinality
        if cardinality == "auto" and not scorer.matcher.competes():
            cardinality = "many-to-many"
        return Evidence(records, scored, judge, cardinality=cardinality)

    def summary(
        self,
        done: Done,
        counts: dict[str, Any],
        clusterer: Stage,
        scored: Floats,
        warned: Iterable[str],
    ) -> dict[str, Any]:
        """`scored` are the probabilities of the pairs that were in the running, and `warned` are
        the job's own warnings."""
        scorer = scorer_of(done)
        doubtful = int(((scored > 0.1) & (scored < 0.9)).sum())
        stages = {"selector": scorer.selector, "matcher": scorer.matcher, "clusterer": clusterer}
        reports = {kind: stage.report() for kind, stage in stages.items() if stage}
        notes = inputs_of(done).notes()
        notes += [note for report in reports.values() for note in report.pop("notes", ())]
        compared = sum(count for _, count in scorings_of(done))
        matched = counts.get("links", counts.get("duplicates", 0))
        columns, survey = inputs_of(done).columns, records_of(done).survey
        unused = survey.unused if survey else {}
        return {
            **({"entity": survey.entity, "verdict": survey.verdict} if survey else {}),
            "columns": {
                name: f"{kind}, unused: {unused[name]}" if name in unused else kind
                for name, kind in columns.items()
            },
            "counts": counts | {"pairs in doubt": doubtful, "pairs compared": compared},
            "notes": notes,
            "warnings": [
                *warnings.about_search(records_of(done), compared, matched),
                *warned,
                *warnings.about_doubt(doubtful, matched),
                *self._about_chance(done, scored[scored >= 0.5]),
            ],
            "stages": self.plan.provenance(),
            "reports": {kind: report for kind, report in reports.items() if report},
        }

    def _about_chance(self, done: Done, matches: Floats) -> Iterable[str]:
        """Only stages that survey a table are known to be quick to fit again."""
        scorer, blocker, records = scorer_of(done), self.plan.new("blocker"), records_of(done)
        stages = (scorer.featurizer, blocker)
        if not len(matches) or not all(isinstance(stage, Surveyor) for stage in stages):
            return ()
        # The surer half of the matches is what a decoy has to equal.
        least = float(np.median(matches[:: len(matches) // 10_000 + 1]))
        by_chance = matches_by_chance(records, blocker, scorer, least, self.spec.seed)
        return warnings.about_decoy(len(matches) / 2, by_chance)

    def files(self, done: Done) -> dict[str, Callable[[str], None]]:
        if not self.spec.save_model:
            return {}
        model = saved.as_model(scorer_of(done), inputs_of(done).readings, records_of(done).survey)
        return {"save_model": lambda path: save_model(path, model, self.spec, self.plan)}

    def _read(self, done: Done, part: int) -> Inputs:
        tables, spec = self.tables(), self.spec
        model = saved.model_for(spec.model, spec, tables) if spec.model else None
        readings = model.facts["readings"] if model else profile(tables, spec.ignore, spec.types)
        useful = [reading for reading in readings if self.types[reading.type].role != "none"]
        if not useful:
            names = " and ".join(table.name for table in tables)
            common = " in common" if len(tables) > 1 else ""
            raise InputError(f"found no column of evidence{common} in {names}")
        columns = described(tables, readings, spec)
        return Inputs(tables, useful, columns, self._labels(tables), model, self._decisions(tables))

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

    def _normalise(self, done: Done, part: int) -> Field:
        inputs: Inputs = done["read"][0]
        # The widest goes first, so that it does not keep the other threads waiting at the end.
        reading = sorted(inputs.readings, key=lambda reading: -reading.width)[part]
        sides: list[pl.Series] = [
            cells(table.frame, columns)
            for table, columns in zip(inputs.tables, reading.columns, strict=True)
        ]
        return encode(reading.name, self.types[reading.type], sides)

    def _index(self, done: Done, part: int) -> tuple[Records, Ints, known.Known | None]:
        inputs = inputs_of(done)
        by_name = {field.name: field for field in done["normalise"]}
        fields = [by_name[reading.name] for reading in inputs.readings]
        records, numbers, answers = self._assembled(inputs, fields)
        survey = self._survey(inputs, records, answers)
        if survey and (unused := survey.unused.keys() & by_name.keys()):
            # Rows that differ only in unused fields now become one record.
            fields = [field for field in fields if field.name not in unused]
            records, numbers, answers = self._assembled(inputs, fields)
        return replace(records, survey=survey), numbers, answers

    def _assembled(
        self, inputs: Inputs, fields: Sequence[Field]
    ) -> tuple[Records, Ints, known.Known | None]:
        sizes = [len(table.frame) for table in inputs.tables]
        groups = inputs.decisions.group if inputs.decisions else None
        records, numbers = assemble(fields, sizes, self.clean_sources(inputs.tables[0]), groups)
        labels = inputs.labels.for_records(numbers, records.split) if inputs.labels else None
        decisions = inputs.decisions.for_records(numbers) if inputs.decisions else None
        return records, numbers, known.Known(labels, decisions) if labels or decisions else None

    def _survey(
        self, inputs: Inputs, records: Records, answers: known.Known | None
    ) -> Survey | None:
        if inputs.model:
            saved_survey: Survey | None = inputs.model.facts.get("survey")
            return saved_survey
        judged = answers.judged() if answers else ScoredPairs.joined([])
        for stage in map(self.plan.new, ("featurizer", "blocker")):
            if isinstance(stage, Surveyor):
                return stage.survey(records, self.spec.entity, judged)
        if self.spec.entity:
            raise SpecError("neither this job's blocker nor its featurizer takes an entity")
        return None

    def _prepare(self, done: Done, part: int) -> Stage:
        stage = self.plan.new(("blocker", "featurizer")[part])
        stage.fit(records_of(done))
        return stage  # type: ignore[no-any-return]

    def _search(self, done: Done, part: int) -> Pairs:
        if (answers := known_of(done)) and part == done["prepare"][0].passes():
            return answers.examples()
        return self.candidates(done, part).distinct()

    def _learn(self, done: Done, part: int) -> tuple[Scorer, Ints]:
        featurizer, model = done["prepare"][1], done["read"][0].model
        if self.spec.model:
            scorer = saved.saved_scorer(self.spec.model, model, featurizer, records_of(done))
        else:
            scorer = fit_scorer(self.plan, featurizer, self._training(done))
        return scorer, shards.boundaries(done["search"], SHARD_PAIRS)

    def _training(self, done: Done) -> Training:
        records, sample, labels = records_of(done), done["sample"][0], known_of(done)
        return Training(
            records,
            sample.pairs,
            Features.joined(done["compare"]),
            partial(done["prepare"][1].compare, records),
            labels.of(sample.pairs) if labels else None,
            weight=sample.weight,
            cardinality=self.spec.cardinality,
            drawn=sample.drawn,
            asked=self.asked(done),
            copies=np.bincount(record_of_row(done)),
        )


def _compare(done: Done, part: int) -> Features:
    features: Features = done["prepare"][1].compare(records_of(done), done["sample"][0].part(part))
    return features


def _compared_already(done: Done) -> bool:
    return "sample" in done and done["sample"][0].whole


def _shard_count(done: Done) -> int:
    return len(done["compare"]) if _compared_already(done) else len(done["learn"][0][1]) - 1


def _score(done: Done, part: int) -> tuple[ScoredPairs, int]:
    if _compared_already(done):
        return likely(done, done["sample"][0].part(part), done["compare"][part])
    return likely(done, shards.shard(done["search"], done["learn"][0][1], part))


def likely(done: Done, pairs: Pairs, features: Features | None = None) -> tuple[ScoredPairs, int]:
    """The pairs that are worth a clusterer's time, and how many were compared."""
    probability = scorer_of(done).score(records_of(done), pairs, features)
    scored = known.overruled(known_of(done), ScoredPairs(pairs, probability))
    return scored[scored.probability >= FLOOR], len(pairs)


def _searches(done: Done) -> int:
    """The blocker's passes, and a last one that yields the labelled pairs."""
    return int(done["prepare"][0].passes()) + (known_of(done) is not None)
