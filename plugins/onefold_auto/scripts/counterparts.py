"""Finds the Latin value that spells each romanised one, learning from the surest pairs."""

import math

import numpy as np
import polars as pl

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Floats, Ints, expand, offsets_of
from onefold.toolkit.grouping import grouping
from onefold_auto.assignment import one_to_one, prior_odds
from onefold_auto.scripts.edit_model import (
    LONGEST,
    SOUNDS,
    VOWELS,
    EditModel,
    Spellings,
    sound_of_symbol,
)
from onefold_auto.things.retrieval import InvertedIndex
from onefold_auto.things.words import Bags

_NEIGHBOURS, _POSTINGS = 20, 3000
_ROUNDS, _TRAINING_PAIRS = 8, 150_000
# A pair is a training example above the first probability, and is spelled alike above the second.
_SURE, _LIKELY = 0.9, 0.6
# Fewer values, or a smaller share of them with a sure partner, show no correspondences.
_FEWEST_VALUES, _LEAST_SHARE = 20, 0.05
_MOST_EVIDENCE = 200


def counterparts(romanised: pl.Series, latin: pl.Series) -> pl.Series:
    """For each romanised value, a Latin one or null. The cost is linear in the values."""
    found = _same_letters(romanised, latin)
    sources, places = romanised.unique().sort(), romanised.rank("dense") - 1
    targets = latin.filter(latin.str.len_chars() <= LONGEST).sort()
    if min(len(sources), len(targets)) < _FEWEST_VALUES:
        return found
    return found.fill_null(_learned(sources, targets).gather(places))


def _same_letters(romanised: pl.Series, latin: pl.Series) -> pl.Series:
    """Scripts part words differently, so spaces do not count."""
    ours, theirs = (side.str.replace_all(" ", "", literal=True) for side in (romanised, latin))
    known = pl.DataFrame({"letters": theirs, "value": latin})
    known = known.filter(pl.col("letters").is_in(ours.implode())).group_by("letters").min()
    return ours.replace_strict(known["letters"], known["value"], default=None).cast(pl.String)


def _learned(sources: pl.Series, targets: pl.Series) -> pl.Series:
    chosen = pl.repeat(None, len(sources), dtype=pl.String, eager=True)
    pairs = _candidates(sources, targets)
    if not len(pairs):
        return chosen
    # A family name may come first in one script and last in the other.
    orders = pl.concat(
        [
            sources,
            sources.str.replace(r"^(\S+) (.+)$", "$2 $1"),
            sources.str.replace(r"^(.+) (\S+)$", "$2 $1"),
        ]
    )
    spaces = sources.str.count_matches(" ").to_numpy()
    latin, sizes = Spellings.of(targets), (len(sources), len(targets))
    model, surprise = EditModel(Spellings.of(orders), latin), latin.surprise()

    def weighed(some: Pairs, matched: float) -> tuple[Ints, Floats]:
        """Each pair's best order of words, and its probability."""
        costs = np.full((3, len(some)), np.inf)
        for order in range(3):
            tried = np.flatnonzero(spaces[some.left] >= order)
            costs[order, tried] = model.costs(
                some.left[tried] + order * len(sources), some.right[tried]
            )
        evidence = surprise[some.right] - costs.min(axis=0)
        odds = np.exp(evidence.clip(max=_MOST_EVIDENCE)) * prior_odds(matched, *sizes)
        return some.left + costs.argmin(axis=0) * len(sources), one_to_one(some, odds)

    queries = pairs.left if len(sources) <= len(targets) else pairs.right
    step, matched = len(pairs) // _TRAINING_PAIRS + 1, min(sizes) / 4
    halves = [pairs[queries % (2 * step) == half] for half in (0, step)]
    fewest, taught = math.ceil(_LEAST_SHARE * min(sizes) / (2 * step)), []
    for round_ in range(_ROUNDS):
        # Cross-fitting: each half is scored by a model fitted on the other half.
        half = halves[round_ % 2]
        ordered, probability = weighed(half, matched)
        sure = np.flatnonzero(probability >= _SURE)
        matched = max(len(sure), fewest) * 2 * step
        if len(sure) < fewest and round_ >= _ROUNDS - 2:
            return chosen
        # At first even real pairs may look unlikely, as where a script writes no vowels.
        sure = (
            sure if len(sure) >= fewest else np.argsort(-probability, kind="stable")[: 2 * fewest]
        )
        taught.append(np.array([ordered[sure], half.right[sure]]))
        model.fit(*taught[-1])
    model.fit(*np.hstack(taught[-2:]))
    likely = pairs[weighed(pairs, matched)[1] >= _LIKELY]
    ours, theirs = sources.gather(likely.left), targets.gather(likely.right)
    digits = ours.str.replace_all(r"\D", "") == theirs.str.replace_all(r"\D", "")
    fitting = (digits & (ours.str.len_chars() <= LONGEST)).to_numpy()
    return chosen.scatter(likely.left[fitting], theirs.filter(fitting))


def _candidates(sources: pl.Series, targets: pl.Series) -> Pairs:
    """For each value of the smaller side, those that sound most like it, each side numbered
    from zero."""
    index = InvertedIndex(_sound_trigrams(pl.concat([sources, targets])), np.ones(1, np.float32))
    sides = range(len(sources)), range(len(sources), len(sources) + len(targets))
    queries, among = sorted(sides, key=len)
    pairs = index.nearest(queries, among, _NEIGHBOURS, _POSTINGS)
    return Pairs(pairs.left, pairs.right - len(sources))


def _sound_trigrams(values: pl.Series) -> Bags:
    """Runs of three sounds, with the vowels and without, since some scripts write none."""
    spellings, kinds = Spellings.of(values), len(SOUNDS) + 1
    holder, sounds = expand(np.diff(spellings.offsets))[0], sound_of_symbol()[spellings.symbols]
    holders, terms = [], []
    for view, lowest in enumerate((0, VOWELS)):
        # An h is mostly half of a digraph.
        kept = (sounds >= lowest) & (sounds < len(SOUNDS) - 1)
        own, sound = holder[kept], sounds[kept] + 1
        first = np.diff(own, prepend=-1) != 0
        fresh = first | (sound != np.roll(sound, 1))
        own, sound, first = own[fresh], sound[fresh], first[fresh]
        before, after = np.roll(sound, 1) * ~first, np.roll(sound * ~first, -1)
        holders.append(own)
        terms.append(((view * kinds + before) * kinds + sound) * kinds + after)
    own = np.concatenate(holders)
    words = np.concatenate(terms)[grouping(own)].astype(np.int32)
    offsets = offsets_of(np.bincount(own, minlength=len(values)))
    return Bags(offsets, words, np.zeros(len(words), np.int16), pl.Series([""] * 2 * kinds**3))
