"""Parses people's names, a column at a time. Dedupe and authors both read names with it.

`given_name_first` settles the order of a folded name while its commas still show. Once the caller
has cut it into words, `split` tells the parts.
"""

from typing import NamedTuple

import polars as pl

from onefold.toolkit.text import blank, where

SHORT_SUFFIXES = ("jr", "sr", "ii", "iii", "iv")
SUFFIX = "|".join((*SHORT_SUFFIXES, "junior", "senior"))
PARTICLES = (
    *("van", "von", "der", "den", "de", "del", "della", "da", "das", "dos", "di", "la", "le"),
    *("las", "los", "ter", "ten", "zu", "zur", "vom", "el", "al", "dal", "des"),
)
# These are as often an initial, or a syllable of a given name.
DOUBTFUL_PARTICLES = ("do", "du", "bin", "y")

_HONORIFIC = r"^(?:(?:mr|mrs|ms|miss|mx|master|dr|prof|sir|dame|rev|capt|herr|frau|mme|mlle) )+"
# Senior is also a surname, so it is a suffix only after a whole name.
_SUFFIXED = rf" (?:{'|'.join(SHORT_SUFFIXES)})$| \S\S+ (?:junior|senior)$"
_EASTERN_LETTER = r"[\p{Han}\p{Hangul}]"
_COMPOUND_SURNAMES = "欧阳|司马|诸葛|上官|司徒|夏侯|皇甫|东方|令狐|慕容"
_EASTERN = rf"^({_COMPOUND_SURNAMES}|{_EASTERN_LETTER})\W*({_EASTERN_LETTER}{{1,3}})\W*$"
_SPACED_OUT = rf"^({_EASTERN_LETTER}) ({_EASTERN_LETTER}) ({_EASTERN_LETTER})$"


class NameParts(NamedTuple):
    """Null where a name lacks the part. `middle` has all the words between, particles too."""

    given: pl.Series
    middle: pl.Series
    family: pl.Series
    suffix: pl.Series


def given_name_first(texts: pl.Series) -> pl.Series:
    """Reads "smith, jr., john" as "john smith jr", and "王伟" as "伟 王"."""
    texts = where(texts, texts.str.contains(f"^{_EASTERN_LETTER}"), _with_eastern_comma)
    texts = texts.str.replace(rf",? ({SUFFIX})\.?(,.*)?$", "$2 $1")
    return texts.str.replace(rf"^([^,]+),(.+?)( (?:{SUFFIX}))?$", "$2 $1$3")


def without_honorifics(names: pl.Series) -> pl.Series:
    return names.str.replace(_HONORIFIC, "")


def split(names: pl.Series) -> NameParts:
    """The parts of names that are words with one space between, the given name first."""
    suffixed = names.str.contains(_SUFFIXED)
    suffix = blank(names, ~suffixed).str.extract(r"(\S+)$")
    names = where(names, suffixed, lambda some: some.str.replace(r" \S+$", ""))
    given, middle, family = (names.str.extract(part) for part in (r"^(\S+) ", " (.+) ", r"(\S+)$"))
    return NameParts(given, middle, family, suffix)


def _with_eastern_comma(texts: pl.Series) -> pl.Series:
    """Chinese and Korean names start with the surname, and need no comma or space to show it."""
    return texts.str.replace(_SPACED_OUT, "$1$2$3").str.replace(_EASTERN, "$1,$2")
