"""Weighs a pair's shared and missing terms by what the shipped prior makes of each.

The prior gives a term two chances: that a true duplicate keeps it, and that two records which share
it are one entity. A model code is high in both, a brand only in the first, and a colour in neither.
"""

from typing import Self

import numpy as np

from onefold.plugin.data import Feature, Pairs, Records
from onefold.plugin.fields import Field
from onefold.plugin.frozen import Statistics
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Hashes, Ints, expand, mix, offsets_of
from onefold.toolkit.kernel import kernel
from onefold.toolkit.terms import Terms
from onefold_auto.things.prior import Prior, TermModel
from onefold_auto.things.retrieval import InvertedIndex
from onefold_auto.things.rivals import Rivals
from onefold_auto.things.term_stats import adapted_stats, cosines, rarities, term_stats
from onefold_auto.things.tokens import ELSEWHERE, WORD, Tokens
from onefold_auto.things.words import Bags

# The measure of these columns.
LEARNED = "learned"
_NEIGHBOURS, _POSTINGS, _SAMPLED_RECORDS = 5, 600, 30_000
_SHAPES, _FEW_HOLDERS = 9, 3
# What is measured of each record's title, and whether more of it speaks for a match.
_SIDED = {
    "kept weight held": 1,
    "words held": 1,
    "surprise of missing": -1,
    "surest missing": -1,
    "telling missing": -1,
    "number missing": -1,
    "best term missed by": -1,
    "unique words": -1,
    "unique codes": -1,
    "other fields held": 1,
    "words": 0,
    "words missing": -1,
    "letters": 1,
}
_SHARED = {"best shared": 1, "second shared": 1, "all shared": 1, "kept and telling": 1}
_SHARED |= {"widest telling": 1, "sizes clash": -1}
_LINKING = {"trigrams": 1, "trigrams held": 1, "cosine": 1}
_LINKING |= {
    f"{way} lead in {view}": 1 for view in ("trigrams", "cosine") for way in ("less", "more")
}
_SIDED_COUNT = len(_SIDED)


def directions(linking: bool) -> dict[str, int]:
    """The columns' names, each with the way in which the probability must go as it rises."""
    sided = {f"{name} ({way})": sign for way in ("less", "more") for name, sign in _SIDED.items()}
    return sided | _SHARED | (_LINKING if linking else {})


