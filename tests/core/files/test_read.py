import datetime as dt
import io
import json
import subprocess
import sys
import uuid
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import onefold
from onefold import InputError
from onefold.files.content import Content
from onefold.files.read import read_table
from onefold.files.table import load_table
from tests.core.files.saved import TABLE_FORMS, csv_text, parquet, save_table, workbook, zipped

ROWS = [
    ["id", "name", "street", "price", "note"],
    ["007", "José Müller", "1, Rue d’Été", "1,50", 'said "no"; left'],
    ["08", "Ann Lee ", None, "12,00", None],
    ["9", None, None, None, None],
    ["1e3", "NA", "5 High St", "3,25", "null"],
]


def read(data, suffix=".csv", notes=None):
    data = data.encode() if isinstance(data, str) else data
    return read_table(Content("t", data, suffix), "t", notes=notes)


def cells(frame):
    return [frame.columns, *map(list, frame.rows())]


@pytest.mark.parametrize("form", TABLE_FORMS)
def test_every_form_gives_the_cells_as_written(form, tmp_path):
    assert cells(read_table(save_table(form, ROWS, tmp_path), "t")) == ROWS


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8", "utf-16"])
def test_chinese(encoding):
    rows = [["姓名", "城市"], ["张伟", "北京市"], ["王芳", "上海市"], ["刘䶮𠮷", "深圳市"]]
    assert cells(read(csv_text(rows).encode(encoding))) == rows


def test_one_late_accent_decides_the_encoding():
    notes = []
    frame = read(("a,b\n" + "1,plain\n" * 50_000 + "2,José").encode("cp1252"), notes=notes)
    assert frame["b"][-1] == "José"
    assert notes == ["t was read as Windows-1252"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a,b\n1,5" pipe\n2,6" pipe\n', [["a", "b"], ["1", '5" pipe'], ["2", '6" pipe']]),
        ('a,b\r\n1,"x\r\n\r\ny"\r\n', [["a", "b"], ["1", "x\r\n\r\ny"]]),
        ("name\nAnn; Bo\n\nCy\nDi\n", [["name"], ["Ann; Bo"], ["Cy"], ["Di"]]),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", [["id", "tags"], ["1", "a;b;c"], ["2", "d;e;f"]]),
        ("a;b, c\n1,5;2,5\n3,5;4\n", [["a", "b, c"], ["1,5", "2,5"], ["3,5", "4"]]),
        (",name\n0,Ann\n1,Bo\n", [["column_1", "name"], ["0", "Ann"], ["1", "Bo"]]),
        ("a,,c\nx,y,z\nu,v,w\n", [["a", "column_2", "c"], ["x", "y", "z"], ["u", "v", "w"]]),
        ("id,,,\n1,x,y,z\n", [["id", "column_2", "column_3", "column_4"], ["1", "x", "y", "z"]]),
        (
            "Who,,Where\nname,age,city\nAnn,31,Ely\n",
            [["name", "age", "city"], ["Ann", "31", "Ely"]],
        ),
        ("who,2019,2020\nAnn,15,20\n", [["who", "2019", "2020"], ["Ann", "15", "20"]]),
        ('a,a,a_2,"q""",*\n1,2,3,4,5\n', [["a", "a_3", "a_2", 'q"', "column_*"], list("12345")]),
        ("a,,n\nx,y,n/a\nu,v,5\n", [["a", "column_2", "n"], ["x", "y", "n/a"], ["u", "v", "5"]]),
        ("Made:,May\n\nid,entity\nr1,e\n", [["id", "entity"], ["r1", "e"]]),
        ("city,state\n\nBoise,ID\nReno,NV\n", [["city", "state"], ["Boise", "ID"], ["Reno", "NV"]]),
        ("who,2024-01-31\nAnn,1.5\n", [["who", "2024-01-31"], ["Ann", "1.5"]]),
        ("x^2,b\n1,2\n", [["x^2", "b"], ["1", "2"]]),
        ('a,b\n"",#\n', [["a", "b"], [None, "#"]]),
    ],
)
def test_awkward_files(text, expected):
    assert cells(read(text)) == expected


