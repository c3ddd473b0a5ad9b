"""A stochastic edit distance (Ristad and Yianilos), which learns how a table spells each sound."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.kernel import kernel
from onefold.toolkit.strings import Strings

LONGEST = 60
# A space or an end is 0, the letters follow, and the last symbol is any other character.
SYMBOLS = 28
# In each context, a step writes a symbol in place of the next one, inserts one, or deletes.
_INSERT, _DELETE, _STEPS = SYMBOLS, 2 * SYMBOLS, 2 * SYMBOLS + 1
# Letters that romanisations confuse. The first three groups are the vowels.
SOUNDS = ("a", "eiy", "ouw", "bpfv", "dt", "gkqc", "lr", "szjx", "m", "n", "h")
VOWELS = 3
# The weight, in counts, of the estimate from a narrower context.
_BACK_OFF = 8


@dataclass(frozen=True)
class Spellings:
    """Value `i` is `symbols[offsets[i]:offsets[i + 1]]`, and ends in a space."""

    symbols: Ints
    offsets: Ints

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        text = Strings.of(values.str.head(LONGEST) + " ")
        letters = text.chars.astype(np.int32) - (ord("a") - 1)
        letters[(letters < 1) | (letters >= SYMBOLS)] = SYMBOLS - 1
        return cls(letters * (text.chars != ord(" ")), text.offsets)

    def contexts(self) -> Ints:
        """Each symbol with the one before and the one after, as one number."""
        after = np.roll(self.symbols, -1)
        after[self.offsets[1:] - 1] = 0
        return (np.roll(self.symbols, 1) * SYMBOLS + self.symbols) * SYMBOLS + after

    def surprise(self) -> Floats:
        """Minus each value's log probability, under a model of all these values' trigrams."""
        before = np.roll(self.symbols, 1)
        earlier = np.roll(before, 1) * (before > 0)
        trigrams = (earlier * SYMBOLS + before) * SYMBOLS + self.symbols
        chance = np.full(len(trigrams), 1 / SYMBOLS)
        for order in (1, 2, 3):
            gram = trigrams % SYMBOLS**order
            # A value must not predict itself, so each symbol is left out of its own counts.
            seen, total = (np.bincount(key)[key] - 1 for key in (gram, gram // SYMBOLS))
            chance = (seen + _BACK_OFF * chance) / (total + _BACK_OFF)
        return np.add.reduceat(-np.log(chance), self.offsets[:-1])


class EditModel:
    """The probability of a Latin spelling given a romanised one, along their best alignment."""

    def __init__(self, romanised: Spellings, latin: Spellings) -> None:
        self._arrays = (romanised.contexts(), romanised.offsets, latin.symbols, latin.offsets)
        self._learn_from(np.zeros((SYMBOLS**3, _STEPS), np.float32))

    def costs(self, sources: Ints, targets: Ints) -> Floats:
        """Minus the log probability for each pair of values."""
        return self._aligned(sources, targets, np.zeros((0, _STEPS), np.float32))

    def fit(self, sources: Ints, targets: Ints) -> None:
        """One round of Viterbi training on pairs that spell the same."""
        counts = np.zeros((SYMBOLS**3, _STEPS), np.float32)
        self._aligned(sources, targets, counts)
        self._learn_from(counts)

    def _aligned(self, sources: Ints, targets: Ints, counts: Floats) -> Floats:
        costs, ends = np.empty(len(sources), np.float32), np.array([sources, targets], np.int32)
        best = np.empty((LONGEST + 2, LONGEST + 2), np.float32)
        _align(*self._arrays, ends, self._costs, best, counts, costs)
        return costs

    def _learn_from(self, counts: Floats) -> None:
        counts = counts.reshape(SYMBOLS, SYMBOLS, SYMBOLS, _STEPS)
        alone = _smoothed(counts.sum(axis=(0, 2)), _prior())[None, :, None]
        after, before = (_smoothed(counts.sum(axis=side, keepdims=True), alone) for side in (0, 2))
        either = (after + before) / 2
        self._costs = -np.log(_smoothed(counts, either), dtype=np.float32).reshape(-1, _STEPS)


def _smoothed(counts: Floats, prior: Floats) -> Floats:
    shares: Floats = (counts + _BACK_OFF * prior) / (counts.sum(-1, keepdims=True) + _BACK_OFF)
    return shares


def sound_of_symbol() -> Ints:
    """Each symbol's place in `SOUNDS`, or -1."""
    sounds = np.full(SYMBOLS, -1)
    for place, letters in enumerate(SOUNDS):
        sounds[[ord(letter) - ord("a") + 1 for letter in letters]] = place
    return sounds


def _prior() -> Floats:
    """A letter mostly stays, or becomes one that sounds alike. Vowels and spaces come and go."""
    sounds = sound_of_symbol()
    vowel = (sounds >= 0) & (sounds < VOWELS)
    weak = vowel | (sounds < 0) | (sounds == len(SOUNDS) - 1)
    alike = [np.eye(SYMBOLS, dtype=bool), sounds[:, None] == sounds, vowel[:, None] & vowel]
    written = np.select(alike, [0.7, 0.05, 0.02], 0.002)
    inserted = np.tile(np.where(weak, 0.015, 0.003), (SYMBOLS, 1))
    steps = np.hstack([written, inserted, np.where(weak, 0.15, 0.02)[:, None]])
    prior: Floats = (steps / steps.sum(axis=1, keepdims=True)).astype(np.float32)
    return prior


@kernel
def _align(
    contexts: Ints,
    starts: Ints,
    symbols: Ints,
    offsets: Ints,
    ends: Ints,
    costs: Floats,
    best: Floats,
    counts: Floats,
    out: Floats,
) -> None:
    """Dynamic programming over each pair, in the product of their lengths. If there are `counts`,
    the steps of the best alignment are added to them. Nothing is inserted after the last space."""
    for pair in range(len(out)):
        source = contexts[starts[ends[0, pair]] : starts[ends[0, pair] + 1]]
        target = symbols[offsets[ends[1, pair]] : offsets[ends[1, pair] + 1]]
        height, width = len(source), len(target)
        best[height, :width], best[height, width] = np.inf, 0
        for i in range(height - 1, -1, -1):
            cost = costs[source[i]]
            rest = best[i, width] = best[i + 1, width] + cost[_DELETE]
            for j in range(width - 1, -1, -1):
                onward = min(best[i + 1, j + 1] + cost[target[j]], best[i + 1, j] + cost[_DELETE])
                rest = best[i, j] = min(onward, rest + cost[_INSERT + target[j]])
        out[pair] = best[0, 0]
        i = j = 0
        while len(counts) and i < height:
            cost, step = costs[source[i]], _DELETE
            if j < width and best[i, j] == best[i + 1, j + 1] + cost[target[j]]:
                step = target[j]
            elif j < width and best[i, j] == best[i, j + 1] + cost[_INSERT + target[j]]:
                step = _INSERT + target[j]
            counts[source[i], step] += 1
            i += step < _INSERT or step == _DELETE
            j += step != _DELETE
