"""The authors job: a person for every authorship. Each part of a step takes some whole names."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from onefold.errors import SpecError
from onefold.files.content import name_of
from onefold.files.labels import Labels, read_labels
from onefold.files.table import Table
from onefold.pairwise import shards
from onefold.pairwise.rows import natural_order, numbered
from onefold.pairwise.scorer import Scorer, fit_scorer
from onefold.pipeline.job import Job
from onefold.pipeline.local import call, keywords
from onefold.pipeline.model import Model, blaming_model, load_model, save_model
from onefold.pipeline.result import Result
from onefold.pipeline.steps import PART, Step, Value, apply, constant
from onefold.plugin.authorships import (
    Authorships,
    NamesakeEvidence,
    PooledTraining,
    SearchingFeaturizer,
)
from onefold.plugin.data import Clusters, Feature, Features, Pairs, ScoredPairs, Training
from onefold.plugin.stages import Blocker, Featurizer, Matcher, Selector
from onefold.plugin.state import Stored
from onefold.records.profile import field_types
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Floats, Ints
from onefold_authors.papers.assemble import Bibliography, assemble, with_labels
from onefold_authors.papers.read import read_papers

TRAINING_PAIRS = 500_000
_BATCH_PAIRS = 1_000_000


def authors(
    papers: Any,
    *,
    output: Any = None,
    id: str | None = None,
    threshold: float | None = None,
    labels: Any = None,
    model: Any = None,
    save_model: Any = None,
    **settings: Any,
) -> Result:
    """Split each author name's papers into people.

    `papers` is a file, a polars, pandas or Arrow table, or a list of dicts. The keywords are those
    of `onefold.dedupe`, and `settings` are the other fields of `JobSpec`.
    """
    return call("authors", (papers,), keywords(locals()))


@dataclass(frozen=True)
class Trained(Stored):
    """What a saved model holds."""

    selector: Selector | None
    matcher: Matcher
    columns: tuple[Feature, ...]

    @classmethod
    def load(cls, path: str) -> Self:
        model = load_model(path, "authors")
        with blaming_model(path):
            return cls(
                model.stages.get("selector"), model.stages["matcher"], model.facts["columns"]
            )

    def as_model(self) -> Model:
        stages = {"selector": self.selector, "matcher": self.matcher}
        return Model({kind: s for kind, s in stages.items() if s}, {"columns": self.columns})


@dataclass(frozen=True)
class Given(Stored):
    """What the job's files hold. `labels` are between records."""

    bibliography: Bibliography
    labels: Labels | None
    model: Trained | None

    @property
    def records(self) -> Authorships:
        return self.bibliography.records


class Authors(Job):
    wants = "clusters"

    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        super().__init__(spec, attached)
        self.types = field_types()
        if lacking := [kind for kind in ("featurizer", "matcher") if kind not in self.plan]:
            raise SpecError(f"authors needs a {lacking[0]}, and {spec.method!r} has none")

    def given(self) -> set[str]:
        taught = {"labels"} if self.spec.labels or self.spec.model else set()
        return {"fields", "authorships"} | taught

    def result(self) -> Value[Result]:
        given = Step("read", apply(self._read)).output
        featurizer = Step("fit featurizer", apply(self._fit_featurizer, given)).output
        blocker: Value[Blocker | None] = constant(None)
        if "blocker" in self.plan:
            blocker = Step("fit blocker", apply(self._fit_blocker, given)).output
        passes = apply(_passes, featurizer, blocker)
        found = Step("search", apply(_search, given, featurizer, blocker, PART), passes).outputs
        trained = Step("learn", apply(self._learn, given, featurizer, found)).output
        resolve = Step(
            "resolve",
            apply(self._resolve, given, featurizer, trained, found, PART),
            apply(lambda given: len(given.records.shards()) - 1, given),
        )
        return apply(self._result, given, trained, resolve.outputs)

    def _result(
        self, given: Given, trained: Trained, resolved: Sequence[tuple[Clusters, int]]
    ) -> Result:
        rows, records = given.bibliography.rows, given.records
        found, compared = zip(*resolved, strict=True)
        record = rows["record"].to_numpy()
        labels = np.concatenate([clusters.labels for clusters in found])[record]
        confidence = np.concatenate([clusters.confidence for clusters in found])[record]
        numbers = numbered(labels, natural_order(rows["key"]))
        frame = rows.select("id", "name", cluster_id=numbers, confidence=confidence.round(4))
        if not rows["id"].is_unique().all():
            frame = frame.with_columns(rows["author_index"])
        counts = {
            "authorships": len(rows),
            "names": int(records.blocks[-1]) + 1,
            "people": int(numbers.max()),
            "most papers by one person": int(np.bincount(numbers).max()),
            "pairs compared": sum(compared),
        }
        if unsigned := given.bibliography.papers_without_authors:
            counts["papers left out, as they name no author"] = unsigned
        model = trained.as_model()
        save = partial(save_model, model=model, spec=self.spec, plan=self.plan)
        files = {"save_model": save} if self.spec.save_model else {}
        return Result(frame, self._summary(model, counts), files=dict(files))

    def _summary(self, model: Model, counts: dict[str, int]) -> dict[str, Any]:
        reports = {kind: stage.report() for kind, stage in model.stages.items()}
        return {
            "counts": counts,
            "notes": [note for report in reports.values() for note in report.pop("notes", ())],
            "stages": self.plan.provenance(),
            "reports": {kind: report for kind, report in reports.items() if report},
        }

    def _read(self) -> Given:
        spec, labels = self.spec, None
        model = Trained.load(spec.model) if spec.model else None
        name = name_of(spec.inputs[0])
        papers = read_papers(self.source(spec.inputs[0]), name, spec.id)
        bibliography = assemble(papers, name, self.types)
        if spec.labels:
            table = Table(name, bibliography.rows.select(id="key"), "id")
            labels = read_labels(self.source(spec.labels), name_of(spec.labels), [table])
            labels = labels.for_records(bibliography.rows["record"].to_numpy())
        return Given(bibliography, labels, model)

    def _fit_featurizer(self, given: Given) -> Featurizer:
        featurizer = self.plan.new("featurizer")
        featurizer.fit(given.records)
        return featurizer

    def _fit_blocker(self, given: Given) -> Blocker:
        blocker = self.plan.new("blocker")
        blocker.fit(given.records)
        return blocker

    def _learn(self, given: Given, featurizer: Featurizer, passes: Sequence[Pairs]) -> Trained:
        if given.model is not None:
            return given.model
        records = given.records
        if (labels := given.labels) is not None:
            examples = labels.examples()
            passes = [*passes, examples[records.constraints.allow(examples)]]
            passes = [found[labels.of(found) >= 0] for found in passes]
        stride = sum(map(len, passes)) // TRAINING_PAIRS + 1
        pairs = Pairs.joined([found[::stride] for found in passes]).distinct()
        featurize = partial(featurizer.compare, records)
        answers = None if labels is None else labels.of(pairs)
        training = Training(records, pairs, featurize(pairs), featurize, answers, float(stride))
        if "pooled features" in featurizer.gives:
            training = PooledTraining(
                **vars(training), pooled=partial(_pooled, featurizer, records)
            )
        scorer = fit_scorer(self.plan, featurizer, training)
        return Trained(scorer.selector, scorer.matcher, scorer.columns)

    def _resolve(
        self,
        given: Given,
        featurizer: Featurizer,
        trained: Trained,
        found: Sequence[Pairs],
        part: int,
    ) -> tuple[Clusters, int]:
        cuts, scorer = given.records.shards(), Scorer(featurizer, trained.matcher, trained.columns)
        pairs = shards.shard(found, cuts, part)
        with blaming_model(self.spec.model) if self.spec.model else nullcontext():
            evidence = _evidence(given, scorer, pairs, int(cuts[part]), int(cuts[part + 1]))
        clusters = _lawful(self.plan.new("clusterer").cluster(evidence), evidence)
        return Clusters(clusters.labels + cuts[part], clusters.confidence), len(pairs)


