"""S3, PostgreSQL and SQLite, each against the real thing."""

import datetime as dt
import sqlite3
from contextlib import closing
from urllib.parse import quote

import polars as pl
import psycopg
import pytest

import onefold
from onefold import InputError, OnefoldError, OutputError
from onefold.files import limits
from onefold.files.location import shown
from onefold.files.read import read_table
from onefold.files.table import load_together
from onefold.files.write import check_output, replacing, write_table
from tests.servers import PASSWORD

FRAME = pl.DataFrame(
    {"id": [1, 2, 2**60], 'a "b"; %s?': ["=1", "", None], "É": ["007", "x',\n\\.\n", "\\N"]}
)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """Its address, and a function that runs SQL on it."""
    if request.param == "sqlite":
        url = str(tmp_path / "a b.db")
        connection = sqlite3.connect(url, isolation_level=None)
    else:
        url = request.getfixturevalue("postgres_url")
        connection = psycopg.connect(url, autocommit=True)
        connection.execute("drop schema public cascade; create schema public")
    with closing(connection):
        yield url, connection.execute


@pytest.mark.parametrize("suffix", ["csv.gz", "parquet", "xlsx"])
def test_s3(s3_bucket, suffix):
    url, frame = f"{s3_bucket}/files/a b.{suffix}", pl.DataFrame({"a": ["007", "é"]})
    check_output(url, [f"{s3_bucket}/other.csv"])
    write_table(frame, url)
    with pytest.raises(KeyboardInterrupt), replacing(url) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert read_table(url, url).equals(frame)


def test_s3_refusals(s3_bucket, monkeypatch):
    write_table(FRAME, url := f"{s3_bucket}/files/t.csv")
    with pytest.raises(OutputError, match="also an input"):
        check_output(url, [url])
    with pytest.raises(OutputError, match="cannot write"):
        check_output("s3://no-such-bucket/t.csv", [])
    with pytest.raises(InputError, match="no such object"):
        read_table(url + ".gone", "t")
    with limits.limited(size=10), pytest.raises(InputError, match="limit"):
        read_table(url, "t")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(InputError, match="cannot read"):
        read_table(url, "t")


def test_a_table_is_written_exactly_and_can_be_written_again(database):
    url, execute = database
    for frame in (FRAME[:1, :2], FRAME[1:], FRAME):
        check_output(f'{url}#Odd "name"; --', [f"{url}#people"])
        write_table(frame, f'{url}#Odd "name"; --')
    assert execute('select * from "Odd ""name""; --"').fetchall() == FRAME.rows()
    assert read_table(url, "t").equals(FRAME)


def test_names_that_a_database_confuses(database):
    frame = pl.DataFrame({"a": [1], "A": [2], "é" * 40 + "x": [3], "é" * 40 + "y": [4]})
    write_table(frame, database[0])
    assert read_table(database[0], "t").rows() == frame.rows()


def test_other_tables_are_never_replaced(database):
    url, execute = database
    execute("create table people (id integer)")
    execute("insert into people values (1)")
    for attempt in (lambda url: check_output(url, []), lambda url: write_table(FRAME, url)):
        with pytest.raises(OutputError, match="did not write"):
            attempt(f"{url}#people")
    write_table(FRAME, f"{url}#clean")
    with pytest.raises(OutputError, match="also an input"):
        check_output(f"{url}#clean", [f"{url}#CLEAN"])
    assert read_table(f"{url}#People", "t").rows() == [(1,)]
    for source in (url, f"{url}#gone"):
        with pytest.raises(InputError, match="there are: clean, people"):
            read_table(source, "t")
    with limits.limited(rows=2), pytest.raises(InputError, match="limit of 2"):
        read_table(f"{url}#clean", "t")


def test_sqlite_columns_of_mixed_types(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "t.bin")) as connection:
        connection.executescript("create table t (a); insert into t values ('007'), (7), (1.5)")
    assert read_table(f"sqlite:///{path}#t", "t")["a"].to_list() == ["007", "7", "1.5"]


def test_postgresql_types_and_schemas(postgres_url):
    with psycopg.connect(postgres_url) as connection:
        connection.execute("""create schema crm; create view crm.v as select true as t,
            1.10::numeric as n, '2024-01-31'::date as d, 'infinity'::date as never,
            '2024-01-31 09:00:00.5+02'::timestamptz as at, 0.1::float8 as x""")
    at = dt.datetime(2024, 1, 31, 7, 0, 0, 500_000, dt.UTC)
    frame = read_table(f"{postgres_url}#crm.v", "t")
    assert frame.rows() == [(True, "1.10", dt.date(2024, 1, 31), "infinity", at, 0.1)]
    write_table(frame, f"{postgres_url}#crm.copy")
    with pytest.raises(OutputError, match="cannot write"):
        write_table(pl.DataFrame({"a": ["\0"]}), f"{postgres_url}#crm.copy")
    assert read_table(f"{postgres_url}#crm.copy", "t").equals(frame)
    with psycopg.connect(postgres_url) as connection:
        connection.execute("drop schema crm cascade")


def test_a_password_reaches_no_message_name_or_cell(postgres_url):
    escaped, bare = quote(PASSWORD, safe=""), shown(postgres_url)
    write_table(FRAME, f"{postgres_url}#kept")
    urls = [postgres_url, postgres_url.replace(escaped, PASSWORD), f"{bare}?password={escaped}"]
    sources = [f"{url}#kept" for url in urls]
    table = load_together(sources, sources, None)
    said = [table.name, *table.frame["source"], *table.ids, *table.notes]
    for url in urls:
        for wrong in (url.replace("s3cr", "s3cr%z"), f"{url}#no.table", f"my{url}"):
            with pytest.raises(OnefoldError) as reading:
                read_table(wrong, wrong)
            with pytest.raises(OnefoldError) as writing:
                write_table(FRAME, wrong)
            said += [str(reading.value), str(writing.value)]
    assert not [text for text in said if "s3cr" in text or "pw" in text]


def test_no_job_repeats_a_password(postgres_url):
    """Each setting that reads is given a table that it cannot use."""
    write_table(pl.DataFrame({"nothing": [None]}), bad := f"{postgres_url}#bad")
    good = pl.DataFrame({"id": [1, 2], "title": ["red fox", "blue hen"], "authors": ["Li", "Wu"]})
    attempts = {
        "dedupe": lambda: onefold.dedupe(bad, ignore=["nothing"]),
        "link": lambda: onefold.link(bad, good, ignore=["other"]),
        "authors": lambda: onefold.authors(bad),
        "sources": lambda: onefold.sources(bad),
        "align": lambda: onefold.align(bad, good, anchors=bad),
        "anchors": lambda: onefold.align(good, good, anchors=bad),
        "labels": lambda: onefold.dedupe(good, labels=bad),
        "authors' labels": lambda: onefold.authors(good, labels=bad),
        "pairs": lambda: onefold.link(good, good, pairs=bad),
        "model": lambda: onefold.dedupe(good, model=bad),
        "evaluate": lambda: onefold.evaluate(bad, bad),
    }
    said = {}
    for name, attempt in attempts.items():
        with pytest.raises(OnefoldError) as refusal:
            attempt()
        said[name] = str(refusal.value)
    assert [name for name, text in said.items() if "s3cr" in text] == []
