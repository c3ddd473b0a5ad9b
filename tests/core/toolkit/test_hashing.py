import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import onefold
from onefold.files.table import Table
from onefold.records.profile import _sample
from onefold.toolkit.hashing import estimate_distinct, text_hashes

WORD = 2**64 - 1


def _scrambled(word):
    word = word + 0x9E3779B97F4A7C15 & WORD
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 & WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB & WORD
    return word ^ word >> 31


def _reference(text):
    data = len(text.encode()).to_bytes(4, "little") + text.encode().ljust(12, b"\0")
    state = 0
    for start in [*range(0, len(data) - 8, 8), len(data) - 8]:
        state = _scrambled(state ^ int.from_bytes(data[start : start + 8], "little"))
    return state


def test_the_hashes_never_change():
    texts = [None, "", "Ann", "twelve bytes", "thirteen bytes", "王 " * 20]
    assert text_hashes(pl.Series(texts)).tolist() == [
        0,
        0xA706DD2F4D197E6F,
        0x38938415BD40BDF0,
        0x476F706F428E1D17,
        0xBF6495587C0B6919,
        0x54E527015DF89C53,
    ]


@given(st.lists(st.lists(st.none() | st.text(max_size=30)), min_size=1), st.integers(0, 5))
def test_a_hash_depends_on_the_text_and_not_on_its_layout(chunks, skipped):
    texts = pl.concat([pl.Series(chunk, dtype=pl.String) for chunk in chunks])[skipped:]
    for layout in (texts, texts.reverse(), texts.str.slice(2)):
        expected = [0 if text is None else _reference(text) for text in layout]
        assert text_hashes(layout).tolist() == expected


def test_distinct_texts_are_counted_roughly():
    assert estimate_distinct(pl.Series(["a", None, "b", "a"])) == 2
    many = (pl.int_range(200_000, eager=True) % 60_000).cast(pl.String)
    assert 57_000 < estimate_distinct(many) < 63_000


def test_a_result_owes_nothing_to_the_hash_of_polars(monkeypatch):
    for owner, name in [(pl.DataFrame, "hash_rows"), (pl.Series, "hash"), (pl.Expr, "hash")]:
        monkeypatch.delattr(owner, name)
    monkeypatch.delattr(pl.Series, "approx_n_unique")
    rows = pl.read_csv("examples/customers.csv").drop("id")
    assert onefold.dedupe(rows).frame["cluster_id"].n_unique() < len(rows)


def test_the_profile_samples_the_same_rows_in_any_order_of_rows_or_columns():
    numbers = pl.int_range(6000, eager=True).cast(pl.String)
    # Each row has a mirror image, with the same cells in the other columns.
    frame = pl.DataFrame({"a": numbers, "b": numbers.reverse()})
    samples = [_sample(Table("", f, None), ()) for f in (frame, frame.select("b", "a").reverse())]
    assert samples[0].equals(samples[1].select("a", "b"))
