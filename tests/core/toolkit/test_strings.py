import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from onefold.toolkit.dictionary import dictionary, hashed_dictionary
from onefold.toolkit.strings import Strings
from onefold.toolkit.text import fold, words

FIRST, SECOND = np.array([0]), np.array([1])
texts = st.text("abc 12é张", max_size=64)


def both(a, b):
    return Strings.of(pl.Series([a, b]))


@given(texts, texts)
def test_edits_agree_with_rapidfuzz(a, b):
    assert both(a, b).edits(FIRST, SECOND)[0] == OSA.distance(a, b)


@given(texts, texts)
def test_starts_alike(a, b):
    assert both(a, b).starts_alike(FIRST, SECOND)[0] == (a.startswith(b) or b.startswith(a))


@given(st.text("abcd", min_size=2), st.text("abcd", min_size=2))
def test_overlap_counts_the_shorter_strings_pairs(a, b):
    short, long = sorted((a, b), key=len)
    expected = np.mean([short[i : i + 2] in long for i in range(len(short) - 1)])
    assert both(a, b).overlap(FIRST, SECOND)[0] == pytest.approx(expected)


@given(*[st.lists(st.integers(1, 60), max_size=3).map(lambda n: " x".join(map(str, n)))] * 2)
def test_numbers_clash(a, b):
    one, other = (set(re.findall(r"\d+", text)) for text in (a, b))
    assert both(a, b).numbers_clash(FIRST, SECOND)[0] == bool(one - other and other - one)


@given(st.text("abcdefghijklmnopqrstuvwxyz", min_size=6, max_size=20), st.integers(0, 19))
def test_one_lost_letter_leaves_a_resemblance(word, place):
    assert both(word, word[:place] + word[place + 1 :]).resemblance(FIRST, SECOND)[0] >= 0.4


@pytest.mark.parametrize("encode", [dictionary, hashed_dictionary])
@given(values=st.lists(st.none() | st.text("ab", max_size=3)))
def test_dictionaries_round_trip_in_any_order(encode, values):
    distinct, codes = encode(pl.Series(values, dtype=pl.String))
    assert [None if code < 0 else distinct[int(code)] for code in codes] == values
    assert distinct.to_list() == encode(pl.Series(values[::-1], dtype=pl.String))[0].to_list()
    assert len(distinct) == len(set(values) - {None})


@pytest.mark.parametrize(
    ("written", "folded"),
    [
        ("  MÜLLER-Straße ", "muller strasse"),
        ("O’Brien &amp; Sons", "obrien sons"),
        ("鄧強 ５５１號", "邓强 551号"),
        ("हिन्दी", "हिन्दी"),
        ("Ёлка", "елка"),
        ("Na", "na"),
        *((missing, None) for missing in ["", " ", "N/A", "NA", "NULL", "-", "NaT", None]),
    ],
)
def test_folding(written, folded):
    assert words(fold(pl.Series([written], dtype=pl.String))).item() == folded
