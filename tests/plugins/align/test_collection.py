import io
import json

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from onefold import InputError
from onefold.toolkit.points import dense
from onefold_align.spaces.collection import read_collection
from tests.views import as_table

VALUES = np.random.default_rng(0).standard_normal((30, 4)).astype(np.float32)
TABLE = as_table(VALUES)


def read(source, ignore=()):
    source = str(source) if hasattr(source, "suffix") else source
    return read_collection(source, "side", None, ignore, None)


def in_cells(write):
    return pl.DataFrame({"id": TABLE["id"], "embedding": [write(row) for row in VALUES]})


SAVED = {
    "a.npy": lambda path: np.save(path, VALUES),
    "fortran.npy": lambda path: np.save(path, np.asfortranarray(VALUES.astype(">f8"))),
    "a.npz": lambda path: np.savez_compressed(path, anything=VALUES),
    "csc.npz": lambda path: sparse.save_npz(path, sparse.csc_matrix(VALUES)),
    "coo.npz": lambda path: sparse.save_npz(path, sparse.coo_array(VALUES)),
    "a.csv": TABLE.write_csv,
    "commas.csv": lambda path: TABLE.write_csv(path, separator=";", decimal_comma=True),
    "reordered.csv": TABLE[:, ::-1].write_csv,
    "minus.csv": lambda path: path.write_bytes(TABLE.write_csv().replace("-", "−").encode()),
    "pandas.csv": lambda path: TABLE.to_pandas().to_csv(path),
    "keyed.csv": TABLE.with_columns(photo_id=pl.int_range(30) * 977).write_csv,
    "labelled.csv": TABLE.with_columns(kind=pl.lit("cat")).write_csv,
    "json-cells.csv": in_cells(lambda row: json.dumps(row.tolist())).write_csv,
    "printed-cells.csv": in_cells(str).write_csv,
    "lists.parquet": in_cells(list).write_parquet,
    "arrays.parquet": pl.DataFrame({"embedding": VALUES}).write_parquet,
    "lists.jsonl": in_cells(lambda row: row.tolist()).write_ndjson,
}


@pytest.mark.parametrize("name", SAVED)
def test_every_form_gives_the_same_vectors(name, tmp_path):
    SAVED[name](tmp_path / name)
    side = read(tmp_path / name)
    np.testing.assert_allclose(dense(side.points.matrix), VALUES, atol=1e-7)
    assert side.table.ids.cast(pl.String).to_list() == TABLE["id"].to_list()


def test_a_table_without_a_header_does_not_lose_its_first_row(tmp_path):
    np.savetxt(tmp_path / "bare.csv", VALUES, delimiter=",")
    with pytest.raises(InputError, match="add column names"):
        read(tmp_path / "bare.csv")


def test_an_npz_may_name_its_rows(tmp_path):
    np.savez(tmp_path / "a.npz", ids=np.array(["猫", "007"]), vectors=VALUES[:2])
    assert read(tmp_path / "a.npz").table.ids.to_list() == ["猫", "007"]


def test_sparseness_follows_the_values_and_not_the_file():
    assert read(np.eye(30)).points.is_sparse
    assert not read(sparse.csr_array(VALUES)).points.is_sparse
    assert (read(np.eye(30)).order == read(sparse.eye_array(30)).order).all()


def test_words_outweigh_a_few_numbers():
    side = read(
        pl.DataFrame(
            {"caption": ["A small bird", "a SMALL  bird!", "一只小鸟", None], "year": ["1999"] * 4}
        )
    )
    rows = side.points.matrix
    assert side.reading.columns == ("caption",) and side.unused == ("year",)
    np.testing.assert_allclose(
        (rows @ rows.T).toarray()[[0, 2, 3]], [[1, 1, 0, 0], [0, 0, 1, 0], [0] * 4], atol=1e-6
    )


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("NaN", "'NaN' is not a finite number"),
        ("-inf", "'-inf' is not a finite number"),
        ("1e99", "'1e99' is not a finite number"),
        ("n/a", "'n/a' is not a finite number"),
        ("1,234", "'1,234' is ambiguous"),
        (None, "the cell is empty"),
    ],
)
def test_a_bad_cell_is_named(cell, problem):
    table = TABLE.cast(pl.String)
    table[6, "x2"] = cell
    with pytest.raises(InputError, match=f"side, row 7, column 'x2': {problem}"):
        read(table)
    assert read(table, ["x2"]).reading.width == 3


def test_a_short_vector_is_named():
    with pytest.raises(InputError, match="row 2, column 'v': 1 numbers, where most rows have 2"):
        read(pl.DataFrame({"v": [[1.0, 2.0], [1.0], [3.0, 4.0]]}))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_a_bad_value_in_an_array_is_named(form, value):
    values = VALUES.astype(float)
    values[6, 2] = value
    with pytest.raises(InputError, match=r"row 7, column 3: .* is not a finite"):
        read(form(values))


def csr_file(path, **changes):
    parts = {"format": b"csr", "shape": (1, 3), "data": [1.0], "indices": [0], "indptr": [0, 1]}
    np.savez(path, **parts | changes)


def cut_short(path):
    np.save(buffer := io.BytesIO(), VALUES)
    path.write_bytes(buffer.getvalue()[:-16])


REFUSED = {
    "flat.npy": (lambda path: np.save(path, VALUES[0]), "needs a row for each object"),
    "none.npy": (lambda path: np.save(path, VALUES[:0]), "needs a row for each object"),
    "complex.npy": (lambda path: np.save(path, VALUES * 1j), "not real numbers"),
    "pickled.npy": (lambda path: np.save(path, VALUES.astype(object)), "Python objects"),
    "text.npy": (lambda path: path.write_text("a,b"), "not a NumPy file"),
    "short.npy": (cut_short, "cannot read"),
    "two.npz": (lambda path: np.savez(path, a=VALUES, b=VALUES), "one matrix.*'a', 'b'"),
    "ids.npz": (lambda path: np.savez(path, a=VALUES, ids=[1, 2]), "for each row"),
    "twice.npz": (lambda path: np.savez(path, a=VALUES[:2], ids=[1, 1]), "the same id"),
    "index.npz": (lambda path: csr_file(path, indices=[10**6]), "cannot read"),
    "wide.npz": (lambda path: csr_file(path, shape=(1, 10**9)), "more columns than the limit"),
    "tall.npz": (lambda path: sparse.save_npz(path, sparse.coo_array((10**9, 3))), "empty rows"),
    "only-ids.csv": (TABLE[["id"]].write_csv, "no column of numbers or text"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_unusable_file_is_refused(name, tmp_path):
    write, message = REFUSED[name]
    write(tmp_path / name)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)
