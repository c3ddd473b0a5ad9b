import numpy as np
import polars as pl
import pytest

from onefold import InputError
from onefold.files.labels import read_labels, read_pairs
from onefold.files.table import Table
from onefold.plugin.data import Pairs


def table(*ids):
    return Table("rows.csv", pl.DataFrame({"id": ids}), "id")


ROWS = table("a", "b", "c", "d", "007")


@pytest.fixture
def read(tmp_path):
    def read(text, tables=(ROWS,), **settings):
        (path := tmp_path / "labels.csv").write_text(text)
        labels = read_labels(str(path), "labels.csv", tables, **settings)
        pairs = labels.examples()
        return dict(zip(zip(pairs.left, pairs.right, strict=True), labels.of(pairs), strict=True))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,entity\na,x\nb,x\n007,y\nc,\n",
        "ID;cluster_id;note\n007;2;\n b ;1;\na;1;checked\na;1;again\n",
        "left_id,right_id,match\na,b,1\n007,a,0\nb,007,0\nc,d,\n",
        "Left ID,Right ID,Match\nb,a,Yes\na,007,FALSE\nb,007,0.0\na,b,1\nc,c,1\n",
        "left_id,right_id,match\na,b,1\n007,a,0\nb,007,0\nc,d,1\nd,c,0\n",
    ],
)
def test_forms_that_say_the_same(read, text):
    assert read(text) == {(0, 1): 1, (0, 4): 0, (1, 4): 0}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,entity\na,x\nb,x\n7,y\n", "row 3: rows.csv has no id '7'"),
        ("left_id,right_id,match\na,b,1\na,,0\n", "row 2: an id is missing"),
        ("left_id,right_id,match\na,b,1\na,c,maybe\n", "row 2: match is 'maybe'"),
        ("left_id,right_id,match\na,b,1\na,c,1\n", "no non-match"),
        ("left_id,right_id,match\na,b,0\n", "no match"),
        ("id,entity\na,x\nb,y\n", "no match"),
        ("id,entity\na,x\nb,x\n", "no non-match"),
        ("id,entity\na,\n", "no non-match"),
        ("id,entity\na,x\nb,x\na,y\n", "'a' two different entities"),
        ("left_id,right_id\na,b\n", "needs the columns"),
    ],
)
def test_bad_labels_get_a_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_non_matches_alone_may_be_allowed(read):
    assert read("left_id,right_id,match\na,b,0\n", matches_needed=False) == {(0, 1): 0}


def test_two_tables(read):
    assert read("left_id,right_id,match\nb,a,1\na,a,0\n", (ROWS, ROWS)) == {(1, 5): 1, (0, 5): 0}
    assert read("id,entity\na,1\nb,2\nq,1\n", (ROWS, table("p", "q"))) == {(0, 6): 1, (1, 6): 0}
    with pytest.raises(InputError, match="'a' is in both tables"):
        read("id,entity\na,1\n", (ROWS, ROWS))


def test_pairs_keep_their_order_and_numbers_meet_text():
    frame = pl.DataFrame({"left_id": [2.0, 1.0, 2.0], "right_id": [8, 9, 8]})
    left, right = read_pairs(frame, "pairs", [table(1, 2), table("9", "8")])
    assert (left.tolist(), right.tolist()) == ([1, 0, 1], [3, 2, 3])


def test_a_huge_entity_gives_a_linear_number_of_examples():
    frame = pl.DataFrame({"id": range(20_000), "entity": [0] * 19_999 + [1]})
    labels = read_labels(frame, "labels", [Table("rows", frame.select("id"), "id")])
    assert 19_999 <= len(labels.examples()) < 12 * 20_000


def test_identical_rows_that_disagree_say_nothing():
    frame = pl.DataFrame({"id": ["a", "b", "c", "d"], "entity": [1, 2, 1, 1]})
    labels = read_labels(frame, "labels", [ROWS]).for_records(np.array([0, 0, 1, 2, 3]))
    assert labels.of(Pairs.of([0, 1, 2], [1, 2, 3])).tolist() == [-1, 1, -1]