def test_what_is_left_out_or_renamed_is_noted():
    read("Export\n\nid,a,a\n1,2,3\n", notes=(notes := []))
    assert "line 3" in notes[0]
    assert "a_2" in notes[1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a,b\n1,2\n3\n4,5\n", "line 3 has 1 cell, but the header has 2"),
        ('a,b\n"1\n,1",2\n3\n', "line 4 has 1 cell"),
        ("a,b\r\n1,2\r\n\r\n3,4,5\r\n", "line 4 has 3 cells.*quotes"),
        ("a,b,c\n" + "1,2,3\n" * 500 + "4,5", "line 502 has 2 cells"),
        ("name,city\nAnn,Lee,Ely\nBo,Day,Rye\n", "line 2 has 3 cells"),
        ("name\nLee, Ann\nDay, Bo\nFox, Cy\n", "line 1|line 2"),
        ('a,b\n1,"open\n2,x\n', "line 2 opens a quote"),
        ('a,b\n1,"x" or "y"\n', "line 2 has text after a closing quote"),
        ("Ann,ann@example.com\nBo,bo@example.com\n", "line 1 holds values"),
        ("Who,,Where,,\na,b,c,d,e\nf,g,h,i,j\n", "on line 1 or on line 2"),
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("a,b\n", "has no rows"),
        (b"a,b\n1,\x81\x8d\xff\n", "line 2 could say"),
        (b"%PDF-1.7", "PDF"),
        ("<html><table></table></html>", "HTML"),
        (zipped({"a.csv": "a\n1", "b.csv": "b\n2"}), "archive of one table"),
        (b"\x1f\x8b\x08\x00broken", "cannot read t"),
        ('{"a": 1}\n{"a": }\n', "line 2 is not valid JSON"),
        ('[{"a": 1}, 2]', "record 2 is not an object"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusals_name_the_cause(data, message, tmp_path):
    (path := tmp_path / "t").write_bytes(data.encode() if isinstance(data, str) else data)
    with pytest.raises(InputError, match=message):
        read_table(path, "t")


@pytest.mark.parametrize("source", ["no such.csv", ".", "ftp://localhost/t.csv", "gone.sqlite", 5])
def test_sources_that_are_no_table(source):
    with pytest.raises(InputError, match="given"):
        read_table(source, "given")


@pytest.mark.parametrize("form", ["gzip", "utf-16", "excel", "parquet", "json", "json lines"])
def test_standard_input(form, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TABLE_FORMS[form][1](ROWS))))
    assert cells(read_table("-", "-")) == ROWS


def test_excel_values_become_the_text_that_they_show():
    given = [4155550123, 0.1234567890123, True, dt.date(2024, 1, 31), dt.datetime(2024, 1, 31, 9)]
    row = read(workbook(S=[list("abcde"), given])).row(0)
    assert row == ("4155550123", "0.1234567890123", "TRUE", "2024-01-31", "2024-01-31 09:00:00")
    assert read(workbook(S=[["a"], ["#DIV/0!"]])).item() == "#DIV/0!"


def test_one_of_several_sheets_must_be_named(tmp_path):
    (path := tmp_path / "b.xlsx").write_bytes(workbook(Old=[["a"], ["x"]], New=[["a"], ["y"]]))
    assert read_table(f"{path}#new", "b")["a"].to_list() == ["y"]
    for source in (path, f"{path}#Other"):
        with pytest.raises(InputError, match="Old, New"):
            read_table(source, "b")


def test_parquet_of_many_batches_keeps_its_types():
    kinds = pl.Series(["a", "b", None] * 20_000)
    frame = pl.DataFrame(
        {"kind": kinds.cast(pl.Categorical), "of": kinds.cast(pl.Enum(["b", "a"]))}
    )
    frame = frame.with_row_index().with_columns(tags=pl.concat_list(kinds))
    frame.write_parquet(file := io.BytesIO())
    assert_frame_equal(read(file.getvalue()), frame)


def test_json_keeps_its_values():
    rows = [{"n": 2**53 + 1, "x": 0.1, "tags": ["a"], "at": {"city": "Ely", "zip": 7}}] * 600
    rows += [{"n": None, "x": 2, "tags": [], "at": None, "late": True}]
    assert read(json.dumps(rows)).to_dicts() == [{"late": None} | row for row in rows]


def test_json_that_no_one_type_holds_becomes_text_with_a_note():
    text = '{"a": "007", "b": 1e400, "c": [1], "a": 1}\n{"a": 7, "b": 1.5, "c": {"k": 1}}'
    frame = read(text, notes=(notes := []))
    assert frame.rows() == [("007", "1e400", "[1]", 1), ("7", "1.5", '{"k":1}', None)]
    assert len(notes) == 3


