import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from onefold.toolkit.dictionary import dictionary, hashed_dictionary, ranked

CROWDED = st.integers(0, 5) | st.integers(2**64 - 5, 2**64 - 1)


@given(st.lists(CROWDED | st.integers(0, 2**64 - 1), max_size=40))
def test_hashes_are_ranked_as_by_a_sort(numbers):
    holders, ranks = ranked(np.array(numbers, np.uint64))
    distinct = sorted(set(numbers) - {0})
    assert holders.tolist() == [numbers.index(number) for number in distinct]
    assert ranks.tolist() == [distinct.index(number) if number else -1 for number in numbers]


@given(st.lists(st.none() | st.text("ab王", max_size=2), max_size=30))
def test_codes_give_the_texts_back_in_any_order(texts):
    for encode in (dictionary, hashed_dictionary):
        values, codes = encode(pl.Series(texts, dtype=pl.String))
        assert [values[int(code)] if code >= 0 else None for code in codes] == texts
        assert values.to_list() == encode(pl.Series(texts[::-1], dtype=pl.String))[0].to_list()
        assert len(values) == len(set(texts) - {None})
