"""The sources job: a subject cluster for every search form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import InputError, SpecError
from onefold.files import limits
from onefold.files.content import name_of
from onefold.files.failures import reported
from onefold.files.write import check_apart, write_table
from onefold.pipeline.job import Job
from onefold.pipeline.local import call, keywords
from onefold.pipeline.model import Model, blaming_model, load_model, save_model
from onefold.pipeline.result import Result
from onefold.pipeline.steps import PART, Step, Value, apply
from onefold.plugin.data import Clusters, Evidence, ScoredPairs
from onefold.plugin.stages import Featurizer, Stage
from onefold.plugin.state import Stored
from onefold.spec import WRITES, JobSpec
from onefold.toolkit.arrays import Ints
from onefold.toolkit.checks import require
from onefold.toolkit.documents import Documents
from onefold.toolkit.placing import Adopter, Learner, Placer
from onefold_sources.forms.attributes import read_items
from onefold_sources.forms.batch import Batch
from onefold_sources.forms.catalogue import Catalogue, top_terms
from onefold_sources.forms.interfaces import fields_of, forms_of
from onefold_sources.forms.listing import files_under, ids_of
from onefold_sources.forms.read import Found, is_crawl, is_readable, read_input, read_within
from onefold_sources.forms.seeds import Seeds
from onefold_sources.forms.source import plain

SHARD = 2000
_CHUNK = 1000
# The paper leaves out forms with fewer words than this. Here they are placed, and marked.
FEW_WORDS = 3
# A main cluster holds at least this share of the sources.
MAIN = 0.02

_ROWS = {
    **dict.fromkeys(("input", "path", "name", "note", "url"), pl.String),
    "unread": pl.Boolean,
}


def sources(
    *inputs: Any,
    output: Any = None,
    labels: Any = None,
    forms: Any = None,
    fields: Any = None,
    model: Any = None,
    save_model: Any = None,
    **settings: Any,
) -> Result:
    """Group search forms by subject.

    Args:
        inputs: Folders, archives, files, lists of attribute lists, or tables with the columns
            `id` and `attributes` or `url` and `html`.
        forms: Where to list each form, with its action and fields.
        fields: Where to list the fields that a subject's forms share.

    The other keywords are those of `onefold.dedupe`.
    """
    return call("sources", inputs, keywords(locals()))


@dataclass(frozen=True)
class Shard(Stored):
    """Some files' sources, their forms if those were asked for, and how many files were none."""

    rows: pl.DataFrame
    batch: Batch
    forms: pl.DataFrame
    passed: int


@dataclass(frozen=True)
class Corpus(Stored):
    """`rows` has each source's id, note and `record`, which is -1 if it has no words."""

    rows: pl.DataFrame
    documents: Documents
    words: pl.Series


@dataclass(frozen=True)
class Grouped(Stored):
    """The clusters, the stages that found them, and the clusters that a model knew before."""

    clusters: Clusters
    stages: dict[str, Stage]
    known: Catalogue


