import polars as pl
import pytest

from onefold_sources.forms import limits
from onefold_sources.forms.batch import Batch
from onefold_sources.forms.source import Source
from onefold_sources.forms.terms import terms_of


@pytest.mark.parametrize(
    ("phrase", "terms"),
    [
        ("departCity", "citi depart"),
        ("ctl00$return_date2", "ctl date return"),
        ("ISBNNumber DVDs", "dvd isbn number"),
        ("The Author's ＢＯＯＫＳ, please", "author book"),
        ("Départ &amp; arrivée", "arrive depart"),
        ("请输入出发城市ISBN", "isbn 出发 城市 输入"),
        ("圖書作者", "作者 图书"),
        ("12 * ?", ""),
    ],
)
def test_terms(phrase, terms):
    assert sorted(terms_of(pl.Series([phrase]))["term"]) == terms.split()


def test_a_long_list_counts_for_less_than_a_short_one():
    many = "\n".join(f"{a}{b}x" for a in "bcdfg" for b in "bcdfghjklm")
    documents = Batch.of([Source(labels=["Fuel"], options=["Diesel\nPetrol", many])]).documents
    weight = dict(zip(documents.terms, documents.prominence().toarray()[0], strict=True))
    assert weight["fuel"] == weight["diesel"] == 1
    assert 0 < weight["bbx"] < 0.2


def test_text_past_the_limit_is_left_unread():
    source = Source(labels=["make " * (limits.TEXT_READ // 5), "late"], controls=["fuel"])
    assert Batch.of([source]).documents.terms.to_list() == ["fuel", "make"]


def test_equal_forms_are_one_record_whatever_their_shard():
    forms = [["Make", "Models"], [], ["Author", "models"], ["model", "make"]]
    batch = Batch.joined([Batch.of([Source(labels=labels)]) for labels in forms])
    documents, record = batch.records()
    assert len(documents) == 2
    assert (record[0], record[1]) == (record[3], -1)
    assert batch.words().to_list() == ["author", "make", "models"]
