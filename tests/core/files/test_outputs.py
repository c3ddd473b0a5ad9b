"""A job's outputs replace nothing else, and appear together."""

import gzip
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import onefold
from onefold import OutputError
from onefold.cli.main import main
from onefold.files.read import read_table
from onefold.files.transaction import transaction
from onefold.files.write import check_output, write_table
from tests.core.files.saved import csv_text, workbook, zipped
from tests.core.files.test_same_clusters import ROWS

OLD, NEW = pl.DataFrame({"a": ["old"]}), pl.DataFrame({"a": ["new"]})


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(csv_text(ROWS), "utf-8")


def folder():
    return {file.name: file.read_bytes() for file in Path().iterdir()}


def refusal(*arguments):
    before, result = folder(), CliRunner().invoke(main, ["dedupe", "in.csv", *arguments])
    assert (result.exit_code, folder()) == (1, before)
    return result.output


@pytest.mark.parametrize(
    ("option", "name", "data"),
    [
        ("-o", "book.xlsx", workbook(Budget=[["a"]])),
        ("-o", "book.xlsx", workbook(onefold=[["a"]], Notes=[["b"]])),
        ("--golden", "book.csv", workbook(Budget=[["a"]])),
        ("-o", "all.zip", zipped({"all.csv": "a", "other.csv": "b"})),
        ("-o", "crm", b"SQLite format 3\0"),
        ("-o", "backup.csv", gzip.compress(b"a")),
        ("--save-model", "other.csv", b"a\n1\n"),
        ("--save-model", "photos.zip", zipped({"a.png": "a"})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_data_is_not_replaced(option, name, data):
    Path(name).write_bytes(data)
    assert "did not write" in refusal(option, name)


@pytest.mark.parametrize(
    "name", ["t", "t.txt", "t.2024-03", "t.xlsx", "t.zip", "t.parquet", "t.gz"]
)
def test_an_earlier_output_is_replaced(name):
    for frame in (OLD, NEW):
        check_output(name, [])
        write_table(frame, name)
    assert read_table(name, name).equals(NEW)


def test_a_database_keeps_its_tables_and_takes_several_outputs():
    with closing(sqlite3.connect("crm.db3")) as database:
        database.executescript("create table people (a); insert into people values (1)")
        for _ in range(2):
            result = onefold.dedupe("in.csv", output="crm.db3", golden="crm.db3#g", save_model="m")
        tables = ("people", "onefold", "g")
        sizes = [database.execute(f"select count(*) from {t}").fetchone()[0] for t in tables]
        assert sizes == [1, 80, 60]
        with pytest.raises(OutputError, match="give a path"):
            result.write(database)
    with pytest.raises(OutputError, match="also an input"):
        result.write("in.csv")
    assert sorted(folder()) == ["crm.db3", "in.csv", "m"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("-o", "same.csv", "--golden", "./same.csv"),
        ("-o", "same.zip", "--save-model", "same.zip"),
        ("-o", "crm.db", "--golden", "sqlite:///crm.db#ONEFOLD"),
        ("-o", "sqlite:///same.csv#t", "--golden", "same.csv"),
        ("--golden", "-"),
    ],
)
def test_two_outputs_cannot_share_a_place(arguments):
    assert "two outputs" in refusal(*arguments)


def test_the_spec_is_an_input():
    Path("job").write_text("seed = 1")
    assert "also an input" in refusal("--spec", "job", "-o", "job")


def test_one_output_that_fails_leaves_all_as_they_were(s3_bucket, postgres_url):
    places = ["t.csv", "t.db", f"{s3_bucket}/together.csv", f"{postgres_url}#together"]
    for place in places:
        write_table(OLD, place)
    with pytest.raises(OutputError, match="Excel holds"), transaction():
        for place in places:
            write_table(NEW, place)
        write_table(pl.DataFrame({"a": ["x" * 40_000]}), "t.xlsx")
    assert [read_table(place, "t").item() for place in places] == ["old"] * 4
    assert sorted(folder()) == ["in.csv", "t.csv", "t.db"]


@pytest.mark.parametrize(
    ("stop", "moment", "left"),
    [
        (signal.SIGINT, "os.fsync", "old"),
        (signal.SIGTERM, "os.fsync", "old"),
        (signal.SIGTERM, "os.replace", "new"),
        (signal.SIGINT, "os.replace", "new"),
    ],
)
def test_a_signal_leaves_all_outputs_old_or_all_new(stop, moment, left):
    """It comes as the second output is flushed, or before the second is renamed."""
    code = f"""
import os, signal, polars as pl, onefold
from onefold.files.write import write_table
from onefold.pipeline.local import write_outputs
signal.signal(signal.SIGINT, signal.default_int_handler)
real, calls = {moment}, []
def interrupted(*arguments):
    calls.append(1)
    if len(calls) == 2:
        signal.raise_signal({stop.value})
    real(*arguments)
{moment} = interrupted
new = pl.DataFrame({{"a": ["new"]}})
result = onefold.Result(new, {{}}, files={{"golden": lambda path: write_table(new, path)}})
write_outputs(result, onefold.JobSpec(job="dedupe", inputs=["x"], output="o.csv", golden="g.csv"))
"""
    for name in ("o.csv", "g.csv"):
        write_table(OLD, name)
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == -stop
    Path("in.csv").unlink()
    assert folder() == dict.fromkeys(("o.csv", "g.csv"), f"a\n{left}\n".encode())
