import math
from collections import Counter
from itertools import product

import numpy as np
import polars as pl
import pytest

from onefold.toolkit.terms import Terms

TEXTS = [
    "red oak table",
    "oak table red red",
    "oak chair",
    "橡木 桌子",
    "橡木 chair",
    "x",
    "",
    None,
]


def trigrams(text):
    return [f" {text} "[i : i + 3] for i in range(len(text))]


@pytest.mark.parametrize(
    ("vectors", "cut"), [(Terms.matching, str.split), (Terms.trigrams, trigrams)]
)
def test_cosines_equal_those_of_plain_sets(vectors, cut):
    sets = [set(cut(text or "")) for text in TEXTS] + [set()]
    holders = Counter(term for terms in sets for term in terms)

    def weight(terms):
        return sum(math.log1p((len(TEXTS) + 1) / holders[term]) ** 2 for term in terms)

    left, right = np.array(list(product(range(-1, len(TEXTS)), repeat=2))).T
    expected = [
        weight(a & b) / math.sqrt(weight(a) * weight(b)) if a and b else math.nan
        for a, b in ((sets[i], sets[j]) for i, j in zip(left, right, strict=True))
    ]
    found = vectors(pl.Series(TEXTS)).cosines(left, right)
    assert found.tolist() == pytest.approx(expected, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("vectors", [Terms.matching, Terms.trigrams])
def test_no_texts(vectors):
    none = np.array([-1])
    assert np.isnan(vectors(pl.Series([], dtype=pl.String)).cosines(none, none)).all()
