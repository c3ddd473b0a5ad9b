import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from onefold.toolkit.grouping import grouping


@given(st.lists(st.integers(0, 9), max_size=30))
def test_it_is_a_stable_sort(keys):
    assert grouping(np.array(keys, int)).tolist() == sorted(range(len(keys)), key=keys.__getitem__)