def test_json_of_columns():
    assert read('{"id": [1, 2], "a": ["x", null]}').rows() == [(1, "x"), (2, None)]
    frame = pd.DataFrame({"id": [1, 2], "a": ["x", None]})
    for orient in ("columns", "split", "records"):
        assert read(frame.to_json(orient=orient)).rows() == [(1, "x"), (2, None)]
    with pytest.raises(InputError, match="several ways"):
        read(frame.to_json(orient="index"))


COLUMNS = {"id": [1, 2], "name": ["Ann", None], "born": [dt.date(2000, 1, 2), None]}


@pytest.mark.parametrize(
    "source",
    [
        COLUMNS,
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.table(COLUMNS),
        pa.table(COLUMNS).to_reader(),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).set_index("id"),
        pl.DataFrame(COLUMNS).to_dicts(),
    ],
    ids=lambda source: type(source).__name__,
)
def test_tables_in_memory(source):
    assert read_table(source, "t").to_dict(as_series=False) == COLUMNS


@pytest.mark.parametrize("index", [pd.RangeIndex(10, 16, 2, name="id"), pd.Index([7, 3, 5])])
def test_parquet_has_the_index_that_its_pandas_frame_had(index):
    frame = pd.DataFrame({"a": list("xyz")}, index)
    for source in (Content("t", frame.to_parquet()), pa.Table.from_pandas(frame)):
        assert read_table(source, "t").equals(read_table(frame, "t"))


def test_an_unnamed_index_of_text_is_kept_and_is_no_evidence():
    table = load_table(Content("t", pd.DataFrame({"a": [1]}, ["k"]).to_parquet()), "t", None)
    assert (table.frame.row(0), table.labelling) == ((1, "k"), ("__index_level_0__",))


def test_rare_types_are_compared_and_written(tmp_path):
    key, hour = uuid.UUID(int=2**127), dt.timedelta(hours=1)
    columns = {
        "id": pa.array([key.bytes], pa.uuid()),
        "span": [hour],
        "spans": [[{"of": hour}, None]],
        "json": pa.array(["[1]"], pa.json_()),
        "month": pa.array(pd.period_range("2020-01", periods=1, freq="M").array),
        "wide": pa.array([Decimal("1.5")], pa.decimal256(50, 1)),
        "map": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
        "keys": [[b"\xff"]],
        "shape": pa.ExtensionArray.from_storage(
            pa.opaque(pa.binary(), "s", "v"), pa.array([b"\1"])
        ),
    }
    result = onefold.dedupe(Content("t", parquet(pa.table(columns))), ignore=["keys", "shape"])
    for suffix in ("json", "csv", "xlsx", "sqlite", "parquet"):
        result.write(tmp_path / f"t.{suffix}")
    assert list(json.loads((tmp_path / "t.json").read_text())[0].values())[:-2] == [
        *(str(key), "PT1H", [{"of": "PT1H"}, None], "[1]", "2020-01", "1.5", {"k": 1}, ["ff"], "01")
    ]


def test_untidy_pandas():
    frame = pd.DataFrame([["007", 1, 2], [7, 3, 4], [float("nan"), 5, 6]], columns=[0, "a", "a"])
    assert cells(read_table(frame, "t")) == [
        ["0", "a", "a_2"],
        *(["007", 1, 2], ["7", 3, 4], [None, 5, 6]),
    ]


def test_a_clean_file_needs_no_library_but_polars(tmp_path):
    code = """
import sys, polars, onefold.plugin.state
libraries = lambda: {name.partition(".")[0] for name in sys.modules} - sys.stdlib_module_names
before = libraries()
from onefold.files import read, write
write.write_table(read.read_table(sys.argv[1], "t"), sys.argv[1] + ".csv")
print(sorted(libraries() - before))"""
    command = [sys.executable, "-c", code, save_table("crlf", ROWS, tmp_path)]
    assert subprocess.check_output(command, text=True) == "[]\n"


def test_a_frame_may_have_names_that_look_like_patterns():
    frame = read_table(pl.DataFrame({"^city.*$": ["Oslo"], "*": ["x"]}), "input")
    assert frame.row(0, named=True) == {"column_^city.*$": "Oslo", "column_*": "x"}
