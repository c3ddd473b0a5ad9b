"""Each record's nearest neighbours by TF-IDF, at a bounded cost per record."""

import numpy as np

from onefold.plugin.data import Pairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints, expand, mix, offsets_of, run_starts
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.grouping import grouping
from onefold.toolkit.idf import smooth_idf
from onefold.toolkit.kernel import kernel, prefetch
from onefold_auto.things.words import Bags

# Records that are scored in full, for each neighbour that is wanted, and at least.
_SHORTLIST, _SHORTEST = 5, 50
# A word is chained if it has from this many holders to that many, and a record by so many words.
_CHAINED, _CHAINS_EACH = (8, 300), 3


class InvertedIndex(Stored):
    """Terms are numbered rarest first, and each record's are sorted, as is each posting list."""

    def __init__(self, bags: Bags, field_weights: Floats) -> None:
        size = len(bags.offsets) - 1
        record, term, strength = _terms(bags, field_weights)
        holders = np.bincount(term)
        rank = np.empty(len(holders), np.int64)
        rank[grouping(holders)] = np.arange(len(holders))
        weight = (strength * smooth_idf(holders[term], size)).astype(np.float32)
        weight /= np.sqrt(np.bincount(record, weight**2))[record].astype(np.float32)
        shared = holders[term] > 1
        record, term, weight = record[shared], rank[term[shared]], weight[shared]
        by_term = grouping(term)
        by_record = by_term[grouping(record[by_term])]
        self.offsets = offsets_of(np.bincount(record, minlength=size))
        self.terms, self.weights = term[by_record].astype(np.int32), weight[by_record]
        self.starts = offsets_of(np.bincount(term, minlength=len(holders)))
        self.holders, self.held = record[by_term].astype(np.int32), weight[by_term]

    def nearest(self, queries: range, among: range, count: int, budget: int) -> Pairs:
        """Up to `count` neighbours for each query, reading about `budget` postings for each."""
        found = np.full((len(queries), count), -1, np.int32)
        scores, wanted = (np.zeros(len(a), np.float32) for a in (self.offsets, self.starts))
        arrays = (self.offsets, self.terms, self.weights, self.starts, self.holders, self.held)
        _nearest(*arrays, queries.start, among.start, among.stop, budget, scores, wanted, found)
        query, place = np.nonzero(found >= 0)
        return Pairs.of(query + queries.start, found[query, place])


def chains(bags: Bags, title: int) -> Pairs:
    """Pairs each record with the next holder of a few of its title's words: codes first, then early
    words. Nearest neighbours alone leave a large entity in cliques that never meet."""
    record, holders = expand(np.diff(bags.offsets))[0], np.bincount(bags.words)[bags.words]
    at = np.flatnonzero(
        (bags.fields == title) & (holders >= _CHAINED[0]) & (holders <= _CHAINED[1])
    )
    plain = ~bags.vocabulary.str.contains(r"\d\D|\D\d").to_numpy()
    at = at[grouping(2 * record[at] + plain[bags.words[at]])]
    starts = run_starts(record[at])
    at = at[np.arange(len(at)) - np.flatnonzero(starts)[np.cumsum(starts) - 1] < _CHAINS_EACH]
    at = at[grouping(bags.words[at])]
    same = bags.words[at[1:]] == bags.words[at[:-1]]
    return Pairs.of(record[at[:-1][same]], record[at[1:][same]])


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
    records = np.concatenate([record[at] for at, _, _ in kinds])
    terms = np.concatenate([codes + i * len(vocabulary) for i, (_, codes, _) in enumerate(kinds)])
    strengths = np.concatenate([strength[at] * share for at, _, share in kinds])
    # Each kind is in the records' order already, so a record's repeats of a term come together.
    order = grouping(terms)
    records, terms = records[order], terms[order]
    first = np.flatnonzero(run_starts(terms) | run_starts(records))
    strongest = np.maximum.reduceat(strengths[order], first) if len(first) else strengths
    return records[first], terms[first], strongest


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
    wanted: Floats,
    found: Ints,
) -> None:
    """Adds up the postings of a query's rarest terms until the budget is spent. The best of the
    records so found then get their scores for the commoner terms too, from their own lists."""
    touched = np.empty(2 * budget + 1, np.int32)
    shortlist = np.empty(max(_SHORTLIST * found.shape[1], _SHORTEST), np.int32)
    for row in range(len(found)):
        query, spent, count = first + row, 0, 0
        unread, last = offsets[query], offsets[query + 1]
        while unread < last:
            start, end = starts[terms[unread]], starts[terms[unread] + 1]
            if spent > budget or end - start > budget:
                break
            for posting in range(start, end):
                other = holders[posting]
                if low <= other < high and other != query:
                    touched[count] = other
                    count += scores[other] == 0
                    scores[other] += weights[unread] * held[posting]
            spent, unread = spent + end - start, unread + 1
        listed = shortlist[: _best(touched[:count], scores, shortlist)]
        if unread < last:
            for other in listed:
                prefetch(terms, offsets[other + 1] - 1)
                prefetch(weights, offsets[other + 1] - 1)
            for i in range(unread, last):
                wanted[terms[i]] = weights[i]
            for other in listed:
                i = offsets[other + 1] - 1
                while i >= offsets[other] and terms[i] >= terms[unread]:
                    scores[other] += wanted[terms[i]] * weights[i]
                    i -= 1
            for i in range(unread, last):
                wanted[terms[i]] = 0
        _best(listed, scores, found[row])
        for other in touched[:count]:
            scores[other] = 0


@kernel
def _best(records: Ints, scores: Floats, out: Ints) -> int:
    """Lists the records of the highest scores by insertion, and returns how many there are."""
    count = 0
    for record in records:
        if count < len(out) or scores[record] > scores[out[-1]]:
            count += count < len(out)
            place = count - 1
            while place > 0 and scores[record] > scores[out[place - 1]]:
                out[place] = out[place - 1]
                place -= 1
            out[place] = record
    return count
