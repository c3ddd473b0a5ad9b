"""S3, PostgreSQL and SQLite, each against the real thing."""

import datetime as dt
import sqlite3
from contextlib import closing
from urllib.parse import quote

import polars as pl
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

import onefold
from onefold import InputError, OnefoldError, OutputError
from onefold.files import limits
from onefold.files.content import s3
from onefold.files.location import Location, shown
from onefold.files.metadata import Metadata
from onefold.files.read import read_table
from onefold.files.table import load_together
from onefold.files.write import check_apart, check_output, replacing, write_table
from tests.core.files.saved import workbook
from tests.core.files.test_same_clusters import ROWS
from tests.servers import PASSWORD, s3_user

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


def test_s3_credentials_for_one_prefix(s3_bucket):
    with s3_user("team/", "GetObject", "PutObject"):
        for _ in range(2):
            check_output(url := f"{s3_bucket}/team/t.parquet", [])
            write_table(FRAME, url)
        assert read_table(url, "t").equals(FRAME)
        with pytest.raises(OutputError, match="cannot write"):
            check_output(f"{s3_bucket}/elsewhere/t.csv", [])


def test_s3_keeps_other_workbooks_and_takes_large_files(s3_bucket):
    s3().pipe(url := f"{s3_bucket}/files/budget.xlsx", workbook(Budget=[["a"]]))
    with pytest.raises(OutputError, match="did not write"):
        check_output(url, [])
    with replacing(url := f"{s3_bucket}/files/large") as scratch:
        scratch.write_bytes(bytes(60 * 2**20))
    assert s3().size(url) == 60 * 2**20


def result(ids, **columns):
    return onefold.Result(pl.DataFrame({"id": ids, **columns}), {}, metadata=Metadata(("id",)))


def test_a_rerun_keeps_what_was_added_to_the_table(database):
    url, execute = database
    result([1, 2], a=["x", "y"], gone=[1, 2], used=[1, 2], retyped=[1, 2]).write(url)
    execute('alter table onefold add column "note" text')
    execute("update onefold set note = 'seen ' || id")
    execute("create unique index by_id on onefold (id)")
    execute("create view v as select used from onefold")
    result([2, 3], a=["z", "w"], retyped=["007", "8"], late=[0.5, 1.5]).write(url)
    assert read_table(f"{url}#onefold", "t").sort("id").to_dicts() == [
        {"id": 2, "a": "z", "used": None, "note": "seen 2", "retyped": "007", "late": 0.5},
        {"id": 3, "a": "w", "used": None, "note": None, "retyped": "8", "late": 1.5},
    ]
    with pytest.raises(OutputError, match="data in its column 'note'"):
        write_table(pl.DataFrame({"a": ["no id"]}), url)
    with pytest.raises(OutputError, match="has 'used' as int"):
        result([2], used=["007"]).write(url)
    assert len(execute("select * from v").fetchall()) == 2
    execute("drop index by_id")


def test_rows_that_others_refer_to_stay(database):
    url, execute = database
    result([1, 2], a=["x", "y"]).write(url)
    execute("create unique index by_id on onefold (id)")
    execute("create table calls (who bigint references onefold (id) on delete cascade)")
    execute("insert into calls values (1)")
    result([1, 3], a=["z", "w"]).write(url)
    with pytest.raises(OutputError, match="another table refers"):
        write_table(pl.DataFrame({"id": [1]}), url)
    assert execute("select a from calls join onefold on id = who").fetchall() == [("z",)]


@pytest.fixture
def server(postgres_url):
    """The URL of the role ann@corp.com, who has no rights, and a function that runs SQL."""
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("""drop schema public cascade; create schema public;
            create schema raw; create schema clean;
            create role "ann@corp.com" login password 'a'""")
        place = postgres_url.rpartition("@")[2]
        yield f"postgresql://{place}?user=ann@corp.com&password=a", connection.execute
        connection.execute("""drop schema raw, clean cascade;
            drop owned by "ann@corp.com"; drop role "ann@corp.com" """)


