import polars as pl
import pytest

import onefold
from onefold.records.encode import encode
from onefold.records.profile import field_types
from tests.invented import World, table


def codes(type_name, *values):
    return encode("x", field_types()[type_name], [pl.Series(values)]).codes.tolist()


@pytest.mark.parametrize(
    ("type_name", "spellings", "another"),
    [
        ("date", ["1987-03-21", "21/03/1987", "3/21/87", "21st March 1987", "31857"], "1987-03-22"),
        (
            "date",
            ["2020-01-05", "2020-01-05T10:30:00", "5. Januar 2020", "2020年1月5日"],
            "2020-05-01",
        ),
        ("phone", ["(212) 555-0188", "+1 212 555 0188", "2125550188 ext. 4"], "212-555-0189"),
        ("phone", ["020 7946 0018", "+44 20 7946 0018"], "020 7946 0019"),
        ("email", ["Ann@Example.org", "ann+shop@example.org "], "anne@example.org"),
        ("address", ["12 North Elm Street, Apt 4", "12 N. Elm St #4"], "12 S Elm St 4"),
        ("postcode", ["03716", "3716", "03716-1234", "3716.0"], "37160"),
        ("code", ["AB-0012", "ab 0012"], "AB-0013"),
        ("amount", ["1,250.50", "$1250.5"], "125.05"),
        ("amount", ["1.250,50 €", "1250,5"], "125,05"),
        ("number", ["pp. 51-68,", "51--68"], "51-69"),
        ("year", ["(1997).", "1997.0", "'97"], "1998"),
        ("company", ["The Acme Co.", "ACME, Inc", "Acme L.L.C."], "Acme Steel"),
        ("title", ["Oil 500ml KD-310", "oil, 500 ML (kd310)"], "Oil 50.0ml KD-310"),
        ("person-name", ["Lee, Ann", "Dr. Ann Lee"], "Ann Lee Jr."),
        ("coordinate", ["51.50070, -0.12460", "(51.5007 -0.1246)"], "51.5007, 0.1246"),
    ],
)
def test_spellings_of_one_value_meet(type_name, spellings, another):
    *same, different = codes(type_name, *spellings, another)
    assert len(set(same)) == 1
    assert -1 != same[0] != different


def test_a_column_shows_whether_days_or_months_come_first():
    assert len(set(codes("date", "25/12/2001", "03/04/2001", "2001-04-03")[1:])) == 1
    assert len(set(codes("date", "12/25/2001", "03/04/2001", "2001-03-04")[1:])) == 1


@pytest.mark.parametrize(
    ("type_name", "value"),
    [("birth-date", "1/1/1900"), ("phone", "999-999-9999"), ("email", "noemail@example.org")],
)
def test_stock_placeholders_are_missing(type_name, value):
    assert codes(type_name, value) == [-1]


@pytest.mark.parametrize("type_name", sorted(field_types()))
def test_any_text_can_be_read_as_any_type(type_name):
    junk = [
        "9" * 30,
        "٣٤٥/١٢/١٩٩٩",
        "1.2.3,4",
        "-",
        "张 伟",
        "99/99/9999",
        "0",
        "a@",
        "१२३४५",
        "-.5",
    ]
    frame = pl.DataFrame({"x": junk * 2, "y": [str(i % 7) for i in range(20)]})
    assert len(onefold.dedupe(frame, types={"x": type_name}).frame) == 20


def test_columns_are_recognised_from_their_values():
    world = World(0)
    frame = table(world.crowd(300)).drop("entity", "city")
    frame = frame.with_columns(
        whole=pl.format("{}, {}", "last_name", "first_name"),
        firm=pl.format("{} Ltd", "last_name"),
        place=pl.Series([f"{world.uniform(50, 51):.5f}, 4.12345" for _ in range(len(frame))]),
        cost=pl.Series([f"{world.uniform(1, 99):.2f}" for _ in range(len(frame))]),
        counter=pl.int_range(len(frame)),
        story=pl.format("{} " * 12, *["street"] * 12).str.replace_all("Street", "said"),
    )
    blind = frame.rename({name: f"v{i}" for i, name in enumerate(frame.columns) if name != "id"})
    assert list(onefold.dedupe(blind).summary["columns"].values()) == [
        *("given-name", "surname", "date", "address", "postcode", "phone", "email"),
        *("person-name", "company", "coordinate", "amount", "bookkeeping", "long-text", "id"),
    ]
