"""How much of one record's words another record holds.

A word is held in part when some of its trigrams are, which forgives abbreviations and spacing, or
when it is a slip away. It may be held in any field, since sources differ in where they put a brand
or an artist.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from onefold.plugin.frozen import Statistics
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.hashing import text_hashes
from onefold.toolkit.kernel import kernel
from onefold.toolkit.strings import Strings
from onefold_auto.large import COUNTS_AS
from onefold_auto.things.term_stats import rarities
from onefold_auto.things.words import Bags
from onefold_auto.types.texts import POINT

WORD, NUMBER, CODE = range(3)
_CODE = r"^(?:\D+\d.+|\D{2,}\d+|\d+\D+\d.+|\d{2,}[a-z].*|\d{5,})$"
_POINT = ord(POINT)
_SLOTS = 1 << 17
_SCATTER = 0x1E3779B97F4A7C15
_INEXACT = 0.9
# A word that is held but for a slip or a space counts as shared, though as this much less rare.
_NEAR = 1.0
# In a kernel, int() would keep a character's sixteen bits.
_wide: Any = np.int64
# A word that more records have than this is no typo.
_SLIP_HOLDERS = 2


@dataclass(frozen=True)
class Cover:
    """By field and pair: the weight of the source's words and of its numbers and codes, how much
    of each is held, and how surely some word is lost.

    By pair: its best held code, or NaN, and the rarity of the rarest shared word.
    """

    weight: Floats
    held: Floats
    number_weight: Floats
    numbers_held: Floats
    lost: Floats
    best_code: Floats
    rarest: Floats


class Coverage(Stored):
    def __init__(
        self,
        bags: Bags,
        field_count: int,
        weights: Floats | None = None,
        statistics: Statistics | None = None,
    ) -> None:
        """With `statistics`, the bags are those of only some of the table's records."""
        self.bags, self.field_count = bags, field_count
        self.text = Strings.of(bags.vocabulary)
        digits, codes = (bags.vocabulary.str.contains(p).to_numpy() for p in ("[0-9]", _CODE))
        self.kinds = np.select([codes, digits], [CODE, NUMBER], WORD).astype(np.int8)
        by_word = None if weights is None else np.repeat(weights, np.diff(bags.offsets))
        holders: Floats = np.bincount(bags.words, by_word, len(codes)).astype(float)
        size = len(bags.offsets) if weights is None else weights.sum()
        if statistics:
            holders = statistics.term_holders(text_hashes(bags.vocabulary))
            size = statistics.size + 1
        self.holders = np.ceil(holders).clip(1).astype(np.int32)
        if weights is not None:
            # A large entity's typos must not outweigh the words that it always has.
            large = holders < np.bincount(bags.words, minlength=len(codes))
            holders = np.where(large, np.maximum(holders, COUNTS_AS), holders)
        self.rarities = rarities(holders, size)

    def cover(self, source: Ints, target: Ints) -> Cover:
        # The kernel marks a target's words once for each run of pairs that share the target.
        order = np.argsort(target, kind="stable")
        by_field = np.zeros((len(source), self.field_count, 5), np.float32)
        by_pair = np.zeros((2, len(source)), np.float32)
        by_pair[0] = np.nan
        stamps = np.full(_SLOTS + len(self.kinds), -1, np.int64)
        bags = (self.bags.offsets, self.bags.words, self.bags.fields)
        lexicon = (self.text.chars, self.text.offsets, self.kinds, self.holders, self.rarities)
        pairs = (order, source.astype(np.int32), target.astype(np.int32))
        arrays: tuple[Any, ...] = (*bags, *lexicon, *pairs, stamps, by_field, by_pair)
        _cover(*arrays)
        return Cover(*by_field.transpose(2, 1, 0), *by_pair)


@kernel
def _seen(key: int, stamps: Ints, stamp: int, mark: bool) -> bool:
    """Whether a key bears this stamp, after stamping it if `mark` says so."""
    hashed = key * _SCATTER
    slot = (hashed ^ hashed >> 29) >> 19 & (_SLOTS - 1)
    if mark:
        stamps[slot] = hashed + stamp
    return stamps[slot] == hashed + stamp  # type: ignore[no-any-return]


