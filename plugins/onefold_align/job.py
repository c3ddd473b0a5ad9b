"""The align job: the pairs of objects, from two collections with no attribute in common."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from onefold.errors import InputError, SpecError
from onefold.pairwise import shards
from onefold.pipeline.job import Job
from onefold.pipeline.local import call, keywords
from onefold.pipeline.model import blaming_model, save_model
from onefold.pipeline.result import Result
from onefold.pipeline.steps import PART, Finished, Step, Value, apply, constant
from onefold.plugin.data import Evidence, Features, Pairs, ScoredPairs
from onefold.plugin.stages import Blocker
from onefold.plugin.state import Stored
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.blas import serial_blas
from onefold.toolkit.spaces import Spaces
from onefold_align.spaces import report
from onefold_align.spaces.aligner import Aligner, fit_aligner
from onefold_align.spaces.anchors import Rows, check_enough, read_anchors, split_rows
from onefold_align.spaces.collection import Collection, read_collection
from onefold_align.spaces.learned import Learned
from onefold_align.spaces.overlap import joined_words, most_overlapping
from onefold_align.spaces.rivals import weigh_rivals

# What the stages learn from: anchors, and other objects of each side.
MOST_ANCHORS, STRANGERS = 20_000, 2000
PLACED_AT_ONCE, SHARD_PAIRS = 4096, 400_000
_RANDOM_PAIRS = 20_000
# Candidates that shared words give each object, and the objects in one such search.
_BY_WORDS, _WORD_QUERIES = 20, 16_384


def align(
    left: Any,
    right: Any,
    anchors: Any = None,
    *,
    output: Any = None,
    top: int | None = None,
    id: str | None = None,
    ignore: Sequence[str] | None = None,
    model: Any = None,
    save_model: Any = None,
    **settings: Any,
) -> Result:
    """Pair the objects of two files, tables, arrays or lists of texts, given some known pairs.

    Args:
        anchors: A file or table of left_id,right_id, or a sequence of such pairs. Rows without
            ids are numbered from 1.
        top: List this many ranked candidates for each left object.

    The other keywords are those of `onefold.dedupe`.
    """
    return call("align", (left, right), keywords(locals()))


@dataclass(frozen=True)
class Pool(Stored):
    """The objects that are no anchors, in the shared space, and the blocker fitted on them."""

    spaces: Spaces
    blocker: Blocker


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

    def result(self) -> Value[Result]:
        sides = _Serial("read", apply(self._read, PART), constant(2)).outputs
        rows = _Serial("anchor", apply(self._anchor, sides)).output
        learned = _Serial("learn", apply(self._learn, sides, rows)).output
        blocks = apply(_blocks, rows)
        placing = apply(self._place, learned, sides, blocks, PART)
        placed = _Serial("place", placing, apply(len, blocks)).outputs
        pool = _Serial("index", apply(self._index, learned, sides, rows, placed)).output
        found = _Serial("search", apply(_search, pool, PART), apply(_searches, pool)).outputs
        cuts = _Serial("shard", apply(lambda f: shards.boundaries(f, SHARD_PAIRS), found)).output
        pairs, parts = apply(shards.shard, found, cuts, PART), apply(lambda c: len(c) - 1, cuts)
        scores = _Serial("score", apply(self._score, learned, pool, pairs), parts).outputs
        weighed = _Serial("weigh", apply(self._weigh, learned, pool, rows, scores)).output
        return apply(self._result, learned, sides, rows, pool, weighed)

    def _result(
        self,
        learned: Learned,
        sides: Sequence[Collection],
        rows: list[Rows],
        indexed: Pool,
        weighed: tuple[ScoredPairs, float],
    ) -> Result:
        pool, (scored, partners) = indexed.spaces, weighed
        if self.spec.top:
            found = report.ranked(scored, self.spec.top)
        else:
            evidence = Evidence(pool, scored, partial(_judge, scored), pool.shared, "one-to-one")
            found = self.plan.new("clusterer").link(evidence)
        frame = report.table(sides, rows, found, bool(self.spec.top))
        summary = report.summary(sides, rows, found, partners, learned.trial)
        summary |= {"stages": self.plan.provenance(), "reports": learned.reports}
        save = partial(save_model, model=learned.as_model(), spec=self.spec, plan=self.plan)
        return Result(frame, summary, files={"save_model": save} if self.spec.save_model else {})

    def _blaming(self) -> AbstractContextManager[None]:
        return blaming_model(self.spec.model) if self.spec.model else nullcontext()

    def _read(self, part: int) -> Collection:
        spec, path = self.spec, self.spec.inputs[part]
        saved = Learned.load(spec.model).readings[part] if spec.model else None
        return read_collection(self.source(path), path, spec.id, spec.ignore, saved)

    def _anchor(self, sides: Sequence[Collection]) -> list[Rows]:
        path = self.spec.anchors
        if strays := set(self.spec.ignore) - {*sides[0].header, *sides[1].header}:
            raise InputError(f"neither input has a column {min(strays)!r} to ignore")
        if path is None:
            return [split_rows(side, np.empty(0, np.int32)) for side in sides]
        rows = read_anchors(self.source(path), path, sides, self.spec.seed)
        if not self.spec.model:
            check_enough(path, sides, rows)
        return rows

    def _learn(self, sides: Sequence[Collection], rows: list[Rows]) -> Learned:
        if self.spec.model:
            return Learned.load(self.spec.model)
        left, right = (
            side.points[np.concatenate([own.anchored[:MOST_ANCHORS], own.free[:STRANGERS]])]
            for side, own in zip(sides, rows, strict=True)
        )
        anchors = min(len(rows[0].anchored), MOST_ANCHORS)
        aligner, selector, trial = fit_aligner(self.plan, Spaces.of(left, right, anchors))
        stages = {
            "featurizer": aligner.featurizer,
            "selector": selector,
            "matcher": aligner.matcher,
        }
        reports = {kind: facts for kind, s in stages.items() if s and (facts := s.report())}
        return Learned(aligner, trial, [side.reading for side in sides], reports)

    def _place(
        self,
        learned: Learned,
        sides: Sequence[Collection],
        blocks: list[tuple[int, Ints]],
        part: int,
    ) -> tuple[Floats, Floats]:
        side, rows = blocks[part]
        with self._blaming():
            return learned.aligner.place(sides[side].points[rows], side)

    def _index(
        self,
        learned: Learned,
        sides: Sequence[Collection],
        rows: list[Rows],
        placed: Sequence[tuple[Floats, Floats]],
    ) -> Pool:
        columns = learned.aligner.columns()
        places = np.vstack([np.empty((0, len(columns)), np.float32), *(p for p, _ in placed)])
        room = np.concatenate([np.empty(0, np.float32), *(room for _, room in placed)])
        split, shared = len(rows[0].free), Features(columns, places)
        pool = Spaces(len(places), split=split, shared=shared, room=room, wanted=self.spec.top)
        if learned.aligner.overlap and pool.possible_pairs:
            free = (side.points[own.free] for side, own in zip(sides, rows, strict=True))
            pool = replace(pool, words=joined_words(*free))
        blocker = self.plan.new("blocker")
        blocker.fit(pool)
        return Pool(pool, blocker)

    def _score(self, learned: Learned, pool: Pool, pairs: Pairs) -> tuple[Pairs, Floats]:
        with self._blaming():
            return pairs, learned.aligner.log_ratio(pool.spaces, pairs)

    def _weigh(
        self, learned: Learned, pool: Pool, rows: list[Rows], scores: Sequence[tuple[Pairs, Floats]]
    ) -> tuple[ScoredPairs, float]:
        pairs = Pairs.joined([pairs for pairs, _ in scores])
        if len(pairs) == 0:
            return ScoredPairs.joined([]), 0.0
        log_ratios = np.concatenate([ratios for _, ratios in scores])
        lefts, rights = (len(own.free) for own in rows)
        elsewhere = _mean_ratio_elsewhere(learned.aligner, pool.spaces, pairs, self.spec.seed)
        chances, partners = weigh_rivals(pairs, log_ratios, (lefts, rights), elsewhere)
        return ScoredPairs(pairs, chances), partners


class _Serial[T](Step[T]):
    """A step whose linear algebra stays on its own thread."""

    def run(self, finished: Finished, part: int) -> T:
        with serial_blas():
            return super().run(finished, part)


def _blocks(sides: list[Rows]) -> list[tuple[int, Ints]]:
    return [
        (side, rows.free[start : start + PLACED_AT_ONCE])
        for side, rows in enumerate(sides)
        for start in range(0, len(rows.free), PLACED_AT_ONCE)
    ]


def _searches(pool: Pool) -> int:
    return int(pool.blocker.passes()) + len(_word_searches(pool.spaces))


def _search(pool: Pool, part: int) -> Pairs:
    spaces, blocker = pool.spaces, pool.blocker
    if part < blocker.passes():
        return blocker.candidates(spaces, part).distinct()
    assert spaces.words is not None
    asking, offered = _word_searches(spaces)[part - blocker.passes()]
    count = max(_BY_WORDS, spaces.wanted or 0)
    rows, columns = most_overlapping(spaces.words, asking, offered, count)
    return Pairs.of(asking[rows], offered[columns]).distinct()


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
