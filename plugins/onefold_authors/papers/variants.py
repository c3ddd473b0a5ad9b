"""Which names could be one person's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import polars as pl

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Ints
from onefold_authors.papers.names import END, Name

# An ORCID on more names than this is a placeholder, or was copied down a column.
_MOST_ALIASES = 20


@dataclass
class _Node:
    """A trie of names, by surname and then by each given name in turn."""

    name: int | None = None
    children: dict[str, _Node] = field(default_factory=dict)


def compatible(one: Name, other: Name) -> bool:
    """Whether they agree as they stand, or once one of them is shortened."""
    return (
        _agree(one, other)
        or any(_agree(short, other) and short.first == other.first for short in _shortened(one))
        or any(_agree(short, one) and short.first == one.first for short in _shortened(other))
    )


def _shortened(name: Name) -> list[Name]:
    """What else a person of this name may sign: one of two surnames, or the second given name."""
    given, found = name.given, []
    if END in given or not given:
        return []
    if len(given[0]) > 1:
        found += [Name(part, given) for part in name.parts if len(part) > 2]
        if len(given) > 1 and len(given[-1]) > 2:
            found.append(Name(given[-1], given[:-1]))
    if len(given) > 1 and len(given[1]) > 2 and len(given[0]) == 1:
        found.append(Name(name.surname, given[1:]))
    return found


def _agree(one: Name, other: Name) -> bool:
    """Whether the given names agree as far as both go.

    A bare surname meets only itself, or it would tie everyone of that surname into one block.
    """
    together = zip(one.given, other.given, strict=False)
    return (one.surname, bool(one.given)) == (other.surname, bool(other.given)) and all(
        _stands_for(a, b, place) or _stands_for(b, a, place)
        for place, (a, b) in enumerate(together)
    )


def compatible_pairs(names: Sequence[Name]) -> Pairs:
    """The pairs of distinct names that are `compatible`, without comparing all with all."""
    root = _Node()
    for number, name in enumerate(names):
        node = root
        for word in (name.surname, *name.given):
            node = node.children.setdefault(word, _Node())
        node.name = number
    found = [
        (number, other)
        for number, name in enumerate(names)
        for other in _no_longer(root.children[name.surname], name.given, 0)
        if other != number
    ]
    spelt: dict[tuple[str, str], list[int]] = {}
    for number, name in enumerate(names):
        spelt.setdefault((name.first, name.surname), []).append(number)
    found += [
        (number, other)
        for number, name in enumerate(names)
        for short in _shortened(name)
        for other in spelt.get((short.first, short.surname), ())
        if other != number and _agree(short, names[other])
    ]
    return Pairs.of([one for one, _ in found], [other for _, other in found]).distinct()


def with_aliases(pairs: Pairs, variants: Ints, orcids: Ints) -> Pairs:
    """The compatible `pairs`, and those of names that some ORCID holder has signed with.

    What is compatible with one of a holder's names may then join the others too.
    """
    held = pl.DataFrame({"orcid": orcids, "one": variants}).filter(pl.col("orcid") >= 0).unique()
    held = held.filter(pl.len().over("orcid") <= _MOST_ALIASES).cast(pl.Int32)
    aliases = held.join(held.rename({"one": "other"}), "orcid").select("one", "other")
    known = pl.DataFrame(
        {"one": np.append(pairs.left, pairs.right), "other": np.append(pairs.right, pairs.left)}
    ).cast(pl.Int32)
    aliases = aliases.filter(pl.col("one") != pl.col("other")).join(known, ["one", "other"], "anti")
    near = aliases.join(known, "one").select(one="other", other="other_right")
    found = pl.concat([aliases, near]).filter(pl.col("one") != pl.col("other"))
    return Pairs.joined([pairs, Pairs.of(*found.to_numpy().T)]).distinct()


def _no_longer(node: _Node, given: tuple[str, ...], place: int) -> Iterator[int]:
    """The compatible names that have no more words. The longer ones will find this one."""
    if node.name is not None and (place or not given):
        yield node.name
    if place == len(given):
        return
    word = given[place]
    if len(word) == 1:
        words = {other for other in node.children if _stands_for(word, other, place)}
    elif word == END:
        words = {other for other in node.children if _stands_for(other, word, place)}
    else:
        words = {word, word[0], *_nicknames().get(word, ())} & node.children.keys()
    for other in words:
        yield from _no_longer(node.children[other], given, place + 1)


def _stands_for(short: str, long: str, place: int) -> bool:
    if len(short) == 1:
        return long.startswith(short) or (long == END and place > 0)
    return short == long or long in _nicknames().get(short, ())


@cache
def _nicknames() -> dict[str, set[str]]:
    """Both ways round, and only short forms: the list also pairs names that are both whole."""
    from nicknames import NickNamer

    forms: dict[str, set[str]] = {}
    lookup = NickNamer().nickname_lookup
    for name, nicknames in lookup.items():
        for nickname in nicknames:
            if 2 < len(nickname) < min(len(name), 6) and len(name) > 4:
                forms.setdefault(name, set()).add(nickname)
                forms.setdefault(nickname, set()).add(name)
    return forms
