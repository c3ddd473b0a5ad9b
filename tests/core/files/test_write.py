import csv
import datetime as dt
import gzip
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import openpyxl
import polars as pl
import pyarrow.parquet as pq
import pytest

from onefold import OutputError
from onefold.files.read import read_table
from onefold.files.write import check_output, replacing, write_table

FORMULAS = ["=1+1", "+SUM(A1)", "-A1", "@SUM(1)", "-2+3", "\t=1", " =A1", "＝A1", "+1 x\n=A1"]
FORMULAS += ["-Nk1x", "'=1", "''-a b"]
HARMLESS = ["-5", "-1.5e-3", "-1,234.50", "-$5", "+3%", "+44 (0)20 7946-0958", "+1 555 0100 x12"]
HARMLESS += ["@ann_lee", "@bo@example.social", "-", "--", "a=b", "'quoted", "'-5", " spaced", "007"]
TEXTS = pl.DataFrame({"=name": FORMULAS + HARMLESS})
PLAIN = pl.DataFrame({"id": ["007", "8"], "a": ['é,\t"x"\ny', None]})
TYPED = pl.DataFrame(
    {
        "big": [2**63 - 1],
        "x": [-0.1],
        "money": [Decimal("1.50")],
        "day": [dt.date(2024, 1, 31)],
        "at": [dt.datetime(2024, 1, 31, 9, tzinfo=dt.UTC)],
        "span": [dt.timedelta(hours=1)],
        "raw": [b"\xff"],
        "tags": [["a", "b"]],
        "place": [{"zip": 7}],
        "kind": pl.Series(["=k"], dtype=pl.Categorical),
        "none": [None],
    }
)
FORMATS = ["csv", "TSV", "csv.gz", "csv.bz2", "tsv.xz", "csv.zst", "json", "jsonl", "jsonl.gz"]
FORMATS += ["parquet", "xlsx", "sqlite"]


def written(frame, path):
    check_output(str(path), [])
    write_table(frame, str(path))
    return path


@pytest.mark.parametrize("suffix", [*FORMATS, "zip", "jsonl.zip", "parquet.zip"])
def test_what_is_written_reads_back(suffix, tmp_path):
    assert read_table(written(PLAIN, tmp_path / f"a.{suffix}"), "t").equals(PLAIN)
    assert read_table(written(TYPED, tmp_path / f"b.{suffix}"), "t").shape == TYPED.shape
    assert read_table(written(PLAIN[:0], tmp_path / f"c.{suffix}"), "t", False).is_empty()


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_bytes_do_not_depend_on_chunks(suffix, tmp_path):
    rows = 300 if suffix == "xlsx" else 5000
    whole = pl.DataFrame({"n": range(rows)}).with_columns(text=pl.format("row {}", "n"))
    pieces = pl.concat(whole.iter_slices(77), rechunk=False)
    one, other = written(whole, tmp_path / f"a.{suffix}"), written(pieces, tmp_path / f"b.{suffix}")
    assert one.read_bytes() == other.read_bytes()


def test_csv_escapes_formulas_and_nothing_else(tmp_path, capfdbinary):
    path = written(TEXTS, tmp_path / "t.csv.gz")
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        found = [cell for (cell,) in csv.reader(file)]
    assert found == ["'=name", *(f"'{cell}" for cell in FORMULAS), *HARMLESS]
    assert TEXTS["=name"].to_list() == FORMULAS + HARMLESS
    assert read_table(path, "t").equals(TEXTS)
    write_table(TEXTS, "-")
    assert capfdbinary.readouterr().out == gzip.decompress(path.read_bytes())


def test_csv_holds_other_types_as_text(tmp_path):
    row = read_table(written(TYPED, tmp_path / "t.csv"), "t").row(0)
    assert row[:4] == ("9223372036854775807", "-0.1", "1.50", "2024-01-31")
    assert row[5:] == ("1:00:00", "ff", '["a","b"]', '{"zip":7}', "=k", None)


def test_parquet_and_json_stay_exact(tmp_path):
    assert pq.read_table(written(TEXTS, tmp_path / "t.parquet")).to_pylist() == TEXTS.to_dicts()
    assert json.loads(written(TEXTS, tmp_path / "t.json").read_bytes()) == TEXTS.to_dicts()
    assert read_table(written(TYPED, tmp_path / "t.parquet"), "t").schema == TYPED.schema


def test_excel_cells_are_text(tmp_path):
    texts = [*FORMULAS, *HARMLESS, "{=A1}", "https://example.com", "<r>a & b</r>"]
    frame = pl.DataFrame({"=name": texts}).with_columns(big=2**60, small=3)
    sheet = openpyxl.load_workbook(written(frame, tmp_path / "t.xlsx")).active
    assert [cell.value for cell in sheet["A"]] == ["=name", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}
    assert (sheet["B2"].value, sheet["C2"].value) == (str(2**60), 3)


@pytest.mark.parametrize("column", [["x" * 32_768], range(1_048_576)], ids=["cell", "rows"])
def test_excel_refuses_what_it_would_cut(column, tmp_path):
    with pytest.raises(OutputError, match="CSV or Parquet"):
        written(pl.DataFrame({"a": column}), tmp_path / "t.xlsx")
    assert not any(tmp_path.iterdir())


def test_never_over_an_input(tmp_path, monkeypatch):
    source = written(PLAIN, tmp_path / "in.xlsx")
    (tmp_path / "soft.xlsx").symlink_to(source)
    (tmp_path / "hard.xlsx").hardlink_to(source)
    monkeypatch.chdir(tmp_path)
    with source.open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        for output in ("in.xlsx", "./in.xlsx#Other", "soft.xlsx", "hard.xlsx"):
            for given in (str(source), f"{source}#onefold", "-"):
                with pytest.raises(OutputError, match="also an input"):
                    check_output(output, [given])


@pytest.mark.parametrize(
    "name",
    [
        *("no/t.csv", ".", "t.xls", "t.xlsx.gz", "t.xlsx#S", "ftp://localhost/t.csv"),
        *("t.nbib", "t.duckdb#t", "t.csv#t", "t.feather", "t.ods.zip", "t.tar.gz"),
    ],
)
def test_outputs_that_cannot_be_written(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OutputError, match="cannot write"):
        check_output(name, [])


def test_ctrl_c_leaves_the_earlier_output(tmp_path):
    (path := tmp_path / "t.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(str(path)) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("t.csv", "earlier")]


def test_a_full_disk_leaves_the_earlier_output(tmp_path):
    paths = [written(PLAIN, tmp_path / f"t.{suffix}") for suffix in FORMATS]
    code = """
import resource, sys, polars as pl
from onefold import OutputError
from onefold.files.write import write_table
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
for path in sys.argv[1:]:
    try:
        write_table(pl.select(a=pl.int_range(9000).hash().cast(pl.String)), path)
    except OutputError as error:
        print(error)"""
    run = subprocess.run([sys.executable, "-Bc", code, *paths], capture_output=True, text=True)
    assert (run.stdout.count("cannot write"), run.stderr) == (len(paths), "")
    assert sorted(tmp_path.iterdir()) == sorted(paths)
    assert all(read_table(path, "t").equals(PLAIN) for path in paths)


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    (real := tmp_path / "real.csv").touch(0o640)
    (link := tmp_path / "link.csv").symlink_to(real)
    assert written(PLAIN, link).is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert read_table(real, "t").equals(PLAIN)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(read_table, pipe, "pipe")
        assert written(PLAIN, pipe).is_fifo()
        assert received.result().equals(PLAIN)
