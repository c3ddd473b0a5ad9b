"""Pairs up the columns of two tables, whatever each side calls them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import product

import polars as pl

# The columns of one field, side by side.
Match = tuple[tuple[str, ...], ...]

_ENOUGH = 0.5
_SAMPLED = 1000


def pair_stacked(
    samples: Sequence[pl.DataFrame],
    type_of: Callable[[Sequence[pl.DataFrame], Match], str],
    joined: Sequence[Sequence[str]] = (),
) -> list[set[str]]:
    """The columns of each field, in a table that stacks several inputs. Each input is paired with
    all those before it. The `joined` columns are one field already."""
    fields = _merged(
        [*map(set, joined), *({name} for sample in samples for name in sample.columns)]
    )
    for place, sample in enumerate(samples[1:], 1):
        earlier = pl.concat(samples[:place], how="diagonal")
        sides = _by_field(earlier, fields), _by_field(sample, fields)
        if set(sides[0].columns) != set(sides[1].columns):
            matches = pair_columns(*sides, partial(type_of, sides))
            fields = _merged([*fields, *({*left, *right} for left, right in matches)])
    return fields


def _by_field(sample: pl.DataFrame, fields: Sequence[set[str]]) -> pl.DataFrame:
    return sample.select(
        pl.concat_str(held, separator=" ", ignore_nulls=True).replace("", None).alias(min(field))
        for field in fields
        if (held := [name for name in sample.columns if name in field])
    )


def _merged(groups: Sequence[set[str]]) -> list[set[str]]:
    group_of: dict[str, set[str]] = {}
    for group in groups:
        whole = group.union(*(group_of.get(name, ()) for name in group))
        group_of |= dict.fromkeys(whole, whole)
    return list({min(group): group for group in group_of.values()}.values())


def pair_columns(
    left: pl.DataFrame, right: pl.DataFrame, type_of: Callable[[Match], str]
) -> list[Match]:
    """Pair by name, then by likeness of values; a column left over may be part of another."""
    partners = {a: b for a, b in product(left.columns, right.columns) if _plain(a) == _plain(b)}
    spare_left = [name for name in left.columns if name not in partners]
    spare_right = [name for name in right.columns if name not in partners.values()]
    left_looks = {a: (_trigrams(left[a]), type_of(((a,), ()))) for a in spare_left}
    right_looks = {b: (_trigrams(right[b]), type_of(((), (b,)))) for b in spare_right}

    @cache
    def romanised(side: int, name: str) -> Counter[str]:
        from anyascii import anyascii

        values = (left, right)[side][name].drop_nulls().head(_SAMPLED)
        return _trigrams(pl.Series([anyascii(value[:80]).lower() for value in values]))

    def likeness(a: str, b: str) -> float:
        (grams_a, type_a), (grams_b, type_b) = left_looks[a], right_looks[b]
        if _is_latin(grams_a) != _is_latin(grams_b):
            grams_a, grams_b = romanised(0, a), romanised(1, b)
        header = _cosine(_trigrams(pl.Series([_plain(a)])), _trigrams(pl.Series([_plain(b)])))
        # Only a header shows that a date is a birth date, and it may be in any language.
        alike = type_a.removeprefix("birth-") == type_b.removeprefix("birth-")
        return _cosine(grams_a, grams_b) + 0.4 * alike + 0.3 * header

    scores = {pair: likeness(*pair) for pair in product(spare_left, spare_right)}
    for (a, b), score in sorted(scores.items(), key=lambda item: -item[1]):
        if score >= _ENOUGH and a not in partners and b not in partners.values():
            partners[a] = b
    matches = [([a], [partners[a]]) for a in left.columns if a in partners]
    _add_parts(matches, 0, left, right)
    _add_parts(matches, 1, right, left)
    return [
        (tuple(sorted(a, key=left.columns.index)), tuple(sorted(b, key=right.columns.index)))
        for a, b in matches
    ]


def _add_parts(
    matches: list[tuple[list[str], list[str]]], side: int, own: pl.DataFrame, other: pl.DataFrame
) -> None:
    """Join a spare column to the field where the other side keeps its words: a surname to a
    full name, or a town to an address."""
    used = {name for match in matches for name in match[side]}
    for name in (name for name in own.columns if name not in used):
        spare = _words(own[name]).unique()
        gains = []
        for match in matches:
            theirs = pl.concat([_words(other[column]) for column in match[1 - side]])
            ours = pl.concat([_words(own[column]) for column in match[side]]).unique()
            supplied = theirs.is_in(spare.implode()) & ~theirs.is_in(ours.implode())
            gains.append(supplied.sum() / max(len(theirs), 1))
        if gains and max(gains) >= 0.08:
            matches[gains.index(max(gains))][side].append(name)


def _plain(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold()) or header


def _words(column: pl.Series) -> pl.Series:
    return column.str.extract_all(r"\w+").explode().drop_nulls()


def _trigrams(column: pl.Series) -> Counter[str]:
    texts = (f" {value[:80]} " for value in column.drop_nulls().head(_SAMPLED))
    return Counter(text[i : i + 3] for text in texts for i in range(len(text) - 2))


def _is_latin(grams: Counter[str]) -> bool:
    return 2 * sum(map(str.isascii, grams)) > len(grams)


def _cosine(a: Counter[str], b: Counter[str]) -> float:
    """Of the square roots of the counts, so that a few common trigrams do not decide."""
    shared = sum(math.sqrt(count * b[gram]) for gram, count in a.items())
    return shared / math.sqrt(max(a.total() * b.total(), 1))
