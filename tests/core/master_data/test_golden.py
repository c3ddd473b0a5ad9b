import polars as pl
import pytest
from click.testing import CliRunner

import onefold
from onefold.cli.main import main
from onefold.master_data.moments import moments

ROWS = """id,name,phone,city,system,updated
a,Robert Lee,N/A,Leeds,web,3/1/2024 9:00 AM
b,Bob Lee,(415) 555-0199,York,crm,3/1/2024 1:00 PM
c,Bob Lee,415-555-0111,,web,12/25/2023
d,Rob Lee,4155550111,Hull,old,
e,Ann Wu,,Bath,web,1/5/2020
"""


@pytest.fixture
def merged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(ROWS)
    (tmp_path / "d.csv").write_text("left_id,right_id,match\na,b,1\nb,c,1\nc,d,1\n")

    def run(*rules):
        arguments = ["dedupe", "in.csv", "--decisions", "d.csv", "--golden", "g.csv"]
        done = CliRunner().invoke(main, arguments + [f"--rule={rule}" for rule in rules])
        return (
            pl.read_csv("g.csv", infer_schema=False).to_dicts()
            if done.exit_code == 0
            else done.output
        )

    return run


def test_by_default_the_commonest_meaning_wins(merged):
    lee, wu = merged()
    assert (lee["cluster_id"], lee["rows"], lee["name"]) == ("1", "4", "Bob Lee")
    assert lee["phone_from"] in "cd"
    assert (wu["city"], wu["city_from"], wu["phone"], wu["phone_from"]) == ("Bath", "e", None, None)


@pytest.mark.parametrize(
    ("rule", "column", "value", "row"),
    [
        ("name=longest", "name", "Robert Lee", "a"),
        ("city=newest:updated", "city", "York", "b"),
        ("*=source:system=old,crm", "city", "Hull", "d"),
        ("Phone=source:system=web", "phone", "415-555-0111", "c"),
    ],
)
def test_rules(merged, rule, column, value, row):
    lee, _ = merged(rule)
    assert (lee[column], lee[f"{column}_from"]) == (value, row)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("name=best", "is no rule"),
        ("nam=longest", "no column 'nam'"),
        ("name=source", "needs several inputs"),
        ("name=newest:city", "finds no date"),
        ("name=source:system=erp", "finds no 'erp'"),
    ],
)
def test_a_bad_rule_gets_one_line(merged, rule, message):
    assert message in merged(rule)


def test_the_first_input_is_the_preferred_source(tmp_path):
    one = pl.DataFrame({"id": [1], "name": ["Ann Wu"], "age": [None], "tags": [["x"]]})
    other = pl.DataFrame(
        {"id": [2, 3], "name": ["Anne Wu"] * 2, "age": [7, 7], "tags": [["y"]] * 2}
    )
    same = pl.DataFrame({"left_id": [1, 2], "right_id": [2, 3], "match": 1})
    path = tmp_path / "g.parquet"
    onefold.dedupe(
        one.cast(other.schema), other, decisions=same, golden=path, rules={"*": "source"}
    )
    assert pl.read_parquet(path).rows() == [(1, 3, "Ann Wu", 7, ["x"], 1, 2, 1)]


def golden_of(tmp_path, columns, **rules):
    """The record of one entity that has all the rows."""
    rows = len(next(iter(columns.values())))
    same = {"left_id": [0] * rows, "right_id": list(range(rows)), "match": [1] * rows}
    frame = pl.DataFrame({"id": range(rows), "name": "Ann Wu", **columns})
    onefold.dedupe(frame, decisions=same, golden=(path := tmp_path / "g.parquet"), rules=rules)
    return pl.read_parquet(path).row(0, named=True)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2024-03-01T10:00:00+09:00", "2024-03-01T05:00:00Z"),
        ("2024-03-01 01:00+0530", "2024-02-29 20:00:00.5-00"),
        ("3/1/2024 9:00 a.m.", "3/1/2024 1:00 p.m."),
        ("1 March 2024, 12:30 AM", "1 March 2024, 1 am"),
        ("Fri, 1 Mar 2024 11:00:00 EST", "Fri, 1 Mar 2024 09:00:00 PST"),
        ("Fri Mar 01 2024 10:00:00 GMT+0100", "Fri Mar 01 2024 09:30:00 GMT"),
        ("2024-03-01 09:00 IST", "2024-03-01 10:00 IST"),
        ("9:00 a.m.", "1:00 p.m."),
    ],
)
def test_the_newest_is_by_the_moment(earlier, later):
    first, second = moments(pl.Series([earlier, later]))
    assert first < second


def test_unknown_time_zones_are_not_guessed():
    with pytest.raises(onefold.InputError, match="IST is not known"):
        moments(pl.Series(["2024-03-01 09:00 IST", "2024-03-01 08:00 UTC"]))


def test_an_address_stays_whole(tmp_path):
    columns = {
        "street": ["1 Mill Lane", "1 Mill Ln", "2 High Street", "3 Park Road", "4 Old Road"],
        "town": ["Ely", None, "York", "York", "York"],
        "postcode": [None, "CB7 4DL", "YO1 7HH", "YO1 7HH", "YO1 7HH"],
        "county": [None, None, "Yorkshire", "Yorkshire", "Yorkshire"],
        "work_town": [None, None, "Hull", None, None],
        "seen": [1, 2, 3, 5, 4],
    }
    parts = ("town", "postcode", "county", "work_town")
    assert [golden_of(tmp_path, columns)[part] for part in parts] == [
        "Ely",
        "CB7 4DL",
        None,
        "Hull",
    ]
    assert golden_of(tmp_path, columns, street="newest:seen")["town"] == "York"
    assert golden_of(tmp_path, columns, town="newest:seen")["street_from"] in (2, 3, 4)


def test_with_no_duplicates_each_row_is_its_own(tmp_path):
    frame = pl.DataFrame({"name": ["Ann Wu", "Bob Lee"], "rows": ["p", "q"]})
    onefold.dedupe(frame, golden=tmp_path / "g.csv")
    assert pl.read_csv(tmp_path / "g.csv").row(1) == (2, 1, "Bob Lee", "q", 2, 2)
