"""Whatever the input, a reader gives the right table or one clear line."""

import csv
import json
import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onefold import InputError
from onefold.files import content, delimited
from onefold.files.content import Content
from onefold.files.formulas import escaped, unescaped
from onefold.files.read import read_table
from tests.core.files.saved import TABLE_FORMS, csv_text, damaged, json_lines
from tests.core.files.test_read import ROWS

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)
CELLS = st.text('ab1 ,;"\n\r\t=é张', max_size=6)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | CELLS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("kl"), inner),
    max_leaves=5,
)


def outcome(data, suffix=".csv"):
    try:
        frame = read_table(Content("t", data, suffix), "t")
    except InputError as error:
        assert str(error).isprintable()
        return None
    return frame.columns, frame.rows()


@seeded
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_cells_come_back(cells, separator, quoting, encoding):
    rows = [(str(i), a or None, b or None) for i, (a, b) in enumerate(cells)]
    dialect = {"delimiter": separator, "quoting": quoting, "lineterminator": "\r\n"}
    text = csv_text([("id", "a", "b"), *rows], **dialect)
    assert outcome(text.encode(encoding)) == (["id", "a", "b"], rows)


def test_the_quick_parser_agrees_with_the_careful_one(monkeypatch):
    draw, marks = random.Random(0), ["x", "y", ",", ",", "\n", "\n", '"', '""', "\r\n", "\r", " "]
    starts = ["a,b\n", "a,b\r\n1,2\r\n", "a\n", "a,b\n1,"]
    texts = [
        (draw.choice(starts) + "".join(draw.choices(marks, k=draw.randint(1, 8)))).encode()
        for _ in range(500)
    ]
    monkeypatch.setattr(content, "_BLOCK", 5)
    quick = list(map(outcome, texts))
    monkeypatch.setattr(delimited, "_regular", lambda *arguments: None)
    assert [text for text, found in zip(texts, quick, strict=True) if outcome(text) != found] == []
    assert sum(map(bool, quick)) > 100


@seeded
@given(st.lists(JSON, min_size=2, max_size=4))
def test_any_json_values_come_back_typed_or_as_their_text(values):
    def bare(value):
        if isinstance(value, dict):
            return {key: bare(item) for key, item in value.items() if item is not None}
        return list(map(bare, value)) if isinstance(value, list) else value

    _, rows = outcome(json_lines({"a": value} for value in values).encode(), ".jsonl")
    for value, (found,) in zip(values, rows, strict=True):
        if isinstance(found, str) and not isinstance(value, str):
            found = json.loads(found.replace("inf", "Infinity"))
        assert bare(found) == bare(value)


@pytest.mark.parametrize(
    "form", ["utf-8", "utf-16", "title", "gzip", "zstandard", "zip", "excel", "parquet", "json"]
)
def test_damaged_files(form, tmp_path, capfd):
    name, save = TABLE_FORMS[form]
    refusals = []
    for data in damaged(save(ROWS), 60):
        (tmp_path / name).write_bytes(data)
        try:
            read_table(tmp_path / name, "t")
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(map(str.isprintable, refusals))
    assert capfd.readouterr().err == ""


@seeded
@given(st.text("=+-@ \t1A(!|.'", min_size=1, max_size=6))
def test_no_cell_that_could_call_out_is_left_bare(cell):
    written = escaped(pl.DataFrame({"a": [cell]})).item()
    assert written in (cell, f"'{cell}")
    assert unescaped(pl.DataFrame({"a": [written]})).item() == cell
    if cell.lstrip().startswith(tuple("=+-@")) and any(mark in cell for mark in ("A(", "!", "|")):
        assert written != cell
