"""Parses authors' names, however they are ordered, abbreviated or punctuated."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import polars as pl

from onefold.papers import chinese
from onefold.toolkit.text import fold

# Follows a Chinese given name, which is whole: Xiao is not short for Xiaoming.
END = "<end>"
_LONGEST, _MOST_WORDS = 200, 8
_ASIDES = r"\(.*?\)|[\d'\x00]+|^(?:dr|prof)\b|\b(?:jr|sr|ii|iii|phd|et al|anonymous)\b"
_PARTICLES = frozenset(["van", "von", "der", "den", "de", "del", "della", "da", "dos", "di", "la"])
_SPELLINGS = {"lv": "lu", "lyu": "lu"}
# How likely the surname is to be on the other side: with no comma to say so, and with one.
_SWAPPED = {False: 0.15, True: 0.01}


class Name(NamedTuple):
    """`given` holds words or syllables, and a lone letter is an initial."""

    surname: str
    given: tuple[str, ...] = ()

    @property
    def first(self) -> str:
        """The first given name or initial, or all of a Chinese one."""
        if END in self.given:
            return "".join(self.given[: self.given.index(END)])
        return "".join(self.given[:1])

    @property
    def detail(self) -> int:
        return sum(map(len, self.given))


class _Written(NamedTuple):
    surname: str
    given: tuple[str, ...]
    certain: bool
    characters: tuple[str, ...] = ()


def parse_names(texts: Iterable[str]) -> dict[str, Name | None]:
    """Each text's name, or None where it holds none. A Chinese name gets one order throughout."""
    distinct = list(dict.fromkeys(texts))
    folded = fold(
        pl.Series([_spaced_initials(text[:_LONGEST]) for text in distinct], dtype=pl.String)
    )
    written = [_split(text or "") for text in folded.str.replace_all(_ASIDES, "")]
    votes: defaultdict[tuple[str, str], float] = defaultdict(float)
    for name in filter(None, written):
        votes[name.surname, "".join(name.given)] += 1
        votes["".join(name.given), name.surname] += _SWAPPED[name.certain]
    return {t: name and _ordered(name, votes) for t, name in zip(distinct, written, strict=True)}


def _spaced_initials(text: str) -> str:
    """Smith JA becomes Smith J A, while the capitals still show. Wei XU is left alone."""
    if text.isupper():
        return text

    def spaced(found: re.Match[str]) -> str:
        kept = found[0].lower() in chinese.RANKS or found[0] in ("II", "III")
        return found[0] if kept else " ".join(found[0])

    return re.sub(r"\b[A-Z]{2,3}\b", spaced, text)


def _split(text: str) -> _Written | None:
    if chinese.HAN.fullmatch(characters := re.sub(r"[\s,]", "", text)):
        surname, given = chinese.romanised(characters)
        return _Written(surname, (given,), True, (characters,))
    before, after = ([*_words(part)] for part in text.partition(",")[::2])
    initials = 0
    while not after and initials < len(before) and _is_initials(before[-1 - initials]):
        initials += 1
    if 0 < initials < len(before) and not _is_initials(before[0]):
        before, after = before[:-initials], before[-initials:]
    if not (words := [*after, *before]):
        return None
    certain = bool(after)
    if not after and len(words) > 1 and _leads(words):
        words = [*words[1:], words[0]]
    rest = [word for i, word in enumerate(words[:-1]) if i == 0 or word not in _PARTICLES]
    parts = tuple(part for word in rest for part in word.split("-"))[:_MOST_WORDS]
    surname = words[-1].replace("-", "")
    return _Written(_SPELLINGS.get(surname, surname), parts, certain)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s._,;:*\"\-‐]+(?:-[^\s._,;:*\"\-‐]+)*", text.replace("‐", "-"))


def _is_initials(word: str) -> bool:
    return all(len(part) == 1 for part in word.split("-"))


def _leads(words: list[str]) -> bool:
    """Whether a Chinese surname stands before two syllables, as in "Wang Xiao Ming"."""
    given = chinese.syllables("".join(words[1:]).replace("-", ""))
    return words[0] in chinese.RANKS and len(given) == 2 and words[-1] not in chinese.RANKS


def _ordered(name: _Written, votes: Mapping[tuple[str, str], float]) -> Name:
    """Where either part could be the surname, weigh how it is written and how common each is."""
    surname, given = name.surname, "".join(name.given)
    if given in chinese.RANKS and chinese.syllables(surname):
        readings = ((surname, given), (given, surname))
        rare = 10 * len(chinese.RANKS)
        surname, given = max(readings, key=lambda r: (votes[r] / chinese.RANKS.get(r[0], rare), r))
    elif not all(len(part) > 1 for part in name.given):
        return Name(surname, _opened(name))
    if surname in chinese.RANKS and (syllables := chinese.syllables(given)):
        return Name(surname, (*syllables, END, *name.characters))
    return Name(surname, (*name.given, *name.characters))


def _opened(name: _Written) -> tuple[str, ...]:
    """The given names, a first one in pinyin cut into syllables: "Xiaoming J." or "X. M."."""
    if name.surname in chinese.RANKS and (syllables := chinese.syllables(name.given[0])):
        return (*syllables, *name.given[1:])
    return name.given
