"""What a table shows about each of its terms, in measures that hold no vocabulary."""

import numpy as np

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Floats, Ints, expand, offsets_of, run_starts
from onefold.toolkit.grouping import grouping
from onefold.toolkit.idf import smooth_idf
from onefold.toolkit.kernel import kernel
from onefold_auto.things.tokens import ELSEWHERE, WORD, Tokens

# Pairs of a term's holders that are compared, and the most such pairs in all.
_HOLDER_PAIRS, _MOST_HOLDER_PAIRS = 5, 600_000
# A pair this much below a record's best neighbour counts a third as much.
_NEAR = 0.08


def rarities(holders: Floats, size: float | np.floating) -> Floats:
    """Inverse document frequency. Twenty imagined records steady a tiny table's weights."""
    return smooth_idf(holders, size + 20).astype(np.float32)


def term_stats(tokens: Tokens, holders: Floats, near: Pairs, split: int | None) -> Floats:
    """A row per term. `near` pairs some records with their nearest neighbours."""
    size, count, terms = len(tokens.offsets) - 1, len(tokens.kind), tokens.terms
    record, titled = expand(np.diff(tokens.offsets))[0], tokens.position != ELSEWHERE
    rarity = rarities(holders, size)
    words = np.bincount(record[titled & (tokens.kind[terms] == WORD)], minlength=size)
    own, length, position = terms[titled], words[record[titled]], tokens.position[titled]
    in_titles, raw = np.bincount(own, minlength=count), np.bincount(terms, minlength=count)
    usual, shortest = max(float(np.median(words)), 1), np.full(count, np.inf)
    np.minimum.at(shortest, own, length.astype(float))
    cosine = cosines(tokens, rarity, near)
    best = near.highest(cosine, size)
    leads = [np.exp((cosine - best[end]) / _NEAR) for end in (near.left, near.right)]
    shorter = words[near.right] < words[near.left]
    left = np.bincount(terms[: tokens.offsets[split or 0]], minlength=count)
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = [
            np.log(holders.clip(1)),
            rarity,
            tokens.kind,
            tokens.digits,
            tokens.length,
            in_titles / raw,
            np.bincount(own, position, count) / in_titles,
            np.bincount(own, position / length.clip(1), count) / in_titles,
            np.bincount(own, length, count) / in_titles / usual,
            np.where(in_titles, shortest / usual, np.nan),
            _kept(tokens, near, np.ones(len(near)), np.ones(len(near))),
            _kept(tokens, near, *leads),
            _kept(tokens, near, 1.0 * shorter, 1.0 * ~shorter),
            cohesion := _cohesion(tokens, record, rarity),
            cohesion / max(float(np.mean(cosine)) if len(cosine) else 1, 0.01),
            np.minimum(left, raw - left) if split else np.full(count, np.nan),
        ]
    return np.array(columns, np.float32).T


def adapted_stats(tokens: Tokens, holders: Floats, kept: Floats, telling: Floats) -> Floats:
    """More columns, from a first guess at the entities: the records with one *anchor*, which is the
    term of a title that is likely to find most of its duplicates.

    Nearest neighbours share their noise too. These records differ as true duplicates do.
    """
    size, count = len(tokens.offsets) - 1, len(tokens.kind)
    worth = (telling**2 * kept * np.log(holders.clip(1))).astype(np.float32)
    record, titled = expand(np.diff(tokens.offsets))[0], tokens.position != ELSEWHERE
    own, best = worth[tokens.terms] * titled, np.zeros(size, np.float32)
    np.maximum.at(best, record, own)
    leading = np.flatnonzero((own == best[record]) & (own > 0))
    leading = leading[run_starts(record[leading])]
    anchors = np.bincount(tokens.terms[leading], minlength=count)
    # Each anchored record meets another holder of its anchor, whatever that one's own anchor is.
    held = np.flatnonzero(anchors[tokens.terms])
    held = held[grouping(tokens.terms[held])]
    same = tokens.terms[held[1:]] == tokens.terms[held[:-1]]
    one, other = held[:-1][same][:_MOST_HOLDER_PAIRS], held[1:][same][:_MOST_HOLDER_PAIRS]
    votes = (telling[tokens.terms[one]] * (own[at] == best[record[at]]) for at in (one, other))
    tallies = tally(tokens, Pairs(record[one], record[other]), *votes)
    with np.errstate(invalid="ignore", divide="ignore"):
        raw = np.bincount(tokens.terms, minlength=count)
        columns = [
            kept,
            telling,
            tallies[:, 1] / tallies[:, 0],
            np.log1p(tallies[:, 0]),
            anchors / raw,
            np.bincount(tokens.terms, own / best[record].clip(1e-9), count) / raw,
        ]
    return np.array(columns, np.float32).T


