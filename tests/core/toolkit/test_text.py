import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from onefold.toolkit.text import fold, fold_one


@given(st.lists(st.sampled_from([*"NAnaT/ -\t\x1cé", "&amp;", "None"]), max_size=4).map("".join))
def test_one_text_folds_as_a_column_does(text):
    assert fold_one(text) == fold(pl.Series([text]))[0]
