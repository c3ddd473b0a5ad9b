import gzip
import io
import json

import openpyxl
import polars as pl
import pyarrow as pa
import pytest

from onefold import InputError
from onefold.files import limits
from onefold.files.read import read_table
from onefold.files.table import load_together
from tests.core.files.saved import TABLE_FORMS, TEXT_FORMS, parquet, save_table, zipped

FORMS = ["utf-8", "all quoted", "title", "excel", "parquet", "json", "json lines"]


def read(data, tmp_path, name="t"):
    (tmp_path / name).write_bytes(data)
    return read_table(tmp_path / name, name)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("limit", "rows", "message"),
    [
        ("CELL_BYTES", lambda n: [["id", "a"], ["1", "x" * n]], "cell larger"),
        ("COLUMNS", lambda n: [[f"c{i}" for i in range(n)], ["1"] * n], "more columns"),
    ],
    ids=["cell", "columns"],
)
def test_at_and_past_a_limit(form, limit, rows, message, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 30)
    assert len(read_table(save_table(form, rows(30), tmp_path), "t")) == 1
    with pytest.raises(InputError, match=message):
        read_table(save_table(form, rows(31), tmp_path), "t")


@pytest.mark.parametrize("form", TABLE_FORMS)
def test_the_row_limit_counts_rows_only(form, tmp_path):
    path = save_table(form, [["id", "a", "b"], *([str(i), "x", "y"] for i in range(5))], tmp_path)
    with limits.limited(rows=4), pytest.raises(InputError, match="more rows than the limit of 4"):
        read_table(path, "t")
    with limits.limited(rows=5):
        assert len(read_table(path, "t")) == 5


def test_the_row_limit_counts_inputs_together():
    with limits.limited(rows=3), pytest.raises(InputError, match="limit of 3"):
        load_together([{"a": [1, 2]}] * 2, "pq", None)


def test_the_limit_on_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 10)
    assert len(read(b"a,b\n1,2\n1234,67890\n3,4\n", tmp_path)) == 3
    with pytest.raises(InputError, match="line 3 is longer"):
        read(b"a,b\n1,2\n1234,678901\n3,4\n", tmp_path)


def test_a_megabyte_cell_is_read(tmp_path):
    assert len(read(b"title\n\nid,a\n1," + b"x" * 2**20, tmp_path)["a"][0]) == 2**20


@pytest.mark.parametrize("depth", [33, 100_000])
@pytest.mark.parametrize("marks", [("[", "]"), ('{"k":', "}")])
def test_nesting(depth, marks, tmp_path):
    def nested(levels):
        return ('{"id": 1, "a":' + marks[0] * levels + "1" + marks[1] * levels + "}").encode()

    assert len(read(nested(31), tmp_path)) == 1
    with pytest.raises(InputError, match="nested deeper"):
        read(nested(depth), tmp_path)


@pytest.mark.parametrize(
    "compress",
    [
        *(TEXT_FORMS[form] for form in ("gzip", "bzip2", "xz", "zstandard")),
        lambda text: zipped({"t.csv": text}),
        lambda text: zipped({"xl/workbook.xml": "", "xl/sharedStrings.xml": text}),
        lambda text: zipped({"t.csv.gz": gzip.compress(text.encode())}),
        lambda text: parquet(pa.table({"a": [text]}), compression="zstd"),
        lambda text: parquet(pa.table({"a": [text[:1000]] * 1000})),
    ],
)
def test_expansion(compress, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 100_000)
    with pytest.raises(InputError, match="expands past the limit"):
        read(compress("a" * 1_000_000), tmp_path)


def test_compression_twice_over_is_not_undone(tmp_path):
    with pytest.raises(InputError):
        read(gzip.compress(gzip.compress(b"a,b\n1,2\n")), tmp_path)


def test_a_stray_cell_in_the_far_corner_of_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "name", "Ann"
    book.active["XFD1048576"].number_format = "0.0"
    book.save(formatted := io.BytesIO())
    assert read(formatted.getvalue(), tmp_path).rows() == [("Ann",)]
    book.active["XFD1048576"] = 1
    book.save(filled := io.BytesIO())
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        read(filled.getvalue(), tmp_path)


def test_small_files_that_describe_vast_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 10_000)
    pl.select(a=pl.repeat(None, 10**5, dtype=pl.Int8)).write_parquet(empty := io.BytesIO())
    for data in (empty.getvalue(), json.dumps([{f"k{i}": 1} for i in range(500)]).encode()):
        with pytest.raises(InputError, match="cells for each byte"):
            read(data, tmp_path)
