"""From the command line to the result: an untidy file gives the clusters of the clean one."""

import datetime as dt
import json
import random

import polars as pl
import pytest
from click.testing import CliRunner

import onefold
from onefold.cli.main import main
from tests.core.files.saved import csv_text, save_table

HEADER = ["id", "first_name", "last_name", "born", "city", "email", "balance"]
FIRST = ["José", "Ann", "Zoë", "Peter", "Maria", "Tom", "Nina", "Omar", "Ivy", "Karl", "Rosa"]
LAST = ["Müller", "Lee", "Peña", "Brown", "Okafor", "Smith", "Rossi", "Novak", "Grant", "Weber"]
CITIES = ["Leeds", "York", "Bath", "Derby", "Truro", "Perth", "Dover", "Luton"]


def customers():
    """Sixty people, every third of them twice. The copy has a typo and lacks the email."""
    draw, rows = random.Random(1), []
    for number, (first, last) in enumerate(draw.sample([(f, n) for f in FIRST for n in LAST], 60)):
        born = dt.date(1940, 1, 1) + dt.timedelta(draw.randrange(22_000))
        email, balance = f"user{draw.randrange(10**6)}@example.com", draw.randrange(10**6) / 100
        rows.append([first, last, str(born), draw.choice(CITIES), email, f"{balance:.2f}"])
        if number % 3 == 0:
            rows.append([first, last + last[-1], *rows[-1][2:4], "", rows[-1][5]])
    return [HEADER, *([f"{number:03}", *row] for number, row in enumerate(rows))]


ROWS = customers()


def changed(columns, change, every=1):
    places = [HEADER.index(column) for column in columns]
    return ROWS[:1] + [
        [change(cell) if i in places and n % every == 0 else cell for i, cell in enumerate(row)]
        for n, row in enumerate(ROWS[1:])
    ]


def dated(pattern, every=1):
    return changed(["born"], lambda cell: dt.date.fromisoformat(cell).strftime(pattern), every)


def serial(cell):
    return str((dt.date.fromisoformat(cell) - dt.date(1899, 12, 30)).days)


def continental(cell):
    return f"{float(cell):,.2f}".translate(str.maketrans(",.", ".,"))


SPELLINGS = {
    "upper case": changed(HEADER[1:], str.upper, every=2),
    "stray spaces": changed(HEADER[1:], lambda cell: f" {cell}\u00a0 ", every=2),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%Y"),
    "dots": dated("%d.%m.%Y", every=2),
    "month names": dated("%d %B %Y", every=2),
    "midnight": dated("%Y-%m-%d 00:00:00", every=2),
    "serial dates": changed(["born"], serial),
    "decimal commas": changed(["balance"], continental),
    "currency": changed(["balance"], lambda cell: f"${float(cell):,.2f}", every=2),
    **{
        f"missing as {word}": changed(["email"], lambda cell, word=word: cell or word)
        for word in ("N/A", "NA", "NULL", "-", "#N/A")
    },
    "names as words": [[name.replace("_", " ").title() for name in HEADER], *ROWS[1:]],
    "odd names": [["id", "first_name", "last_name", "^born$", "*", "", "*"], *ROWS[1:]],
    "an earlier cluster_id": [
        [*row, cell] for row, cell in zip(ROWS, ["cluster_id", *"12" * 40], strict=True)
    ],
}


def command(*arguments, stdin=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    frame = onefold.dedupe(save_table("utf-8", ROWS, tmp_path_factory.mktemp("clean"))).frame
    copies = frame["email"].is_null()
    assert frame["cluster_id"].to_list() == (~copies).cum_sum().to_list()
    return frame


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(spelling, clean, tmp_path):
    rows = SPELLINGS[spelling]
    frame = onefold.dedupe(save_table("semicolons", rows, tmp_path)).frame
    assert frame["cluster_id"].equals(clean["cluster_id"])
    assert [list(row[:-2]) for row in frame.fill_null("").rows()] == rows[1:]


def test_typed_columns(clean):
    typed = clean[:, :-2].cast({"id": pl.Int64, "balance": pl.Float64})
    typed = typed.with_columns(pl.col("born").str.to_date()).to_pandas()
    assert onefold.dedupe(typed).frame["cluster_id"].equals(clean["cluster_id"])


def test_from_standard_input_to_standard_output(clean):
    text = "Customers\n\n" + csv_text(ROWS, delimiter=";")
    result = command("dedupe", "-", stdin=text.encode("cp1252"))
    assert result.stdout == clean.write_csv()
    assert "above line 3" in result.stderr


def test_several_inputs_that_number_their_rows_alike(clean, tmp_path):
    parts = [[row for row in ROWS[1:] if bool(row[5]) == first] for first in (True, False)]
    tables = [[HEADER, *([str(n), *row[1:]] for n, row in enumerate(rows))] for rows in parts]
    paths = [save_table("utf-16", tables[0], tmp_path), save_table("excel", tables[1], tmp_path)]
    command("dedupe", *paths, "--clean", 1, "-o", tmp_path / "out.json")
    found = pl.DataFrame(json.loads((tmp_path / "out.json").read_bytes()))
    clusters = found.group_by("cluster_id").agg("source", pl.col("born").n_unique())
    assert sorted(clusters["source"].to_list()) == [["t.csv"]] * 40 + [["t.csv", "t.xlsx"]] * 20
    assert clusters["born"].max() == 1
    assert found["id"].to_list() == [row[0] for table in tables for row in table[1:]]


def test_from_postgresql_to_postgresql(clean, postgres_url):
    onefold.Result(clean[:, :-2], {}).write(f"{postgres_url}#given")
    result = command("dedupe", f"{postgres_url}#given", "-o", f"{postgres_url}#found")
    assert onefold.dedupe(f"{postgres_url}#found").frame[:, : clean.width].rows() == clean.rows()
    assert "s3cr" not in result.output
