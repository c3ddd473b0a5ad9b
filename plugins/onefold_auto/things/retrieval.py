"""Each record's nearest neighbours by TF-IDF, at a bounded cost per record."""

import numpy as np

from onefold.plugin.data import Pairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints, expand, mix, offsets_of, run_starts
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.kernel import kernel
from onefold_auto.things.words import Bags


class Index(Stored):
    """Terms are numbered rarest first, and each record's are sorted, as is each posting list."""

    def __init__(self, bags: Bags, field_weights: Floats) -> None:
        size = len(bags.offsets) - 1
        record, term, strength = _terms(bags, field_weights)
        holders = np.bincount(term)
        rank = np.empty(len(holders), np.int64)
        rank[np.argsort(holders, kind="stable")] = np.arange(len(holders))
        weight = (strength * np.log1p(size / holders[term])).astype(np.float32)
        weight /= np.sqrt(np.bincount(record, weight**2))[record].astype(np.float32)
        shared = holders[term] > 1
        record, term, weight = record[shared], rank[term[shared]], weight[shared]
        by_record, by_term = np.argsort(record << 32 | term), np.argsort(term << 32 | record)
        self.offsets = offsets_of(np.bincount(record, minlength=size))
        self.terms, self.weights = term[by_record].astype(np.int32), weight[by_record]
        self.starts = offsets_of(np.bincount(term, minlength=len(holders)))
        self.holders, self.held = record[by_term].astype(np.int32), weight[by_term]

    def nearest(self, queries: range, among: range, count: int, budget: int) -> Pairs:
        """Up to `count` neighbours for each query, reading about `budget` postings for each."""
        found = np.full((len(queries), count), -1, np.int32)
        scores = np.zeros(len(self.offsets), np.float32)
        touched, best = np.empty(2 * budget + 1, np.int32), np.empty(count, np.float32)
        arrays = (self.offsets, self.terms, self.weights, self.starts, self.holders, self.held)
        _nearest(
            *arrays, queries.start, among.start, among.stop, budget, scores, touched, best, found
        )
        query, place = np.nonzero(found >= 0)
        return Pairs.of(query + queries.start, found[query, place])


def _terms(bags: Bags, field_weights: Floats) -> tuple[Ints, Ints, Floats]:
    """Words; their starts and ends, which outlive a typo; and adjacent words, which are rare
    even in a catalogue where every single word is common. Each counts once per record."""
    record = expand(np.diff(bags.offsets))[0]
    strength, vocabulary = field_weights[bags.fields], bags.vocabulary
    adjacent = np.flatnonzero((record[1:] == record[:-1]) & (strength[1:] == 1))
    hashes = mix(
        mix(np.zeros(len(adjacent), np.uint64), bags.words[adjacent]), bags.words[adjacent + 1]
    )
    buckets = np.uint64(8 * len(adjacent) + 1000)
    long = np.flatnonzero(vocabulary.str.len_chars().to_numpy()[bags.words] >= 4)
    kinds = [
        (np.arange(len(record)), bags.words, 1.0),
        (long, hashed_dictionary(vocabulary.str.head(4))[1][bags.words[long]], 0.6),
        (long, hashed_dictionary(vocabulary.str.tail(4))[1][bags.words[long]], 0.6),
        (adjacent, (hashes % buckets).astype(np.int64), 0.5),
    ]
    keys = np.concatenate(
        [
            record[at] << 32 | codes + kind * len(vocabulary)
            for kind, (at, codes, _) in enumerate(kinds)
        ]
    )
    strengths = np.concatenate([strength[at] * share for at, _, share in kinds])
    order = np.argsort(keys)
    first = run_starts(keys[order])
    keys = keys[order[first]]
    strongest = (
        np.maximum.reduceat(strengths[order], np.flatnonzero(first)) if len(keys) else strengths
    )
    return keys >> 32, keys & 0xFFFFFFFF, strongest


@kernel
def _nearest(
    offsets: Ints,
    terms: Ints,
    weights: Floats,
    starts: Ints,
    holders: Ints,
    held: Floats,
    first: int,
    low: int,
    high: int,
    budget: int,
    scores: Floats,
    touched: Ints,
    best: Floats,
    found: Ints,
) -> None:
    """Adds up the postings of a query's rarest terms until the budget is spent, and keeps the top
    scores by insertion. A term with more postings than the budget is never read."""
    for row in range(len(found)):
        query, spent, count = first + row, 0, 0
        for i in range(offsets[query], offsets[query + 1]):
            start, end = starts[terms[i]], starts[terms[i] + 1]
            if spent > budget or end - start > budget:
                break
            spent += end - start
            for posting in range(start, end):
                other = holders[posting]
                if low <= other < high and other != query:
                    touched[count] = other
                    count += scores[other] == 0
                    scores[other] += weights[i] * held[posting]
        for place in range(len(best)):
            best[place] = 0
        for i in range(count):
            other, place = touched[i], len(best) - 1
            score, scores[other] = scores[other], 0
            if score > best[place]:
                while place > 0 and score > best[place - 1]:
                    best[place], found[row, place] = best[place - 1], found[row, place - 1]
                    place -= 1
                best[place], found[row, place] = score, other