class Sources(Job):
    wants = "clusters"

    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        super().__init__(spec, attached)
        for kind, offer in self.plan.offers.items():
            if kind not in ("featurizer", "clusterer"):
                raise SpecError(
                    f"sources compares no pairs, so the {kind} {offer.name!r} is no use"
                )
        if spec.labels and spec.model:
            raise SpecError("a model has its subjects already; give --labels or --model, not both")
        needed, act = (
            (Adopter, "learn from labels") if spec.labels else (Placer, "place new sources")
        )
        if spec.save_model and not isinstance(self.plan.new("clusterer"), needed):
            name = self.plan.offers["clusterer"].name
            raise SpecError(f"the clusterer {name!r} cannot {act}, so it is not saved")

    def given(self) -> set[str]:
        return {"terms"}

    def result(self) -> Value[Result]:
        listed = Step("list", apply(self._list)).output
        files = apply(lambda listed, part: listed[part], listed, PART)
        shards = Step("read", apply(self._read, files), apply(len, listed)).outputs
        index = Step("index", apply(self._index, shards)).output
        grouped = Step("cluster", apply(self._cluster, index)).output
        return apply(self._result, shards, index, grouped)

    def _result(self, shards: Sequence[Shard], corpus: Corpus, grouped: Grouped) -> Result:
        known = grouped.known
        frame, catalogue = _table(corpus, grouped.clusters, known)
        model = Model(grouped.stages, {"catalogue": catalogue})
        sizes, unread = frame["cluster_id"].unique_counts(), int(corpus.rows["unread"].sum())
        counts = {
            "sources": len(frame),
            "clusters": len(sizes),
            "main clusters": int((sizes >= max(2, MAIN * len(frame))).sum()),
            "largest cluster": sizes.max(),
            "not read": unread,
            "other files passed over": sum(read.passed for read in shards),
        }
        if self.spec.model:
            counts["new clusters"] = catalogue.issued - known.issued
        reports = {kind: stage.report() for kind, stage in model.stages.items()}
        summary = {
            "counts": counts,
            "notes": ["The note column says why a source was not read."] if unread else [],
            "stages": self.plan.provenance(),
            "reports": {kind: report for kind, report in reports.items() if report},
        }
        files = self._form_files(shards, frame)
        if self.spec.save_model:
            files["save_model"] = partial(save_model, model=model, spec=self.spec, plan=self.plan)
        return Result(frame, summary, files=files)

    def _form_files(self, shards: Sequence[Shard], frame: pl.DataFrame) -> dict[str, Any]:
        firsts = np.cumsum([0, *(len(shard.rows) for shard in shards)])
        forms = pl.concat(
            shard.forms.with_columns(pl.col("row") + first)
            for shard, first in zip(shards, firsts, strict=False)
        )
        about = frame.select("id", "cluster_id", pl.selectors.matches("^(subject|url)$"))
        forms = about[forms["row"]].hstack(forms.drop("row"))
        files = {"forms": partial(write_table, forms)} if self.spec.forms else {}
        if self.spec.fields:
            from onefold_sources.forms.fields import shared_fields

            files["fields"] = partial(write_table, shared_fields(fields_of(forms)))
        return files

    def _list(self) -> list[list[tuple[int, str]]]:
        """Each part's files, as an input's number and a path within it, which is the same on any
        worker. A web archive is a part of its own."""
        listed: list[tuple[int, str]] = []
        for number, given in enumerate(self.spec.inputs):
            if given in self.attached or not Path(given).is_dir():
                listed.append((number, ""))
                continue
            if not (paths := files_under(given)):
                raise InputError(f"{given} holds no files")
            self._guard_outputs(Path(given), paths)
            listed += [(number, path) for path in paths]
        parts: list[list[tuple[int, str]]] = []
        full = True
        for number, path in listed:
            crawl = is_crawl(path or self.spec.inputs[number])
            if full or crawl:
                parts.append([])
            parts[-1].append((number, path))
            full = crawl or len(parts[-1]) == SHARD
        return parts

    def _guard_outputs(self, folder: Path, paths: list[str]) -> None:
        for output in self.spec.paths(WRITES):
            alike = [path for path in paths if path.endswith(Path(output).name)]
            check_apart(output, [str(folder / path) for path in alike if is_readable(path)])

    def _found(self, number: int, path: str) -> Iterator[Found]:
        given = self.spec.inputs[number]
        if given in self.attached:
            return ((given, source) for source in read_items(_items(self.attached[given]), given))
        if path:
            return read_within(given, path, path)
        return read_input(self.source(given), Path(name_of(given)).name)

    def _read(self, files: list[tuple[int, str]]) -> Shard:
        found = ((number, *each) for number, path in files for each in self._found(number, path))
        rows: list[tuple[Any, ...]] = []
        batches, forms, passed = [], [forms_of([], 0)], 0
        # An archive or a file of lines may hold any number, so their text is let go in chunks.
        while chunk := list(islice(found, _CHUNK)):
            read = [(number, path, source) for number, path, source in chunk if source]
            if self.spec.forms or self.spec.fields:
                forms.append(forms_of([source for _, _, source in read], len(rows)))
            rows += [(str(n + 1), plain(p), s.name, s.note, s.url, s.unread) for n, p, s in read]
            limits.check_rows(len(rows), "the input")
            batches.append(Batch.of([source for _, _, source in read]))
            passed += len(chunk) - len(read)
        batch = Batch.joined(batches or [Batch.of([])])
        return Shard(pl.DataFrame(rows, _ROWS, orient="row"), batch, pl.concat(forms), passed)

    def _index(self, shards: Sequence[Shard]) -> Corpus:
        rows = pl.concat([shard.rows for shard in shards])
        limits.check_rows(len(rows), "the input")
        batch = Batch.joined([shard.batch for shard in shards])
        lengths = pl.Series(batch.lengths())
        short = pl.when(lengths < FEW_WORDS).then(pl.lit("too little text"))
        rows = rows.with_columns(pl.col("note").fill_null(short), id=ids_of(rows))
        documents, record = batch.records()
        if not len(documents):
            why = f"{rows['path'][0]}: {rows['note'][0]}" if len(rows) else "no pages or lists"
            raise InputError(f"found no form to read in {name_of(self.spec.inputs[0])} ({why})")
        rows = rows.select("id", "note", "url", "unread", record=record)
        return Corpus(rows, documents, batch.words())

    def _cluster(self, corpus: Corpus) -> Grouped:
        documents = corpus.documents
        if not self.spec.model:
            labels, rows = self.spec.labels, corpus.rows
            seeds = Seeds.read(self.source(labels), name_of(labels), rows) if labels else None
            stages = {kind: self.plan.new(kind) for kind in self.plan.offers}
            if isinstance(featurizer := stages.get("featurizer"), Featurizer):
                featurizer.fit(documents)
            catalogue = Catalogue(names=tuple(seeds.names) if seeds else ())
            return Grouped(_clustered(stages, documents, seeds), stages, catalogue)
        model = load_model(self.spec.model, self.spec.job)
        with blaming_model(self.spec.model):
            known = model.facts["catalogue"]
            require(isinstance(known, Catalogue), "it lists no clusters")
            if isinstance(featurizer := model.stages.get("featurizer"), Learner):
                featurizer.update(documents)
            return Grouped(_clustered(model.stages, documents, None), model.stages, known)


