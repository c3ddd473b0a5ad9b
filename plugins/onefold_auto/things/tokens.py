"""Each record's words, with the joined and shortened forms under which a title's words may meet."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Hashes, Ints, expand, offsets_of, run_starts, sort
from onefold.toolkit.dictionary import ranked
from onefold.toolkit.kernel import kernel
from onefold.toolkit.strings import Strings
from onefold_auto.things.words import Bags

WORD, STEM, BIGRAM = range(3)
# The position given to a word that is not in the title.
ELSEWHERE = 63
_UNITS = {
    **dict.fromkeys(["go", "gig", "gigabyte"], "gb"),
    **dict.fromkeys(["mo", "megabyte"], "mb"),
    **dict.fromkeys(["inches", "zoll", "pouces", "pulgadas", "pollici"], "inch"),
    **dict.fromkeys(["megapixel", "megapixels", "mpx"], "mp"),
}
# Units in which another number is another product.
_SIZES = ["gb", "tb", "mb", "ml", "cl", "l", "kg", "g", "mg", "oz", "lb", "ghz", "w", "mah", "pack"]
# A model code without the letters that mark a colour or a market.
_STEM = r"^(.*\d{2}.*\d|[a-z]+\d{2,})[a-z].*$"
_BASE, _SCATTER = np.uint64(0x100000001B3), np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Tokens(Stored):
    """Record `r` has the sorted `terms[offsets[r]:offsets[r + 1]]`, each at a `position` in its
    title. By term: its `kind`, its `length`, the share of it that is `digits`, and for a size such
    as "16 gb" a bit for its `unit`, and its `hashes`, which no other record affects."""

    offsets: Ints
    terms: Ints
    position: Ints
    kind: Ints
    length: Ints
    digits: Floats
    unit: Ints
    hashes: Hashes

    @classmethod
    def of(cls, bags: Bags, title: int, shared: Callable[[Hashes], Flags] | None = None) -> Self:
        """Adjacent words also count as one, so "tg 850" meets "tg850".

        `shared` tells the terms that several records hold, if these are only some of the table's.
        """
        words = bags.vocabulary.replace(_UNITS)
        stems = words.str.extract(_STEM)
        texts, count = pl.concat([words, stems.fill_null("")]), len(words)
        hashes, powers = _polynomial(texts)
        lengths = texts.str.len_chars().to_numpy().astype(np.int32)
        digits = texts.str.count_matches(r"\d").to_numpy().astype(np.int32)
        record, place = expand(np.diff(bags.offsets))
        titled = bags.fields == title
        position = _positions(record, titled, place)
        stemmed = np.flatnonzero(stems.is_not_null().to_numpy()[bags.words])
        joined = np.flatnonzero(titled[1:] & titled[:-1] & (record[1:] == record[:-1]))
        first, second = bags.words[joined], bags.words[joined + 1]
        every = np.append(hashes, hashes[first] * powers[second] + hashes[second])
        every = (every * _SCATTER) | np.uint64(1)
        examples, codes = ranked(every)
        terms = [codes[bags.words], codes[count + bags.words[stemmed]], codes[2 * count :]]
        at = np.concatenate([np.arange(len(record)), stemmed, joined])
        keys = sort(record[at] << 38 | np.concatenate(terms).astype(np.int64) << 6 | position[at])
        keys = keys[run_starts(keys >> 6)]
        term = (keys >> 6).astype(np.int32)
        kind = np.minimum(examples // max(count, 1), BIGRAM).astype(np.int8)
        bits = words.replace_strict(_SIZES, 1 << np.arange(len(_SIZES)), default=0).to_numpy()
        unit = np.zeros(len(examples), np.int32)
        sizes = np.flatnonzero((bits[second] > 0) & (digits[first] == lengths[first]))
        unit[terms[2][sizes]] = bits[second[sizes]]
        # Two words that only one record joins say nothing that the words do not.
        several = shared(every[examples]) if shared else np.bincount(term) > 1
        kept = (kind[term] != BIGRAM) | several[term] | (unit[term] > 0)
        keys, term = keys[kept], term[kept]
        length, digit = (np.append(a, a[first] + a[second])[examples] for a in (lengths, digits))
        offsets = offsets_of(np.bincount(keys >> 38, minlength=len(bags.offsets) - 1))
        share = (digit / length.clip(1)).astype(np.float32)
        position = (keys & 63).astype(np.int8)
        return cls(offsets, term, position, kind, length, share, unit, every[examples])


def _positions(record: Ints, titled: Flags, place: Ints) -> Ints:
    """Each word's place among its title's words."""
    at = np.flatnonzero(titled)
    starts = run_starts(record[at])
    position = np.full(len(record), ELSEWHERE, np.int64)
    position[at] = np.minimum(place[at] - place[at][starts][np.cumsum(starts) - 1], ELSEWHERE - 1)
    return position


def _polynomial(texts: pl.Series) -> tuple[Hashes, Hashes]:
    """Hashes from which that of two joined texts follows: the first times the second's power, plus
    the second."""
    laid_out, (hashes, powers) = Strings.of(texts), np.zeros((2, len(texts)), np.uint64)
    _horner(laid_out.chars, laid_out.offsets, _BASE, hashes, powers)
    return hashes, powers


@kernel
def _horner(chars: Ints, offsets: Ints, base: np.uint64, hashes: Hashes, powers: Hashes) -> None:
    for text in range(len(hashes)):
        powers[text] = 1
        for char in chars[offsets[text] : offsets[text + 1]]:
            hashes[text] = hashes[text] * base + np.uint64(char)
            powers[text] *= base
