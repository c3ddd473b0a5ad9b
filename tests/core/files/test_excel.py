"""From workbook to workbook, a cell keeps its type and its format."""

import datetime as dt
import io
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import onefold
from onefold import InputError
from onefold.files.content import Content
from onefold.files.number_cells import padded
from onefold.files.read import read_table
from onefold.files.write import write_table
from tests.core.files.saved import workbook, zipped

HEADER = ["id", "name", "zip", "paid", "seen", "member"]
PEOPLE = [
    [(1, "General"), ("Ann Lee", "@"), (501, "00000"), (5, '"€"0.00')],
    [(2, "General"), ("Bob Wu", "@"), ("N1 9GU", "@"), (5, '"£"0.00')],
    [(3, "General"), ("Cy Day", "@"), ("501", "@"), (0.25, "0%")],
]
PEOPLE[0] += [(dt.datetime(1984, 3, 9), "mm-dd-yy"), (True, "General")]
PEOPLE[1] += [(dt.datetime(2024, 1, 31, 9, 30), "d mmm yyyy hh:mm"), (False, "General")]
PEOPLE[2] += [(dt.time(9, 30), "h:mm"), (None, "General")]


def saved(path, people, epoch=None):
    """Under a title, with a margin, a blank column and blank rows."""
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    book.active["B1"] = "Members"
    for row, cells in enumerate([[(name, "@") for name in HEADER], *people]):
        for column, (value, code) in zip("BCEFGH", cells, strict=True):
            cell = book.active[f"{column}{2 * row + 3}"]
            cell.value, cell.number_format = value, code
    book.save(path)
    return path


def cells(path, names=HEADER):
    header, *rows = openpyxl.load_workbook(path).active.rows
    places = [[cell.value for cell in header].index(name) for name in names]
    return [[(row[i].value, row[i].number_format) for i in places] for row in rows]


@pytest.mark.parametrize("epoch", [None, CALENDAR_MAC_1904])
def test_a_dedupe_and_its_golden_records(tmp_path, epoch):
    out, golden = tmp_path / "out.xlsx", tmp_path / "golden.xlsx"
    result = onefold.dedupe(saved(tmp_path / "in.xlsx", PEOPLE, epoch), output=out, golden=golden)
    assert result.frame["zip"].to_list() == ["00501", "N1 9GU", "501"]
    assert cells(out) == PEOPLE
    assert cells(golden, HEADER[1:]) == [row[1:] for row in PEOPLE]
    assert onefold.dedupe(out).frame.select(HEADER).equals(result.frame.select(HEADER))


def test_several_inputs_and_links(tmp_path):
    one, other = saved(tmp_path / "a.xlsx", PEOPLE), saved(tmp_path / "b.xlsx", PEOPLE[::-1])
    onefold.dedupe({"ID": ["9"], "Zip": ["007"]}, one, output=(out := tmp_path / "out.xlsx"))
    assert cells(out, ["Zip"]) == [[("007", "@")], *(row[2:3] for row in PEOPLE)]
    onefold.link(one, other, pairs={"left_id": [3, 1], "right_id": [1, 2]}, output=out)
    assert cells(out, [f"left_{name}" for name in HEADER]) == [PEOPLE[2], PEOPLE[0]]
    assert cells(out, [f"right_{name}" for name in HEADER]) == PEOPLE[:2]


def test_the_older_format(tmp_path):
    onefold.dedupe(Path(__file__).with_name("from-1904.xls"), output=(out := tmp_path / "o.xlsx"))
    assert cells(out, ["zip", "born", "member"]) == [
        [(501, "00000"), (dt.datetime(1984, 3, 9), "d mmm yyyy"), (True, "General")]
    ]


def test_cells_that_do_not_say_where_they_are(tmp_path):
    (path := tmp_path / "in.xlsx").write_bytes(workbook(S=[["name", "n"], ["Ann Lee", 7]]))
    with zipfile.ZipFile(path) as book:
        path.write_bytes(
            zipped({n: re.sub(rb' r="\w+"', b"", book.read(n)) for n in book.namelist()})
        )
    onefold.dedupe(path, output=(out := tmp_path / "out.xlsx"))
    assert cells(out, ["name", "n"]) == [[("Ann Lee", "@"), (7, "General")]]


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (1234567, "00000", "1234567"),
        (1234567, r"000\-00\-0000", "001-23-4567"),
        (612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"),
        (5011234, "[<=99999]00000;00000-0000", "00501-1234"),
        (7, '"A0-"000', "A0-007"),
        (7.5, "000", None),
        (7, "0.00", None),
        (7, '0" kg"', None),
    ],
)
def test_formats_that_pad_a_number(number, code, shown):
    assert padded(float(number), code) == shown


def test_a_formula_with_no_saved_value_is_refused():
    with pytest.raises(InputError, match="row 3, column 2 has a formula with no saved value"):
        read_table(Content("t", workbook(S=[["a", "b"], ["x", 1], ["y", "=B2+1"]])), "t")


def test_a_formula_gives_its_saved_value():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write_formula(1, 0, "=500+1", book.add_format({"num_format": "00000"}), 501)
        sheet.write_formula(1, 1, '="007"', None, "x007")
    assert read_table(Content("t", file.getvalue()), "t").row(0) == ("00501", "x007")


def test_typed_columns_keep_their_types_where_excel_can_hold_them(tmp_path):
    moment = dt.datetime(2024, 1, 31, 9, 30)
    held = [True, 0.1 + 0.2, Decimal("1.5"), moment, moment.time()]
    changed = [dt.date(1850, 1, 2), moment.replace(tzinfo=dt.UTC), moment.replace(microsecond=1)]
    values = [*held, moment.date(), *changed, Decimal("0.12345678901234567")]
    frame = pl.DataFrame([values], orient="row")
    write_table(frame, str(path := tmp_path / "t.xlsx"))
    found = [value for value, _ in cells(path, frame.columns)[0]]
    assert found == [*held, dt.datetime(2024, 1, 31), *map(str, values[6:])]
