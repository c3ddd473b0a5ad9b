from decimal import Decimal

import polars as pl
import pytest

import onefold
from onefold.master_data.figures import figures

ORDERS = pl.DataFrame(
    {
        "id": ["a", "b", "c", "d"],
        "card": ["7", "7", "7", "8"],
        "name": ["Ann Lee", "Ann Lee", "ANN LEE", "Bo Quist"],
        "town": ["n/a", "Ely", None, None],
        "day": ["1 May 2020", "3 Jan 2021", "9 Feb 2022", None],
        "spent": ["$9.10", "$1,000.20", "-$3", None],
    }
)


@pytest.mark.parametrize(
    ("prefer", "kept"),
    [([], "b"), ("first", "a"), ("last", "c"), ("newest:day", "c"), ("oldest:day", "a")],
)
def test_unique_keeps_one_whole_row(tmp_path, prefer, kept):
    result = onefold.dedupe(ORDERS, same_if="card", prefer=prefer, unique=tmp_path / "u.parquet")
    assert result.unique.equals(ORDERS.filter(pl.col("id").is_in([kept, "d"])))
    assert pl.read_parquet(tmp_path / "u.parquet").equals(result.unique)


@pytest.mark.parametrize(
    ("column", "rule", "value"),
    [
        ("spent", "sum", Decimal("1006.30")),
        ("spent", "max", "$1,000.20"),
        ("spent", "min", "-$3"),
        ("day", "min", "1 May 2020"),
        ("day", "max", "9 Feb 2022"),
        ("town", "all", "Ely"),
        ("day", "all", "1 May 2020; 3 Jan 2021; 9 Feb 2022"),
    ],
)
def test_golden_rules_over_all_rows(column, rule, value):
    golden = onefold.dedupe(ORDERS, same_if="card", rules={column: rule}, provenance=False).golden
    assert golden[column].to_list() == [value, None]
    assert golden.columns == ["cluster_id", "rows", *ORDERS.columns[1:]]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234,50 €", "2,5 €", "n/a"], ["1234.5", "2.5", None]),
        (["1,234", "(5.25)", "1 000"], ["1234", "-5.25", "1000"]),
        (["0.125", "3"], ["0.125", "3"]),
    ],
)
def test_figures_are_exact(cells, numbers):
    assert figures(pl.Series("x", cells)).to_list() == [n and Decimal(n) for n in numbers]


@pytest.mark.parametrize("cells", [["$1", "€2"], ["1", "many"], ["1,5", "2.5"], ["2020-01-02"]])
def test_what_cannot_be_summed_is_refused(cells):
    with pytest.raises(onefold.InputError, match="'x' cannot be summed"):
        onefold.dedupe(pl.DataFrame({"x": cells}), rules={"x": "sum"})


@pytest.mark.parametrize("place", ["out.csv", "out.xlsx", "out.sqlite#clusters"])
def test_one_place_is_both_previous_and_output(tmp_path, place):
    place = f"{tmp_path}/{place}"
    weekly = {"same_if": "card", "previous": place, "output": place}
    first = onefold.dedupe(ORDERS[3:], **weekly)
    assert first.changes["change"].to_list() == ["new"]
    assert onefold.dedupe(ORDERS, **weekly).frame["cluster_id"].to_list() == [2, 2, 2, 1]
    assert onefold.dedupe(ORDERS, **weekly).changes.is_empty()
    with pytest.raises(onefold.OutputError, match="also an input"):
        onefold.dedupe(ORDERS, previous=place, unique=place)
    with pytest.raises(onefold.InputError, match="cannot read"):
        onefold.dedupe(ORDERS, previous=tmp_path / "typo.csv", output=place)
