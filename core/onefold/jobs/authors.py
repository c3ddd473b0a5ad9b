"""The authors job: a person for every authorship. Each part of a step takes some whole names."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import SpecError
from onefold.files.content import name_of
from onefold.files.labels import Labels, read_labels
from onefold.files.table import Table
from onefold.pairwise import shards
from onefold.pairwise.rows import natural_order, numbered
from onefold.pairwise.scorer import Scorer, fit_scorer
from onefold.papers.assemble import Bibliography, assemble, with_labels
from onefold.papers.read import read_papers
from onefold.pipeline.job import Done, Job, Step
from onefold.pipeline.local import call
from onefold.pipeline.model import Model, blaming_model, load_model, save_model
from onefold.pipeline.result import Result
from onefold.plugin.authorships import (
    Authorships,
    NamesakeEvidence,
    PooledTraining,
    SearchingFeaturizer,
)
from onefold.plugin.data import Clusters, Features, Pairs, ScoredPairs, Training
from onefold.plugin.stages import Featurizer, Stage
from onefold.plugin.state import Stored
from onefold.records.profile import field_types
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Floats, Ints

TRAINING_PAIRS = 500_000
_BATCH_PAIRS = 1_000_000


def authors(papers: Any, **settings: Any) -> Result:
    """Split each author name's papers into people.

    `papers` is a file, a polars, pandas or Arrow table, or a list of dicts. `settings` are the
    fields of `JobSpec`.
    """
    return call("authors", (papers,), settings)


@dataclass(frozen=True)
class Given(Stored):
    """What the job's files hold. `labels` are between records."""

    bibliography: Bibliography
    labels: Labels | None
    model: Model | None


class Authors(Job):
    wants = "clusters"

    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        super().__init__(spec, attached)
        self.types = field_types()
        self.prepared = [kind for kind in ("featurizer", "blocker") if kind in self.plan]
        if lacking := [kind for kind in ("featurizer", "matcher") if kind not in self.plan]:
            raise SpecError(f"authors needs a {lacking[0]}, and {spec.method!r} has none")

    def given(self) -> set[str]:
        taught = {"labels"} if self.spec.labels or self.spec.model else set()
        return {"fields", "authorships"} | taught

    def steps(self) -> Sequence[Step]:
        return (
            Step("read", self._read),
            Step("prepare", self._prepare, lambda done: len(self.prepared)),
            Step("search", self._search, self._searches),
            Step("learn", self._learn),
            Step("resolve", self._resolve, lambda done: len(_records(done).shards()) - 1),
        )

    def result(self, done: Done) -> Result:
        rows, records = _given(done).bibliography.rows, _records(done)
        found, compared = zip(*done["resolve"], strict=True)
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
        if unsigned := _given(done).bibliography.papers_without_authors:
            counts["papers left out, as they name no author"] = unsigned
        model: Model = done["learn"][0]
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

    def _read(self, done: Done, part: int) -> Given:
        spec, labels = self.spec, None
        model = load_model(spec.model, spec.job) if spec.model else None
        name = name_of(spec.inputs[0])
        papers = read_papers(self.source(spec.inputs[0]), name, spec.id)
        bibliography = assemble(papers, name, self.types)
        if spec.labels:
            table = Table(name, bibliography.rows.select(id="key"), "id")
            labels = read_labels(self.source(spec.labels), name_of(spec.labels), [table])
            labels = labels.for_records(bibliography.rows["record"].to_numpy())
        return Given(bibliography, labels, model)

    def _prepare(self, done: Done, part: int) -> Stage:
        stage = self.plan.new(self.prepared[part])
        stage.fit(_records(done))
        return stage  # type: ignore[no-any-return]

    def _searches(self, done: Done) -> int:
        """The blocker's passes, and one more if the featurizer searches too."""
        featurizer, *blockers = done["prepare"]
        passes: int = sum(blocker.passes() for blocker in blockers)
        return passes + isinstance(featurizer, SearchingFeaturizer)

    def _search(self, done: Done, part: int) -> Pairs:
        records, (featurizer, *blockers) = _records(done), done["prepare"]
        if blockers and part < blockers[0].passes():
            found: Pairs = blockers[0].candidates(records, part).distinct()
        else:
            found = featurizer.near().distinct()
        return found[records.constraints.allow(found)]

    def _learn(self, done: Done, part: int) -> Model:
        given, featurizer = _given(done), done["prepare"][0]
        if given.model is not None:
            return given.model
        records, passes = _records(done), done["search"]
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
        stages = {"selector": scorer.selector, "matcher": scorer.matcher}
        return Model({kind: s for kind, s in stages.items() if s}, {"columns": scorer.columns})

    def _resolve(self, done: Done, part: int) -> tuple[Clusters, int]:
        cuts = _records(done).shards()
        pairs = shards.shard(done["search"], cuts, part)
        with blaming_model(self.spec.model) if self.spec.model else nullcontext():
            evidence = _evidence(done, pairs, int(cuts[part]), int(cuts[part + 1]))
        clusters = _lawful(self.plan.new("clusterer").cluster(evidence), evidence)
        return Clusters(clusters.labels + cuts[part], clusters.confidence), len(pairs)


def _given(done: Done) -> Given:
    given: Given = done["read"][0]
    return given


def _records(done: Done) -> Authorships:
    return _given(done).bibliography.records


def _pooled(featurizer: Featurizer, records: Authorships, groups: Ints, pairs: Pairs) -> Features:
    return featurizer.compare(replace(records, groups=groups), pairs)


def _evidence(done: Done, pairs: Pairs, start: int, stop: int) -> NamesakeEvidence:
    """One shard's scored pairs, with its records numbered from 0."""
    records, labels, model = _records(done), _given(done).labels, done["learn"][0]
    scorer = Scorer(done["prepare"][0], model.stages["matcher"], model.facts["columns"])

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
