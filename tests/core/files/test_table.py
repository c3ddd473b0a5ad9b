import polars as pl
import pytest

from onefold import InputError
from onefold.files.table import load_table, load_together


def test_inputs_may_reuse_ids():
    one, other = {"id": ["1", "2"], "First Name": ["a", "b"]}, {"ID": [1], "first_name": ["c"]}
    table = load_together([one, other], ["x/crm.csv", "y/shop.csv"], None)
    assert table.frame.to_dict(as_series=False) == {
        "id": ["1", "2", "1"],
        "First Name": ["a", "b", "c"],
        "source": ["crm.csv", "crm.csv", "shop.csv"],
    }
    assert table.row_of("shop.csv:1") == 2
    assert table.source_of_row.to_list() == [0, 0, 1]
    assert table.labelling == ("id", "source")
    with pytest.raises(InputError, match=r"like 'crm\.csv:1'"):
        table.row_of("1")


def test_ids_that_do_not_clash_stay_as_they_are():
    table = load_together([{"id": [1], "a": ["x"]}, {"id": [2], "source": ["y"]}], "pq", None)
    assert table.ids.to_list() == [1, 2]
    assert table.frame.rows() == [(1, "x", None, "p"), (2, None, "y", "q")]
    assert table.source_column == "source_2"


def test_inputs_with_one_file_name_and_without_ids():
    names = ["/data/2023/t.csv", "/data/2024/t.csv", "/data/2024/t.csv"]
    table = load_together([{"id": ["k"], "a": ["x"]}, {"a": ["y"]}, {"a": ["z"]}], names, None)
    assert table.ids.to_list() == ["2023/t.csv:k", "2024/t.csv:1", "2024/t.csv_2:1"]


def test_types_that_differ_become_text_and_lose_nothing():
    table = load_together([{"n": [2**53 + 1]}, {"n": [0.5]}, {"n": [[1]]}], "pqr", None)
    assert table.frame["n"].to_list() == [str(2**53 + 1), "0.5", "[1]"]
    assert "read as text" in table.notes[0]


def test_an_earlier_result_is_kept_but_is_no_evidence():
    table = load_table({"a": ["x"], "cluster_id": [7], "confidence": [0.5]}, "t", None)
    assert table.labelling == ("cluster_id", "confidence")
    frame = table.with_results(pl.Series("cluster_id", [1]))
    assert frame.to_dicts() == [
        {"a": "x", "input_cluster_id": 7, "confidence": 0.5, "cluster_id": 1}
    ]


@pytest.mark.parametrize(
    ("ids", "asked", "message"),
    [
        (["a", "b", "a"], None, "rows 1 and 3 have the same id, 'a'"),
        (["a", None], "ID", "row 2 has no id"),
        ([[1], [2]], None, "no id"),
        (["a"], "key", r"no column 'key' \(it has: id\)"),
    ],
)
def test_bad_ids(ids, asked, message):
    with pytest.raises(InputError, match=message):
        load_table({"id": ids}, "t", asked)
