"""How rare a name is: counted in the bibliography, and leaning on a prior where that is small."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from scipy import sparse

from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.dictionary import dictionary
from onefold_authors.papers import chinese
from onefold_authors.papers.names import END, Name

# The prior counts for this many names.
_PRIOR_NAMES = 2000
_RAREST = 3e-5
_INITIAL, _SYLLABLE, _UNKNOWN = 0.06, 3e-3, 2e-4
# Chinese surnames follow Zipf's law from this share of the world's authors.
_TOP_SURNAME = 0.03


def rarities(names: Collection[Name]) -> Floats:
    """For each name, minus the logarithms of the chances of its surname and of its first name."""
    surnames = Counter(name.surname for name in names)
    firsts = Counter(name.first for name in names)
    full = sum(count for first, count in firsts.items() if len(first) > 1)

    def share(others: int, among: int, prior: float) -> float:
        return max((others + _PRIOR_NAMES * prior) / (among + _PRIOR_NAMES), _RAREST)

    def chance(name: Name) -> tuple[float, float]:
        rank = chinese.RANKS.get(name.surname)
        prior = max(_TOP_SURNAME / rank, _UNKNOWN) if rank else _UNKNOWN
        surname = share(surnames[name.surname] - 1, len(names), prior)
        if len(name.first) < 2:
            return surname, _INITIAL if name.first else 1
        prior = _SYLLABLE if name.given[1:2] == (END,) else _UNKNOWN
        return surname, share(firsts[name.first] - 1, full, prior)

    return -np.log(np.array([chance(name) for name in names], np.float32))


def namesakes(names: Sequence[Name]) -> Ints:
    """A number for each first name and surname."""
    return dictionary(pl.Series([f"{name.first} {name.surname}" for name in names]))[1]


def name_forms(names: Sequence[Name], surnames: Floats, firsts: Floats) -> sparse.csr_array:
    """For each name, the rarity of each form of it that another name may share: the surname with
    an initial, with the first name, and with a middle initial too."""
    initial, forms = -np.log(_INITIAL), []
    for row, (name, surname, first) in enumerate(zip(names, surnames, firsts, strict=True)):
        forms.append((row, name.surname, surname + min(first, initial)))
        forms.append((row, f"{name.first} {name.surname}", surname + first))
        if len(name.given) > 1 and END not in name.given:
            middle = f"{name.first} {name.given[1][0]} {name.surname}"
            forms.append((row, middle, surname + first + initial))
    rows, texts, weights = zip(*forms, strict=True)
    return sparse.csr_array((weights, (rows, dictionary(pl.Series(texts))[1])), dtype=np.float32)