def _items(given: Any) -> Any:
    if isinstance(given, list | tuple):
        return given
    with reported(InputError, "cannot read the sources"):
        return pl.DataFrame(given).to_dicts()


def _clustered(stages: Mapping[str, Any], documents: Documents, seeds: Seeds | None) -> Clusters:
    features = stages["featurizer"].describe(documents) if "featurizer" in stages else None
    clusterer = stages["clusterer"]
    if features is not None and isinstance(clusterer, Placer):
        found = clusterer.place(features)
    else:
        found = clusterer.cluster(Evidence(documents, ScoredPairs.joined([]), None, features))
        found = Clusters(np.unique(found.labels, return_inverse=True)[1], found.confidence)
    if seeds is not None:
        found = seeds.steered(found, documents.salience())
        if features is not None and isinstance(clusterer, Adopter):
            clusterer.adopt(features, found.labels)
    return found


def _table(corpus: Corpus, clusters: Clusters, known: Catalogue) -> tuple[pl.DataFrame, Catalogue]:
    """A source that is in no cluster gets a number of its own, after those of the clusters."""
    record = corpus.rows["record"].to_numpy()
    held = max(len(known.numbers), int(clusters.labels.max()) + 1)
    alone = clusters.labels < 0
    of_record = np.where(alone, held + np.cumsum(alone) - 1, clusters.labels)
    terms = top_terms(of_record, corpus.documents.salience(), corpus.words)
    labels = of_record[record]
    bare = np.flatnonzero(record < 0)
    labels[bare[corpus.rows["id"][bare].arg_sort()]] = held + alone.sum() + np.arange(len(bare))
    sizes: Ints = np.bincount(labels, minlength=held)
    terms += [""] * (len(sizes) - len(terms))
    lasting = known.extended(sizes[:held], terms[:held])
    every = lasting.extended(sizes, terms)
    frame = corpus.rows.select(
        "id",
        cluster_id=np.array(every.numbers)[labels],
        confidence=np.where(record < 0, 0, clusters.confidence.astype(float)[record]).round(4),
        top_terms=pl.Series(every.terms).gather(labels).replace("", None),
        note="note",
    )
    if known.names:
        named = pl.Series("subject", [*known.names, None])
        frame = frame.with_columns(named.gather(labels.clip(max=len(known.names))))
    if corpus.rows["url"].count():
        frame = frame.with_columns(corpus.rows["url"])
    return frame, replace(lasting, issued=every.issued)
