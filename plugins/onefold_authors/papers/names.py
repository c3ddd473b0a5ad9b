"""Reads authors' names: the parser's parts, then what the rest of the file says about them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import polars as pl

from onefold.toolkit.names import (
    PARTICLES,
    SHORT_SUFFIXES,
    SUFFIX,
    given_name_first,
    split,
    without_honorifics,
)
from onefold.toolkit.text import fold
from onefold_authors.papers import chinese
from onefold_authors.papers.spellings import without_digraphs

# Follows a Chinese given name, which is whole: Xiao is not short for Xiaoming.
END = "<end>"
_LONGEST, _MOST_WORDS = 200, 8
_ASIDES = (
    r"\(.*?\)|\b\d(?:nd|rd|th)\b|[\d'\x00]+|^(?:and )?others\.?$"
    r"|\b(?:phd|et\.? ?al(?:ii)?|anonymous)\b|^(?:u\. ?a\.|等|他|и др\.?|…)$"
)
_COLLECTIVE = re.compile(
    r"\b(?:consorti(?:um|a)|collaborat(?:ion|ive|ors)|group|team|committee|investigators|network"
    r"|initiative|project|study|society|association|organi[sz]ation|institute|council|alliance"
    r"|contributors|on behalf of)\b|课题组|协作组|委员会",
    re.IGNORECASE,
)
_HYPHENS = "[‐‑‒–−]"
_WORD = r"[^\s._,;:*\"\-]+(?:-[^\s._,;:*\"\-]+)*"
_SPELLINGS = {"lv": "lu", "lyu": "lu"}
# How likely the surname is to be on the other side: with no comma to say so, and with one.
_SWAPPED = {False: 0.15, True: 0.01}


class Name(NamedTuple):
    """`given` holds words or syllables, and a lone letter is an initial. A compound surname is
    written solid, and `parts` then holds its words."""

    surname: str
    given: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()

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
    parts: tuple[str, ...] = ()
    # The words before the surname as they stood, with their particles.
    before: tuple[str, ...] = ()


def is_collective(text: str) -> bool:
    """Whether an author is a consortium or the like, which any number of strangers may share."""
    return _COLLECTIVE.search(text[:_LONGEST]) is not None


def parse_names(texts: Iterable[str]) -> dict[str, Name | None]:
    """Each text's name, or None where it holds none. A Chinese name gets one order throughout."""
    distinct = list(dict.fromkeys(texts))
    folded = fold(
        pl.Series([_spaced_initials(text[:_LONGEST]) for text in distinct], dtype=pl.String)
    )
    folded = without_digraphs(folded, (text[:_LONGEST] for text in distinct))
    written = _solid_where_others_are(_as_written(folded))
    votes: defaultdict[tuple[str, str], float] = defaultdict(float)
    for name in filter(None, written):
        votes[name.surname, "".join(name.given)] += 1
        votes["".join(name.given), name.surname] += _SWAPPED[name.certain]
    return {t: name and _ordered(name, votes) for t, name in zip(distinct, written, strict=True)}


def _solid_where_others_are(written: list[_Written | None]) -> list[_Written | None]:
    """Reads "Ana Ortiz Rojas" as "Ana Ortiz-Rojas", "De Luca" as "DeLuca" and "Jung Yun" as
    "Jungyun", if the file also has the solid form with that initial or surname."""
    names = [name for name in written if name and name.given]
    surnames = {(name.given[0][0], name.surname) for name in names}
    compounds = {name.surname: name.parts for name in names if name.parts}
    firsts = {(name.given[0], name.surname) for name in names}

    def solid(name: _Written) -> _Written:
        for cut in range(1, len(name.before)):
            words = (*name.before[cut:], name.surname)
            if min(map(len, words)) > 1 and (name.given[0][0], "".join(words)) in surnames:
                name = name._replace(surname="".join(words), given=_given(name.before[:cut]))
                break
        two = name.given[:2]
        if len(two) == 2 and min(map(len, two)) > 1 and ("".join(two), name.surname) in firsts:
            name = name._replace(given=("".join(two), *name.given[2:]))
        return name._replace(parts=compounds.get(name.surname, ()))

    return [name and solid(name) for name in written]


def _spaced_initials(text: str) -> str:
    """Smith JA becomes Smith J A, while the capitals still show. Wei XU is left alone."""
    if text.isupper():
        return text

    def spaced(found: re.Match[str]) -> str:
        kept = found[0].lower() in chinese.RANKS or found[0] in ("II", "III")
        return found[0] if kept else " ".join(found[0])

    return re.sub(r"\b[A-Z]{2,3}\b", spaced, text)


def _as_written(folded: pl.Series) -> list[_Written | None]:
    texts = folded.str.replace_all(_ASIDES, "").str.replace_all(_HYPHENS, "-").str.strip_chars(" ,")
    names = given_name_first(texts).str.extract_all(_WORD).list.join(" ")
    given, middle, family, _ = split(without_honorifics(names))
    inverted = texts.str.replace(rf", ?(?:{SUFFIX})\.?$", "").str.contains(r",.*\w")
    return [
        _written([*filter(None, [first]), *(inner or "").split(), last], comma) if last else None
        for first, inner, last, comma in zip(given, middle, family, inverted, strict=True)
    ]


def _written(words: list[str], certain: bool) -> _Written | None:
    """`certain` is whether a comma showed which word is the surname."""
    if not (words := [word for word in words if word not in SHORT_SUFFIXES]):
        return None
    if len(words) == 2 and chinese.HAN.fullmatch(characters := words[1] + words[0]):
        surname, given = chinese.romanised(words[1], words[0])
        return _Written(surname, (given,), True, (characters,))
    if not certain and not _is_initials(words[0]) and _is_initials(words[-1]):
        # As in "Smith J A".
        cut = max(i for i, word in enumerate(words) if not _is_initials(word)) + 1
        words, certain = [*words[cut:], *words[:cut]], True
    if not certain and len(words) > 1 and _leads(words):
        words = [*words[1:], words[0]]
    surname, rest = words[-1].replace("-", ""), tuple(words[:-1][:_MOST_WORDS])
    parts = tuple(words[-1].split("-")) if "-" in words[-1] else ()
    return _Written(_SPELLINGS.get(surname, surname), _given(rest), certain, (), parts, rest)


def _given(words: tuple[str, ...]) -> tuple[str, ...]:
    kept = (word for i, word in enumerate(words) if i == 0 or word not in PARTICLES)
    return tuple(part for word in kept for part in word.split("-"))[:_MOST_WORDS]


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
        return Name(surname, _opened(name), name.parts)
    if surname in chinese.RANKS and (syllables := chinese.syllables(given)):
        return Name(surname, (*syllables, END, *name.characters))
    return Name(surname, (*name.given, *name.characters), name.parts)


def _opened(name: _Written) -> tuple[str, ...]:
    """The given names, a first one in pinyin cut into syllables: "Xiaoming J." or "X. M."."""
    if name.surname in chinese.RANKS and (syllables := chinese.syllables(name.given[0])):
        return (*syllables, *name.given[1:])
    return name.given
