"""Finds candidates in time linear in the records, however skewed their values are."""

from functools import reduce
from itertools import combinations, combinations_with_replacement, pairwise

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Pairs, Records
from onefold.plugin.stages import Blocker, StageOptions
from onefold.toolkit.arrays import Floats, Ints, mix
from onefold.toolkit.dictionary import hashed_dictionary
from onefold_auto.blocks import crowd, pairs_sharing
from onefold_auto.events.gaps import Gaps
from onefold_auto.large import record_weights
from onefold_auto.layout import Part, lay_out, names_of
from onefold_auto.people.name_forms import sound_keys, word_keys
from onefold_auto.siblings import item_keys
from onefold_auto.survey.surveyor import Surveying
from onefold_auto.things.retrieval import InvertedIndex, chains
from onefold_auto.things.words import bags_of
from onefold_auto.types.texts import LongText

_MOST_KEYS = 12
_FEWEST_PASSES, _MOST_PASSES = 3, 48
_QUERIES_PER_PASS = 10_000
# Work that any table may spend, so that small ones are searched more widely.
_FREE_POSTINGS, _FREE_NEIGHBOURS = 100_000_000, 2_000_000
_NEIGHBOURS, _FEWEST_NEIGHBOURS = 10, 4


class KeysAndText(Surveying, Blocker):
    """Records that share a telling key or pair of keys and, for things, nearest neighbours by text.

    A key is a field's value, or a coarser form of it. It is telling if few records share it.
    """

    class Options(StageOptions):
        neighbours: int = Option(
            _NEIGHBOURS, ge=1, le=200, description="Nearest records by text, for each."
        )
        window: int = Option(6, ge=1, le=200, description="Records paired with each, per key.")

    def fit(self, records: Records) -> None:
        parts = lay_out(records)
        roles, record_weight = {part.role for part in parts}, record_weights(parts)
        gaps = Gaps.of(records)
        wordy = [part for part in parts if part.wordy]
        self.index, self.queries, self.chains = None, [], Pairs.of([], [])
        if "title" in roles:
            weights = np.array([_text_weight(part) for part in wordy], np.float32)
            bags = bags_of([part.field for part in wordy])
            self.index = InvertedIndex(bags, weights)
            if records.split is None:
                self.chains = chains(bags, [part.role for part in wordy].index("title"))
            sides = [0, len(records)] if records.split is None else [0, records.split, len(records)]
            cuts = sorted({*sides, *range(0, len(records), _QUERIES_PER_PASS)})
            self.queries = list(pairwise(cuts))
            parts = [part for part in parts if part.role in ("title", "own", "home")]
        self.keys, self.plans = _plans(parts, len(records), record_weight)
        alone = (*item_keys(parts), *word_keys(parts), *sound_keys(parts))
        for both in (*((key,) for key in alone), *(gaps.keys() if gaps else ())):
            self.plans.append((len(self.keys), len(self.keys) + len(both) - 1))
            self.keys += both
        if not roles & {"given", "title"}:
            thirds = range(len(self.keys), len(self.keys) + 3)
            self.plans += combinations_with_replacement(thirds, 2)
            self.keys += _thirds(parts)

    def passes(self) -> int:
        return len(self.queries) + len(self.plans)

    def candidates(self, records: Records, index: int) -> Pairs:
        if self.index is not None and index < len(self.queries):
            queries, among = range(*self.queries[index]), range(len(records))
            if records.split is not None:
                among = (
                    among[records.split :]
                    if queries.start < records.split
                    else among[: records.split]
                )
            budget = min(max(_FREE_POSTINGS // len(records), 400), 5000)
            count = self.options.neighbours
            if records.split is None and count == _NEIGHBOURS:
                count = min(max(_FREE_NEIGHBOURS // len(records), _FEWEST_NEIGHBOURS), count)
            nearest = self.index.nearest(queries, among, count, budget)
            return Pairs.joined([nearest, self.chains]) if index == 0 else nearest
        one, other = (self.keys[key] for key in self.plans[index - len(self.queries)])
        return pairs_sharing(one, other, records, self.options.window)


def _text_weight(part: Part) -> float:
    if part.role in ("title", "own"):
        return 1
    return 0.4 if isinstance(part.field.type, LongText) else 0.7


def _thirds(parts: list[Part]) -> list[Ints]:
    """Keys of every third field. Copies that differ in two fields share one, however common each
    single value is."""
    fields = sorted((part.field for part in parts), key=lambda f: (len(f.values), f.name))
    none = np.zeros(len(fields[0].codes), np.uint64)
    hashes = (reduce(mix, (f.codes for f in fields[i::3]), none) for i in range(3))
    return [(third >> np.uint64(33)).astype(np.int32) for third in hashes]


def _plans(
    parts: list[Part], size: int, weights: Floats | None
) -> tuple[list[Ints], list[tuple[int, int]]]:
    """The keys, and the pairs of them to search by. A key paired with itself stands alone."""
    parts = sorted(parts, key=lambda part: part.field.name)
    shared = [_sharers(part.field.codes, weights) for part in parts]
    cost = [shared[i] / _filled(part.field.codes) ** 2 for i, part in enumerate(parts)]
    # A detail may be about the row, so it is a key only if the fields with a role leave room.
    best = sorted(range(len(parts)), key=lambda i: (parts[i].role == "detail", cost[i]))
    best = sorted(best[:_MOST_KEYS], key=cost.__getitem__)
    keys: list[tuple[Part, Ints]] = [(parts[i], parts[i].field.codes) for i in best]
    fine = len(keys)
    for part in parts:
        for coarse in part.field.type.keys(part.field.values):
            keys.append(
                (part, np.append(hashed_dictionary(coarse)[1], np.int32(-1))[part.field.codes])
            )
    sharers = [shared[i] for i in best] + [_sharers(codes, weights) for _, codes in keys[fine:]]
    alone = [i for i in range(fine) if sharers[i] <= crowd(size)]
    joint = [
        (sharers[i] * sharers[j] / size, (i, j))
        for i, j in combinations(range(len(keys)), 2)
        # A key that few share finds all that it could find with another.
        if min(sharers[i], sharers[j]) > 3 and i < fine
        if keys[i][0] is not keys[j][0] and not keys[i][0].role == keys[j][0].role == "area"
    ]
    telling = sum(chance <= crowd(size) / 16 for chance, _ in joint)
    plans = [*((i, i) for i in alone), *(plan for _, plan in sorted(joint))] or [(0, 0)]
    plans = plans[: np.clip(len(alone) + telling, _FEWEST_PASSES, _MOST_PASSES)]
    columns = [codes for _, codes in keys]
    if names := names_of(parts):
        given, family = (part.field.codes for part in names)
        plans.append((len(columns), len(columns) + 1))
        columns += [np.minimum(given, family), np.maximum(given, family)]
    return columns, plans


def _filled(codes: Ints) -> float:
    return max(np.count_nonzero(codes >= 0) / len(codes), 1e-9)


def _sharers(codes: Ints, weights: Floats | None) -> float:
    """How many records hold a typical record's value. One crowded value does not sway it."""
    counts = np.ceil(np.bincount(codes + 1, weights)[1:]).astype(int)
    counts = np.delete(counts, counts.argmax()) if len(counts) > 20 else counts
    records_by_count = np.bincount(counts, minlength=2)
    running = np.cumsum(records_by_count * np.arange(len(records_by_count)))
    return max(float(np.searchsorted(running, running[-1] / 2)), 1)
