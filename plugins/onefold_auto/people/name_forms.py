"""One person's name in other arrangements: a surname that is no longer last, a second given name
in use, the family name first, or an alias."""

import numpy as np
import polars as pl

from onefold.plugin.data import Pairs
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Flags, Floats, Ints, mix
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.text import blank
from onefold_auto.layout import Part, is_alias, names_of
from onefold_auto.types import AGREEMENT, SAME, VARIANT
from onefold_auto.types.spelling import soundex

# Within a text, a word loses the two bits of its sketch that mark its ends.
_END_BITS = 2


def rearrange(
    parts: list[Part], rarities: list[Floats], pairs: Pairs, similarity: Floats, rarity: Floats
) -> None:
    """Raise the similarities of the given name and the surname where another reading fits."""
    if (names := names_of(parts)) is None:
        return
    given, family = (next(i for i, part in enumerate(parts) if part is name) for name in names)
    middle = _middle(parts)
    aliases = [part.field for part in parts if is_alias(part.field) and part.role == "detail"]
    if middle is None and not aliases:
        return
    unlike = np.flatnonzero(~(np.minimum(similarity[given], similarity[family]) >= AGREEMENT))
    firsts, lasts = (name.field for name in names)

    def credit(place: int, chosen: Flags, own: Ints, grade: float) -> None:
        chosen = chosen & ~(similarity[place, unlike] >= grade)
        codes = parts[place].field.codes[own[chosen]]
        similarity[place, unlike[chosen]] = grade
        rarity[place, unlike[chosen]] = np.minimum(*(rarities[p][codes] for p in (given, family)))

    ends = pairs.left[unlike], pairs.right[unlike]
    for own, other in (ends, ends[::-1]):
        for alias in aliases:
            known_as = _holds(alias, other, lasts, own) & _holds(alias, other, firsts, own)
            credit(given, known_as, own, 1)
            credit(family, known_as, own, VARIANT)
        if middle is None:
            continue
        inner = parts[middle].field
        short = inner.codes[own] < 0
        first_inside, last_inside = (_holds(inner, other, name, own) for name in (firsts, lasts))
        credit(family, short & last_inside, own, SAME)
        credit(given, short & first_inside, own, AGREEMENT)
        leading = lasts.codes[own] == firsts.codes[other]
        credit(family, leading & (firsts.codes[own] < 0) & (lasts.codes[own] >= 0), own, 1)
        rotated = leading & first_inside & _holds(inner, own, lasts, other)
        credit(given, rotated, own, SAME)
        credit(family, rotated, own, 1)
        similarity[middle, unlike[rotated]] = np.nan


def _middle(parts: list[Part]) -> int | None:
    """The place of the words between a whole name's first and last."""
    pieces = (i for i, part in enumerate(parts) if part.field.name != part.origin)
    return next((i for i in pieces if parts[i].role == "detail"), None)


def _holds(texts: Field, holders: Ints, names: Field, named: Ints) -> Flags:
    """For each two records, whether the first's text has the second's name as whole words."""
    text, name = texts.codes[holders], names.codes[named]
    held: Flags = (text | name) >= 0
    lacking = names.text.sketches[name[held]] & ~texts.text.sketches[text[held]]
    held[held] = (np.bitwise_count(lacking) <= _END_BITS) & (names.text.lengths(name[held]) > 1)
    if held.any():
        padded = " " + texts.values.gather(text[held]) + " "
        word = " " + names.values.gather(name[held]) + " "
        held[held] = padded.str.contains(pl.lit(word), literal=True).to_numpy()
    return held


def sound_keys(parts: list[Part]) -> list[Ints]:
    """The given name with the surname's sound, for tables that have no contact to search by."""
    if (names := names_of(parts)) is None or any(part.role in ("own", "home") for part in parts):
        return []
    given, family = (name.field for name in names)
    sounds = np.append(hashed_dictionary(soundex(family.values))[1], -1)[family.codes]
    both = mix(mix(np.zeros(len(sounds), np.uint64), given.codes), sounds) >> np.uint64(33)
    return [np.where((given.codes | sounds) < 0, -1, both.astype(np.int32))]


def word_keys(parts: list[Part]) -> list[Ints]:
    """Blocking keys that a long whole name shares with its shorter forms."""
    if (names := names_of(parts)) is None or (middle := _middle(parts)) is None:
        return []
    fields = (names[0].field, parts[middle].field, names[1].field)
    if not len(fields[1].values):
        return []
    first, inner, last = (f.values.gather(pl.Series(f.codes).replace(-1, None)) for f in fields)
    second, last_but_one = (inner.str.extract(pattern) for pattern in (r"^(\S+)", r"(\S+)$"))
    keys = [
        first + " " + second.fill_null(last),
        first + " " + last_but_one.fill_null(last),
        second.fill_null(first) + " " + last,
    ]
    alone = last.filter(first.is_null())
    if alone.count():
        leading = first.fill_null(last)
        keys.append(blank(leading, ~leading.is_in(alone.implode())))
    return [hashed_dictionary(key)[1] for key in keys]