class WordModel(Stored):
    """`stats` are kept only until `apply`."""

    def __init__(
        self, records: Records, bags: Bags, slot: int, title: Field, weights: Floats | None
    ) -> None:
        self.tokens, self.linking = Tokens.of(bags, slot), records.split is not None
        by_term = None if weights is None else np.repeat(weights, np.diff(self.tokens.offsets))
        holders = np.bincount(self.tokens.terms, by_term, len(self.tokens.kind)).astype(float)
        self.rarity = rarities(holders, len(records) if weights is None else float(weights.sum()))
        self.holders, self.unique = holders, holders <= 1
        self.near = _neighbours(records, bags, slot, self.tokens, holders)
        self.stats = term_stats(self.tokens, holders, self.near, records.split)
        if self.linking:
            self.trigrams, self.titles = Terms.trigrams(title.values), title.codes

    @classmethod
    def of_some(cls, bags: Bags, slot: int, statistics: Statistics, usual: Floats) -> Self:
        """For a few records of an index. A term that has come to be shared since the fit gets the
        `usual` chances of its shape."""
        model = cls.__new__(cls)
        model.tokens = tokens = Tokens.of(bags, slot, lambda t: statistics.term_holders(t) > 1)
        model.holders, model.linking = statistics.term_holders(tokens.hashes), False
        model.rarity, model.unique = rarities(model.holders, statistics.size), model.holders <= 1
        learned = statistics.term_weights(tokens.hashes)
        known = ~np.isnan(learned[:, 0])
        chances = np.where(known[:, None], learned[:, :2], usual[_shapes(tokens)])
        tokens.kind[known] = learned[known, 2]
        model._tabulate(*chances.T * ~model.unique)
        return model

    def learned(self) -> tuple[Hashes, Floats]:
        """The shared terms, and a row for each: its two chances and its kind."""
        rows = np.column_stack([self.table[:, 1:3], self.tokens.kind]).astype(np.float32)
        return self.tokens.hashes[~self.unique], rows[~self.unique]

    def usual_chances(self) -> Floats:
        """By shape, the mean chances of the terms that only a few records share."""
        rare = ~self.unique & (self.holders <= _FEW_HOLDERS)
        shapes = _shapes(self.tokens)[rare]
        sums = [np.bincount(shapes, chance, _SHAPES) for chance in self.table[rare, 1:3].T]
        means: Floats = (np.array(sums) + 0.5) / (np.bincount(shapes, minlength=_SHAPES) + 1)
        return means.T

    def chances(self, model: TermModel, stats: Floats) -> Floats:
        """Two rows: each term's chance to be kept, and to be telling. A unique term has neither."""
        shared, chances = np.flatnonzero(~self.unique), np.zeros((2, len(stats)), np.float32)
        chances[:, shared] = model.kept.predict(stats[shared]), model.telling.predict(stats[shared])
        return chances

    def adapted(self, first: TermModel) -> Floats:
        more = adapted_stats(self.tokens, self.holders, *self.chances(first, self.stats))
        return np.hstack([self.stats, more])

    def apply(self, prior: Prior) -> None:
        self._tabulate(*self.chances(prior.adapted, self.adapted(prior.first)))

    def _tabulate(self, kept: Floats, telling: Floats) -> None:
        numeric, words = self.tokens.digits > 0, self.tokens.kind == WORD
        surprise, proof = (-np.log1p(-0.99 * chance) for chance in (kept, telling))
        reach = telling**2 * np.log(self.holders.clip(1))
        columns = (self.rarity, kept, telling, surprise, proof, numeric, words, self.unique, reach)
        self.table = np.stack(
            [*columns, self.tokens.unit, self.tokens.length], axis=1, dtype=np.float32
        )
        if self.linking:
            self.weights = self.rarity * np.sqrt(kept.clip(0.1))
            size = len(self.titles)
            self.rivals = [Rivals.of(self.near, view, size) for view in self._views(self.near)[::2]]

    def columns(self, origin: str) -> list[Feature]:
        return [Feature(f"{origin}: {name}", origin, LEARNED) for name in directions(self.linking)]

    def compare(self, pairs: Pairs, out: Floats) -> None:
        """Fill in `columns`."""
        tokens, shared = self.tokens, 2 * _SIDED_COUNT + len(_SHARED)
        left, right = (np.require(end, np.int32, ["C", "W"]) for end in (pairs.left, pairs.right))
        values = np.empty((len(pairs), shared), np.float32)
        _weigh(tokens.offsets, tokens.terms, tokens.position, self.table, left, right, values)
        out[:shared] = values.T
        if self.linking:
            out[shared : shared + 3] = views = self._views(pairs)
            leads = (
                r.leads(pairs, np.nan_to_num(v))
                for r, v in zip(self.rivals, views[::2], strict=True)
            )
            out[shared + 3 :] = np.concatenate([np.sort(both, axis=0) for both in leads])

    def _views(self, pairs: Pairs) -> Floats:
        both, one, other = self.trigrams.overlaps(self.titles[pairs.left], self.titles[pairs.right])
        with np.errstate(invalid="ignore"):
            by_trigrams = both / np.sqrt(one * other), both / np.minimum(one, other)
        return np.array([*by_trigrams, cosines(self.tokens, self.weights, pairs)])


def _shapes(tokens: Tokens) -> Ints:
    """Each term's kind, and whether it has no digit, some, or nothing else."""
    shapes: Ints = 3 * tokens.kind + (tokens.digits > 0) + (tokens.digits == 1)
    return shapes


def _neighbours(records: Records, bags: Bags, slot: int, tokens: Tokens, holders: Floats) -> Pairs:
    """Each record's nearest few. A large table gives a sample in which duplicates stay together."""
    chosen: Ints = np.arange(len(records))
    split = records.split
    if split is None and len(records) > _SAMPLED_RECORDS:
        chosen = _sample(tokens, holders)
        run, place = expand(sizes := np.diff(bags.offsets)[chosen])
        at = bags.offsets[chosen][run] + place
        bags = Bags(offsets_of(sizes), bags.words[at], bags.fields[at], bags.vocabulary)
    slots = np.arange(bags.fields.max(initial=slot) + 1)
    index, everyone = InvertedIndex(bags, np.where(slots == slot, 1, 0.5)), range(len(chosen))
    sides = [(everyone, everyone)]
    if split is not None:
        sides = [(everyone[:split], everyone[split:]), (everyone[split:], everyone[:split])]
    found = Pairs.joined([index.nearest(*side, _NEIGHBOURS, _POSTINGS) for side in sides])
    return Pairs.of(chosen[found.left], chosen[found.right]).distinct()


