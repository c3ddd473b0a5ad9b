"""The align job: the pairs of objects, from two collections with no attribute in common."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from onefold.errors import InputError, SpecError
from onefold.pairwise import shards
from onefold.pipeline.job import Done, Job, Step
from onefold.pipeline.local import call
from onefold.pipeline.model import blaming_model, save_model
from onefold.pipeline.result import Result
from onefold.plugin.data import Evidence, Features, Pairs, ScoredPairs
from onefold.plugin.stages import Blocker
from onefold.spaces import report
from onefold.spaces.aligner import Aligner, fit_aligner
from onefold.spaces.anchors import Rows, check_enough, read_anchors, split_rows
from onefold.spaces.collection import Collection, read_collection
from onefold.spaces.learned import Learned
from onefold.spaces.overlap import joined_words, most_overlapping
from onefold.spaces.rivals import weigh_rivals
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.blas import serial_blas
from onefold.toolkit.spaces import Spaces

# What the stages learn from: anchors, and other objects of each side.
MOST_ANCHORS, STRANGERS = 20_000, 2000
PLACED_AT_ONCE, SHARD_PAIRS = 4096, 400_000
_RANDOM_PAIRS = 20_000
# Candidates that shared words give each object, and the objects in one such search.
_BY_WORDS, _WORD_QUERIES = 20, 16_384


def align(left: Any, right: Any, anchors: Any = None, **settings: Any) -> Result:
    """Pair the objects of two files, tables, arrays or lists of texts, given some known pairs.

    `anchors` is a file or table of left_id,right_id, or a sequence of such pairs. Rows without
    ids are numbered from 1. `settings` are the fields of `JobSpec`.
    """
    return call("align", (left, right), {"anchors": anchors, **settings})


class Align(Job):
    wants = "links"

    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        super().__init__(spec, attached)
        if not (spec.anchors or spec.model):
            raise SpecError("align needs --anchors, a file of known left_id,right_id pairs")
        if lacking := [k for k in ("blocker", "featurizer", "matcher") if k not in self.plan]:
            raise SpecError(f"align needs a {lacking[0]}, and {spec.method!r} has none")
        if "a shared space" not in self.plan.new("featurizer").gives:
            name = self.plan.offers["featurizer"].name
            raise SpecError(f"align needs a shared space, which the featurizer {name!r} lacks")

    def given(self) -> set[str]:
        return {"vectors", "anchors", "labels"}

    def steps(self) -> Sequence[Step]:
        steps = (
            Step("read", self._read, lambda done: 2),
            Step("anchor", self._anchor),
            Step("learn", self._learn),
            Step("place", self._place, lambda done: len(_blocks(done))),
            Step("index", self._index),
            Step("search", self._search, _searches),
            Step("shard", lambda done, part: shards.boundaries(done["search"], SHARD_PAIRS)),
            Step("score", self._score, lambda done: len(done["shard"][0]) - 1),
            Step("weigh", self._weigh),
        )
        return [replace(step, run=serial_blas()(step.run)) for step in steps]

    def result(self, done: Done) -> Result:
        learned, pool = _learned(done), _pool(done)
        scored, partners = done["weigh"][0]
        if self.spec.top:
            found = report.ranked(scored, self.spec.top)
        else:
            evidence = Evidence(pool, scored, partial(_judge, scored), pool.shared, "one-to-one")
            found = self.plan.new("clusterer").link(evidence)
        frame = report.table(done["read"], done["anchor"][0], found, bool(self.spec.top))
        summary = report.summary(done["read"], done["anchor"][0], found, partners, learned.trial)
        summary |= {"stages": self.plan.provenance(), "reports": learned.reports}
        save = partial(save_model, model=learned.as_model(), spec=self.spec, plan=self.plan)
        return Result(frame, summary, files={"save_model": save} if self.spec.save_model else {})

    def _blaming(self) -> AbstractContextManager[None]:
        return blaming_model(self.spec.model) if self.spec.model else nullcontext()

    def _read(self, done: Done, part: int) -> Collection:
        spec, path = self.spec, self.spec.inputs[part]
        saved = Learned.load(spec.model).readings[part] if spec.model else None
        return read_collection(self.source(path), path, spec.id, spec.ignore, saved)

    def _anchor(self, done: Done, part: int) -> list[Rows]:
        sides, path = done["read"], self.spec.anchors
        if strays := set(self.spec.ignore) - {*sides[0].header, *sides[1].header}:
            raise InputError(f"neither input has a column {min(strays)!r} to ignore")
        if path is None:
            return [split_rows(side, np.empty(0, np.int32)) for side in sides]
        rows = read_anchors(self.source(path), path, sides, self.spec.seed)
        if not self.spec.model:
            check_enough(path, sides, rows)
        return rows

    def _learn(self, done: Done, part: int) -> Learned:
        if self.spec.model:
            return Learned.load(self.spec.model)
        sides: Sequence[Collection] = done["read"]
        left, right = (
            side.points[np.concatenate([rows.anchored[:MOST_ANCHORS], rows.free[:STRANGERS]])]
            for side, rows in zip(sides, done["anchor"][0], strict=True)
        )
        anchors = min(len(done["anchor"][0][0].anchored), MOST_ANCHORS)
        aligner, selector, trial = fit_aligner(self.plan, Spaces.of(left, right, anchors))
        stages = {
            "featurizer": aligner.featurizer,
            "selector": selector,
            "matcher": aligner.matcher,
        }
        reports = {kind: facts for kind, s in stages.items() if s and (facts := s.report())}
        return Learned(aligner, trial, [side.reading for side in sides], reports)

    def _place(self, done: Done, part: int) -> tuple[Floats, Floats]:
        side, rows = _blocks(done)[part]
        with self._blaming():
            return _learned(done).aligner.place(done["read"][side].points[rows], side)

    def _index(self, done: Done, part: int) -> tuple[Spaces, Blocker]:
        """The pool: the objects that are no anchors, in the shared space."""
        columns = _learned(done).aligner.columns()
        places = np.vstack(
            [np.empty((0, len(columns)), np.float32), *(p for p, _ in done["place"])]
        )
        room = np.concatenate([np.empty(0, np.float32), *(room for _, room in done["place"])])
        split, shared = len(done["anchor"][0][0].free), Features(columns, places)
        pool = Spaces(len(places), split=split, shared=shared, room=room, wanted=self.spec.top)
        if _learned(done).aligner.overlap and pool.possible_pairs:
            sides = zip(done["read"], done["anchor"][0], strict=True)
            pool = replace(pool, words=joined_words(*(s.points[rows.free] for s, rows in sides)))
        blocker: Blocker = self.plan.new("blocker")
        blocker.fit(pool)
        return pool, blocker

    def _search(self, done: Done, part: int) -> Pairs:
        pool, blocker = done["index"][0]
        if part < blocker.passes():
            found: Pairs = blocker.candidates(pool, part)
            return found.distinct()
        asking, offered = _word_searches(pool)[part - blocker.passes()]
        count = max(_BY_WORDS, pool.wanted or 0)
        rows, columns = most_overlapping(pool.words, asking, offered, count)
        return Pairs.of(asking[rows], offered[columns]).distinct()

    def _score(self, done: Done, part: int) -> tuple[Pairs, Floats]:
        pairs = shards.shard(done["search"], done["shard"][0], part)
        with self._blaming():
            return pairs, _learned(done).aligner.log_ratio(_pool(done), pairs)

    def _weigh(self, done: Done, part: int) -> tuple[ScoredPairs, float]:
        pool, pairs = _pool(done), Pairs.joined([pairs for pairs, _ in done["score"]])
        if len(pairs) == 0:
            return ScoredPairs.joined([]), 0.0
        log_ratios = np.concatenate([scores for _, scores in done["score"]])
        lefts, rights = (len(rows.free) for rows in done["anchor"][0])
        elsewhere = _mean_ratio_elsewhere(_learned(done).aligner, pool, pairs, self.spec.seed)
        chances, partners = weigh_rivals(pairs, log_ratios, (lefts, rights), elsewhere)
        return ScoredPairs(pairs, chances), partners


def _learned(done: Done) -> Learned:
    learned: Learned = done["learn"][0]
    return learned


def _pool(done: Done) -> Spaces:
    pool: Spaces = done["index"][0][0]
    return pool


def _blocks(done: Done) -> list[tuple[int, Ints]]:
    return [
        (side, rows.free[start : start + PLACED_AT_ONCE])
        for side, rows in enumerate(done["anchor"][0])
        for start in range(0, len(rows.free), PLACED_AT_ONCE)
    ]


def _searches(done: Done) -> int:
    pool, blocker = done["index"][0]
    return int(blocker.passes()) + len(_word_searches(pool))


def _word_searches(pool: Spaces) -> list[tuple[Ints, Ints]]:
    """Some records of one side, and all of the other."""
    if pool.words is None:
        return []
    left, right = np.split(np.arange(len(pool)), [pool.split or 0])
    return [
        (asking[start : start + _WORD_QUERIES], offered)
        for asking, offered in ((left, right), (right, left))
        for start in range(0, len(asking), _WORD_QUERIES)
    ]


def _mean_ratio_elsewhere(aligner: Aligner, pool: Spaces, candidates: Pairs, seed: int) -> float:
    """What the pairs that are no candidates add to the mean likelihood ratio of all pairs."""
    drawn = pool.random_pairs(_RANDOM_PAIRS, seed)
    log_ratios = aligner.log_ratio(pool, drawn[_places(drawn, candidates) < 0])
    # One partner that the search missed must not outweigh the sample, whose mean is under 1.
    return float(np.exp(np.minimum(log_ratios, 7)).sum() / _RANDOM_PAIRS)


def _judge(scored: ScoredPairs, pairs: Pairs, offsets: Ints) -> Floats:
    """The mean probability of each run of pairs. A pair that was no candidate has none."""
    chances = np.append(scored.probability, 0)[_places(pairs, scored.pairs)]
    means: Floats = np.add.reduceat(chances, offsets[:-1]) / np.diff(offsets)
    return means


def _places(pairs: Pairs, ordered: Pairs) -> Ints:
    """Where each pair is among some sorted ones, or -1."""
    keys = ordered.packed()
    places = np.searchsorted(keys, pairs.packed())
    return np.where(np.append(keys, -1)[places] == pairs.packed(), places, -1)
