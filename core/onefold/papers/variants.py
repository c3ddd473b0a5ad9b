"""Which names could be one person's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from onefold.papers.names import END, Name
from onefold.plugin.data import Pairs


@dataclass
class _Node:
    """A trie of names, by surname and then by each given name in turn."""

    name: int | None = None
    children: dict[str, "_Node"] = field(default_factory=dict)


def compatible(one: Name, other: Name) -> bool:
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
    return Pairs.of([one for one, _ in found], [other for _, other in found]).distinct()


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