def _passes(featurizer: Featurizer, blocker: Blocker | None) -> int:
    """The blocker's passes, and one more if the featurizer searches too."""
    return (blocker.passes() if blocker else 0) + isinstance(featurizer, SearchingFeaturizer)


def _search(given: Given, featurizer: Featurizer, blocker: Blocker | None, part: int) -> Pairs:
    if blocker and part < blocker.passes():
        found = blocker.candidates(given.records, part).distinct()
    else:
        assert isinstance(featurizer, SearchingFeaturizer)
        found = featurizer.near().distinct()
    return found[given.records.constraints.allow(found)]


def _pooled(featurizer: Featurizer, records: Authorships, groups: Ints, pairs: Pairs) -> Features:
    return featurizer.compare(replace(records, groups=groups), pairs)


def _evidence(
    given: Given, scorer: Scorer, pairs: Pairs, start: int, stop: int
) -> NamesakeEvidence:
    """One shard's scored pairs, with its records numbered from 0."""
    records, labels = given.records, given.labels

    def shifted(some: Pairs, by: int) -> Pairs:
        return Pairs(some.left + by, some.right + by)

    def judge(some: Pairs, offsets: Ints) -> Floats:
        return scorer.judge(records, shifted(some, start), offsets)

    def rejudge(groups: Ints, some: Pairs) -> Floats:
        everywhere = np.arange(len(records))
        everywhere[start:stop] = groups + start
        return _scores(scorer, replace(records, groups=everywhere), shifted(some, start))

    told = records.constraints if labels is None else with_labels(records.constraints, labels)
    scored = ScoredPairs(shifted(pairs, -start), _scores(scorer, records, pairs))
    shard = replace(records, constraints=told).part(start, stop)
    return NamesakeEvidence(records=shard, scored=scored, judge=judge, rejudge=rejudge)


def _scores(scorer: Scorer, records: Authorships, pairs: Pairs) -> Floats:
    starts = range(0, len(pairs) or 1, _BATCH_PAIRS)
    return np.concatenate([scorer.score(records, pairs[i : i + _BATCH_PAIRS]) for i in starts])


def _lawful(clusters: Clusters, evidence: NamesakeEvidence) -> Clusters:
    """Whatever the clusterer made of them, names, ORCIDs and labels have the last word.

    Each cluster is built again, strongest link first, from the links that they allow.
    """
    labels, scored, constraints = clusters.labels, evidence.scored, evidence.records.constraints
    inside = scored[labels[scored.pairs.left] == labels[scored.pairs.right]]
    members = np.argsort(labels, kind="stable")
    chain = Pairs.of(members[:-1], members[1:])
    links = [
        constraints.bound,
        inside.pairs[np.argsort(-inside.probability, kind="stable")],
        chain[labels[chain.left] == labels[chain.right]],
    ]
    united = constraints.unite(Pairs.joined(links))
    pieces = pl.DataFrame({"label": labels, "united": united})
    share = pieces.select(pl.len().over("label", "united") / pl.len().over("label")).to_series()
    confidence = np.minimum(clusters.confidence, np.maximum(share.to_numpy(), 0.5))
    bound = constraints.bound[united[constraints.bound.left] == united[constraints.bound.right]]
    confidence[np.append(bound.left, bound.right)] = 1
    return Clusters(united, confidence.astype(np.float64))