def cosines(tokens: Tokens, weights: Floats, pairs: Pairs) -> Floats:
    out, none = np.zeros(len(pairs), np.float32), np.empty((0, 2))
    _walk(tokens, weights, pairs, np.empty((2, 0)), none, out)
    return out


def _kept(tokens: Tokens, pairs: Pairs, left: Floats, right: Floats) -> Floats:
    """For each term, the weighted share of its holders' partners that hold it too."""
    tallies = tally(tokens, pairs, left, right)
    share: Floats = tallies[:, 1] / tallies[:, 0]
    return share


def tally(tokens: Tokens, pairs: Pairs, left: Floats, right: Floats) -> Floats:
    """For each term, the votes of its holders in these pairs, and of those whose partner has it."""
    tallies, weights = np.zeros((len(tokens.kind), 2)), np.zeros(len(tokens.kind), np.float32)
    votes, out = np.array([left, right], float), np.zeros(len(pairs), np.float32)
    _walk(tokens, weights, pairs, votes, tallies, out)
    return tallies


def _cohesion(tokens: Tokens, record: Ints, rarity: Floats) -> Floats:
    """How alike the records are that hold each term."""
    counts = np.bincount(tokens.terms, minlength=len(tokens.kind))
    wanted = np.minimum(counts - 1, _HOLDER_PAIRS).clip(0)
    if wanted.sum() > _MOST_HOLDER_PAIRS:
        wanted = np.minimum(wanted, 2)
    term, place = expand(wanted)
    holders = record[grouping(tokens.terms)]
    at = offsets_of(counts)[term] + place * ((counts[term] - 1) // wanted[term])
    alike = cosines(tokens, rarity, Pairs.of(holders[at], holders[at + 1]))
    cohesion: Floats = np.bincount(term, alike, len(counts)) / wanted
    return cohesion


def _walk(
    tokens: Tokens, weights: Floats, pairs: Pairs, votes: Floats, tallies: Floats, out: Floats
) -> None:
    left, right = (np.require(end, np.int32, ["C", "W"]) for end in (pairs.left, pairs.right))
    _merge(tokens.offsets, tokens.terms, weights, left, right, votes, tallies, out)


@kernel
def _merge(
    offsets: Ints,
    terms: Ints,
    weights: Floats,
    left: Ints,
    right: Ints,
    votes: Floats,
    tallies: Floats,
    out: Floats,
) -> None:
    """Walks each pair's two sorted lists for their cosine. If there are `tallies`, each side adds
    its vote to those of its terms, and again to those that the other side has."""
    for pair in range(len(left)):
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        shared = one = other = 0.0
        while a < a_end or b < b_end:
            in_a = b == b_end or (a < a_end and terms[a] <= terms[b])
            in_b = a == a_end or (b < b_end and terms[b] <= terms[a])
            term = terms[a] if in_a else terms[b]
            square = weights[term] * weights[term]
            one, other, shared = (
                one + square * in_a,
                other + square * in_b,
                shared + square * in_a * in_b,
            )
            if len(tallies):
                vote = votes[0, pair] * in_a + votes[1, pair] * in_b
                tallies[term, 0] += vote
                tallies[term, 1] += vote * in_a * in_b
            a, b = a + in_a, b + in_b
        out[pair] = shared / np.sqrt(one * other) if shared else 0
