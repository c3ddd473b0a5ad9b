import io
import sqlite3
import zipfile
from datetime import date

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pytest

import onefold
from onefold.files.read import read_table
from onefold.files.table import load_table

PEOPLE = pl.DataFrame({"id": [1, 2, 3], "name": ["Ann", "Bob", "Cy"]})
CREATE = "create table people as select 1 id, 'Ann' as name union all values (2, 'Bob'), (3, 'Cy')"
OPEN = "urn:oasis:names:tc:opendocument:xmlns"


def ods(path, rows):
    spaces = " ".join(f'xmlns:{name}="{OPEN}:{name}:1.0"' for name in ("office", "table", "text"))
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="One">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def row(text, number=None, repeats=1):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        return (
            f'<table:table-cell office:value-type="{kind}"'
            f' table:number-columns-repeated="{min(repeats, 1000)}">'
            f"<text:p>{value}</text:p></table:table-cell>"
        )

    cells = cell(text) + cell(number)
    return f'<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>'


def test_ods_keeps_its_numbers_and_leaves_out_its_totals(tmp_path):
    rows = row("name", "spent") + row("Ann", 1.5) + row("Bob", 2) + row("Total", 3.5)
    onefold.dedupe(ods(tmp_path / "a.ods", rows), output=tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(values_only=True)
    assert [cell[:2] for cell in cells] == [("name", "spent"), ("Ann", 1.5), ("Bob", 2)]


def test_a_small_ods_that_spreads_far_is_refused(tmp_path):
    with pytest.raises(onefold.InputError, match="spreads over"):
        read_table(ods(tmp_path / "a.ods", row("a", 1, repeats=10**6)), "a.ods")


@pytest.mark.parametrize(
    "moved", [lambda name: name.replace("/", "\\"), lambda name: name.removeprefix("xl/")]
)
def test_a_workbook_may_keep_its_parts_elsewhere(tmp_path, moved):
    PEOPLE.write_excel(usual := io.BytesIO())
    with zipfile.ZipFile(usual) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(moved(name), data.replace(b"xl/", b"") if moved("xl/") == "" else data)
    assert read_table(tmp_path / "a.xlsx", "a").equals(PEOPLE.cast(pl.String))


def test_a_sheet_of_dates_and_numbers_has_no_header(tmp_path):
    book = openpyxl.Workbook()
    for day in (1, 2):
        book.active.append([date(2021, 1, day), day])
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx", "a").rows() == [("2021-01-01", "1"), ("2021-01-02", "2")]


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        (',Total,"1,200.50"', False),
        ("Grand total:,,", False),
        (",Total (2 rows),", False),
        ("3,Total,70", True),
        ("3,Total,", True),
        ('3,Totally Ltd,"1,200.50"', True),
    ],
)
def test_totals_must_be_borne_out(tmp_path, last, kept):
    (tmp_path / "a.csv").write_text(f'id,firm,spent\n1,Acme,"$1,000.00"\n2,Bolt,200.50\n{last}\n')
    table = load_table(tmp_path / "a.csv", "a.csv", None)
    assert len(table.frame) == 2 + kept
    assert table.notes == (() if kept else ("a.csv: its last row holds totals, and is left out",))


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    for state, rows in (("New%20York", PEOPLE[:2]), ("Ohio", PEOPLE[2:])):
        (tmp_path / f"state={state}").mkdir()
        rows.write_parquet(tmp_path / f"state={state}" / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    states = pl.Series("state", ["New York", "New York", "Ohio"])
    assert read_table(tmp_path, "folder").equals(PEOPLE.with_columns(states))
    with pytest.raises(onefold.OutputError, match="also an input"):
        onefold.dedupe(tmp_path, output=tmp_path / "out.parquet")


@pytest.mark.parametrize("name", ["a.duckdb", "a.db"])
def test_duckdb_gives_its_tables_and_no_other_files(tmp_path, name):
    PEOPLE.write_csv(tmp_path / "other.csv")
    with duckdb.connect(tmp_path / name) as database:
        database.execute(f"{CREATE}; create view outside as from '{tmp_path}/other.csv'")
    assert read_table(f"{tmp_path / name}#people", name).rows() == PEOPLE.rows()
    with pytest.raises(onefold.InputError, match="disabled"):
        read_table(f"{tmp_path / name}#outside", name)


@pytest.mark.parametrize("driver", [sqlite3, duckdb])
def test_a_connection_a_query_or_a_cursor(driver):
    database = driver.connect(":memory:")
    database.execute(CREATE)
    assert read_table(database, "input").equals(PEOPLE)
    assert read_table((database, "select * from people where id < 3"), "input").equals(PEOPLE[:2])
    assert read_table(database.execute("select * from people"), "input").equals(PEOPLE)
    database.execute("create table more (id int)")
    with pytest.raises(onefold.InputError, match="has 2 tables"):
        read_table(database, "input")
    database.close()


@pytest.mark.parametrize("kind", [list, pl.Series, pd.Series, lambda x: pd.Series(x).tolist()])
def test_strings_are_a_table_of_one_column(kind):
    assert read_table(kind(["Ann", None]), "input").to_dicts() == [
        {"value": "Ann"},
        {"value": None},
    ]