def _sample(tokens: Tokens, holders: Floats) -> Ints:
    """The records whose rarest shared term has the lowest hashes."""
    cost = np.where(holders > 1, holders, np.inf).astype(np.float32).clip(max=1e6).astype(np.int64)
    keys = np.append(cost[tokens.terms] << 32 | tokens.terms, 0)
    rarest = np.minimum.reduceat(keys, tokens.offsets[:-1]).astype(np.int32)
    lots = mix(np.zeros(len(rarest), np.uint64), rarest)
    return np.sort(np.argsort(lots, kind="stable")[:_SAMPLED_RECORDS])


@kernel
def _weigh(
    offsets: Ints, terms: Ints, position: Ints, table: Floats, left: Ints, right: Ints, out: Floats
) -> None:
    """Walks each pair's two sorted lists once for each side, for the measures of `directions`."""
    sides = np.empty((2, _SIDED_COUNT), np.float32)
    for pair in range(len(left)):
        best = second = proof = both = reach = 0.0
        clashing, agreeing = -1, 0
        for side in range(2):
            own, other = (left[pair], right[pair]) if side == 0 else (right[pair], left[pair])
            b, b_end = offsets[other], offsets[other + 1]
            kept_all = kept_held = rare_all = rare_held = rest_all = rest_held = 0.0
            surprise = surest = telling = number = own_best = held_best = 0.0
            unique_words = unique_codes = words = missing = letters = 0.0
            units = 0
            for a in range(offsets[own], offsets[own + 1]):
                term = terms[a]
                while b < b_end and terms[b] < term:
                    b += 1
                held = b < b_end and terms[b] == term
                rarity, kept, tells = table[term, 0], table[term, 1], table[term, 2]
                numeric, word, unique = table[term, 5], table[term, 6], table[term, 7]
                if held and side == 0:
                    best, second = max(best, tells), max(second, min(best, tells))
                    proof, both = proof + table[term, 4], max(both, kept * tells)
                    reach = max(reach, table[term, 8])
                if position[a] == ELSEWHERE:
                    rest_all, rest_held = rest_all + rarity * kept, rest_held + rarity * kept * held
                    continue
                kept_all, rare_all = kept_all + rarity * kept, rare_all + rarity * word
                own_best, words = max(own_best, tells), words + word
                missing, letters = missing + word * (not held), letters + word * table[term, 10]
                if held:
                    kept_held, rare_held = kept_held + rarity * kept, rare_held + rarity * word
                    held_best, agreeing = max(held_best, tells), agreeing | int(table[term, 9])
                else:
                    surprise, surest = surprise + table[term, 3] * word, max(surest, kept)
                    telling, number = max(telling, kept * tells), max(number, kept * numeric)
                    units |= int(table[term, 9])
                    unique_words += unique * word * (1 - numeric)
                    unique_codes += unique * word * numeric
            row, clashing = sides[side], clashing & units
            row[0], row[1] = kept_held / (kept_all + 1e-6), rare_held / (rare_all + 1e-6)
            row[2], row[3], row[4], row[5] = surprise, surest, telling, number
            row[6], row[7], row[8] = own_best - held_best, unique_words, unique_codes
            row[9], row[10] = (rest_held + 0.5) / (rest_all + 1), words
            row[11], row[12] = missing, letters
        for measure in range(_SIDED_COUNT):
            out[pair, measure] = min(sides[0, measure], sides[1, measure])
            out[pair, _SIDED_COUNT + measure] = max(sides[0, measure], sides[1, measure])
        shared = out[pair, 2 * _SIDED_COUNT :]
        shared[0], shared[1], shared[2], shared[3] = best, second, proof, both
        shared[4], shared[5] = reach, clashing & ~agreeing != 0