def test_new_columns_keep_policies_grants_and_snapshots(postgres_url, server):
    ann, execute = server
    people = pl.DataFrame(ROWS[1:], ROWS[0], orient="row")
    onefold.dedupe(people, output=(url := f"{postgres_url}#clean.people"))
    execute("""alter table clean.people enable row level security;
        create policy local on clean.people using (city = 'York');
        grant usage on schema clean to "ann@corp.com";
        grant select on clean.people to "ann@corp.com"
    """)
    earlier = read_table(url, "t")
    for settings in ({}, {"previous": earlier}):
        with psycopg.connect(postgres_url) as reader:
            reader.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            reader.execute("select 1")
            onefold.dedupe(people, output=url, **settings)
            assert reader.execute("select count(*) from clean.people").fetchone() == (len(people),)
    seen = read_table(f"{ann}#clean.people", "t")
    assert (set(seen["city"]), seen.columns[-1]) == ({"York"}, "last_cluster_id")


def test_a_missing_schema_or_right_is_found_at_once(postgres_url, server):
    ann, execute = server
    write_table(FRAME, f"{postgres_url}#clean.kept")
    execute('grant usage on schema clean to "ann@corp.com"')
    execute('grant select, delete on clean.kept to "ann@corp.com"')
    standby = f"{postgres_url}?options=-cdefault_transaction_read_only%3Don"
    for url, message in (
        (f"{postgres_url}#missing.t", 'schema "missing" does not exist'),
        (f"{ann}#clean.t", "permission denied for schema"),
        (f"{ann}#clean.kept", "permission denied for table"),
        (f"{standby}#clean.kept", "read-only"),
    ):
        with pytest.raises(OutputError, match=message):
            check_output(url, [])
    check_output(f"{postgres_url}#clean.t", [])
    assert execute("select to_regclass('clean.t')").fetchone() == (None,)


def test_a_table_is_known_by_its_schema_and_not_by_its_address(postgres_url, server):
    write_table(FRAME, f"{postgres_url}#raw.people")
    check_output(f"{postgres_url}#clean.people", [f"{postgres_url}#raw.people"])
    other = f"{postgres_url}?options=-csearch_path%3Draw"
    for source in (other, f"{other}#people"):
        with pytest.raises(OutputError, match="also an input"):
            check_output(f"{postgres_url}#raw.people", [source])
    with pytest.raises(OutputError, match="two outputs"):
        check_apart(f"{postgres_url}#raw.new", [], [f"{other}#new"])


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://db:5432/crm?user=ann@corp.com",
        "postgresql://ann@db:5432/crm?application_name=a@b",
        "postgresql://ann:pw@db:5432,[::1]:5433/crm?application_name=a@b",
        "postgresql://ann:p%40w@/crm?host=/run/db",
        "postgresql:///crm?user=ann@corp.com&password=p@w",
    ],
)
def test_a_url_means_what_it_does_to_libpq(url):
    location = Location.parse(f"{url}#a@b")
    assert conninfo_to_dict(location.path) | location.secrets == conninfo_to_dict(url)
    assert (location.part, "password" in conninfo_to_dict(location.path)) == ("a@b", False)


def weeks(place):
    """The ids of two runs that name one place as both previous and output."""
    firms = ["Acme Roofing", "Bolt Print"]
    runs = (onefold.dedupe(rows, previous=place, output=place) for rows in (firms[1:], firms))
    return [run.frame["cluster_id"].to_list() for run in runs]


def test_a_table_is_both_previous_and_output(database):
    url, execute = database
    assert weeks(f"{url}#weekly") == [[1], [2, 1]]
    assert read_table(execute.__self__, "the connection")["cluster_id"].sum() == 3


def test_an_object_is_both_previous_and_output(s3_bucket):
    assert weeks(f"{s3_bucket}/files/weekly.csv") == [[1], [2, 1]]