@kernel
def _pieces(
    chars: Ints, start: int, end: int, stamps: Ints, stamp: int, mark: bool
) -> tuple[float, float, float]:
    """Stamps a word's pieces, or looks them up.

    Returns the stamped share of its inner trigrams, of all its trigrams with a space at each end,
    and of its runs of digits.
    """
    gram, number, inner, ends, runs, runs_held = 32, 0, 0, 0, 0, 0
    for i in range(start, end + 1):
        char = _wide(chars[i]) if i < end else 32
        gram = (gram << 16 | char) & 0xFFFFFFFFFFFF
        if i > start and _seen(gram, stamps, stamp, mark):
            outer = i == start + 1 or i == end
            ends, inner = ends + outer, inner + (not outer)
        if 48 <= char <= 57 or char == _POINT:
            number = number * 131 - char
        elif number:
            runs, runs_held, number = runs + 1, runs_held + _seen(number, stamps, stamp, mark), 0
    size = end - start
    return inner / (size - 2 if size > 2 else 1), (inner + ends) / size, runs_held / (runs or 1)


@kernel
def _slips(
    chars: Ints, start: int, end: int, salt: int, stamps: Ints, stamp: int, mark: bool
) -> bool:
    """Stamps or looks up a word's letters in any order, whole and less each one.

    Two words meet that way if one slip separates them and their first letters agree.
    """
    letters = (_wide(chars[start]) * 2 + salt) << 48
    for i in range(start, end):
        letters += (_wide(chars[i]) * _SCATTER >> 20) ** 2
    met = _seen(letters, stamps, stamp, mark)
    for i in range(start + 1, end if end - start > 4 else 0):
        met |= _seen(letters - (_wide(chars[i]) * _SCATTER >> 20) ** 2, stamps, stamp, mark)
    return met


@kernel
def _cover(
    offsets: Ints,
    words: Ints,
    fields: Ints,
    chars: Ints,
    starts: Ints,
    kinds: Ints,
    holders: Ints,
    rarities: Floats,
    order: Ints,
    source: Ints,
    target: Ints,
    stamps: Ints,
    by_field: Floats,
    by_pair: Floats,
) -> None:
    """Stamps the target's words and their pieces, then looks the source's up; linear in both."""
    stamp = -1
    for pair in order:
        mark, gram = target[pair] != stamp, 0
        stamp = _wide(target[pair])
        for i in range(offsets[stamp], offsets[stamp + 1] if mark else 0):
            word = words[i]
            start, end, stamps[_SLOTS + word] = starts[word], starts[word + 1], stamp
            _pieces(chars, start, end, stamps, stamp, mark)
            if kinds[word] == WORD and end - start > 3:
                _slips(chars, start, end, int(holders[word] > _SLIP_HOLDERS), stamps, stamp, mark)
            # Trigrams across the gaps let two words hold one.
            for place in range(start, end):
                gram = (gram << 16 | _wide(chars[place])) & 0xFFFFFFFFFFFF
                _seen(gram, stamps, stamp, mark)
        mark = stamp < 0
        for i in range(offsets[source[pair]], offsets[source[pair] + 1]):
            word, field, held, intact = words[i], fields[i], 1.0, 1.0
            start, end, kind, rarity = starts[word], starts[word + 1], kinds[word], rarities[word]
            if stamps[_SLOTS + word] == stamp:
                by_pair[1, pair] = rarity if rarity > by_pair[1, pair] else by_pair[1, pair]
            else:
                inner, padded, runs = _pieces(chars, start, end, stamps, stamp, mark)
                if kind == NUMBER:
                    held = intact = runs
                elif kind == CODE:
                    # Another number in a code, or one more letter after it, is another model.
                    held = _INEXACT * inner * (0.4 + 0.6 * runs * runs)
                    intact = 0.3 * (inner == 1) + 0.7 * (padded == 1)
                else:
                    # A slip needs one of the two words to be rare.
                    rare = holders[word] <= _SLIP_HOLDERS
                    for salt in range(0 if end - start <= 3 or padded == 1 else 1 + rare):
                        if _slips(chars, start, end, salt, stamps, stamp, mark):
                            padded = 1.0
                    held = _INEXACT * padded * padded
                    if padded == 1 and rarity - _NEAR > by_pair[1, pair]:
                        by_pair[1, pair] = rarity - _NEAR
                    # A word that one record has may be a typo, and one that most have is filler.
                    lost = 1 - (padded if rare else padded * padded)
                    lost *= (1 if holders[word] > 1 else 0.6) * (rarity / 2 if rarity < 2 else 1)
                    if end - start > 2 and lost > by_field[pair, field, 4]:
                        by_field[pair, field, 4] = lost
            if kind == CODE and not by_pair[0, pair] >= held:
                by_pair[0, pair] = held
            weight = rarity * np.sqrt(rarity)
            by_field[pair, field, 0] += weight
            by_field[pair, field, 1] += weight * held
            if kind != WORD:
                by_field[pair, field, 2] += weight
                by_field[pair, field, 3] += weight * intact
