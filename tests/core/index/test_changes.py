import random
import shutil
import zipfile
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import onefold
from onefold import InputError, OutputError
from onefold.cli.main import main
from onefold.index import keys
from onefold.toolkit.hashing import text_hashes
from tests.invented import SURNAMES, World, groups, table


def ids(index):
    return dict(index.export().frame.select("id", "cluster_id").rows())


def rows_of(*rows):
    return pl.DataFrame(rows).drop("entity", strict=False)


def things():
    world = World(3)
    products = world.catalogue()
    return table([*products, *map(world.relisted, products[::2])])


def events():
    world = World(4)
    payments = [
        world.entity(
            payee=world.choice(SURNAMES[:8]),
            date=f"2024-{world.randint(1, 12):02}-{world.randint(1, 28):02}",
            amount=f"{world.uniform(1, 900):.2f}",
            reference=f"TX{world.randrange(10**8):08}",
        )
        for _ in range(200)
    ]
    return table([*payments, *payments[:30], *(p | {"payee": None} for p in payments[30:50])])


def test_a_new_index_exports_its_dedupe(people, tmp_path):
    result = onefold.dedupe(people.drop("entity"), index=tmp_path / "index")
    assert onefold.Index.open(tmp_path / "index").export().frame.equals(result.frame)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("people", {}),
        ("whole names", {}),
        ("things", {}),
        ("events", {"entity": "event"}),
        ("people", {"clusterer": "core-edge"}),
        ("things", {"labels": True}),
    ],
)
def test_adds_find_the_entities_and_keep_the_ids(people, indexed, kind, settings):
    names = people.with_columns(name=pl.format("{} {}", "first_name", "last_name"))
    frame = {
        "people": lambda: people,
        "whole names": lambda: names.drop("first_name", "last_name"),
        "things": things,
        "events": events,
    }[kind]()
    if settings.get("labels"):
        settings = {"labels": frame[30:90].select("id", "entity")}
    index = indexed(frame[30:], **settings)
    before = ids(index)
    for start in range(0, 30, 10):
        update = index.add(frame[start : start + 10].drop("entity"))
        assert update.result.frame["id"].equals(frame["id"][start : start + 10])
    assert groups(index.export().frame, "cluster_id") == groups(frame, "entity")
    assert before.items() <= ids(index).items()
    assert update.summary["counts"]["entities"] == frame["entity"].n_unique()


@pytest.mark.parametrize("kind", ["people", "things", "events"])
def test_a_few_rows_are_compared_as_in_the_whole_table(people, tmp_path, kind):
    frame = {"people": lambda: people, "things": things, "events": events}[kind]()
    result = onefold.dedupe(frame.drop("entity"), index=tmp_path / "index")
    index, order = onefold.Index.open(tmp_path / "index"), frame.sort("entity")["id"]
    for one, other in pairwise(order[:13]):
        ours, theirs = index.explain(one, other), result.explain(one, other)
        assert ours.matched == theirs.matched
        assert ours.probability == pytest.approx(theirs.probability, abs=0.02)
        assert [f.other for f in ours.fields] == [f.other for f in theirs.fields]


def test_any_series_of_changes_leaves_the_right_rows_and_entities(people, indexed, tmp_path):
    index, chance = indexed(people[:150]), random.Random(0)
    held = {row["id"]: row for row in people[:150].to_dicts()}
    spare = people[150:].to_dicts()
    for turn in range(12):
        if turn % 4 == 3:
            index.remove(*(held.pop(name)["id"] for name in chance.sample(sorted(held), 3)))
        else:
            names = [*chance.sample(sorted(held), 2), f"n{turn}a", f"n{turn}b"]
            rows = [spare.pop() | {"id": name} for name in names]
            index.add(rows_of(*rows))
            held |= {row["id"]: row for row in rows}
        frame, expected = index.export().frame, pl.DataFrame(list(held.values()))
        assert frame.drop("cluster_id", "confidence").equals(expected.drop("entity"))
        assert groups(frame, "cluster_id") == groups(expected, "entity")
    assert len(list((tmp_path / "index").glob("*.rows"))) <= 3


def test_adding_the_same_rows_again_changes_nothing(people, indexed, tmp_path):
    index, files = indexed(people), sorted((tmp_path / "index").iterdir())
    counts = index.add(index.export().frame[:50]).summary["counts"]
    assert (counts["rows added"], counts["rows changed"]) == (0, 0)
    assert sorted((tmp_path / "index").iterdir()) == files


def test_a_row_joins_two_entities_and_its_removal_parts_them(people, indexed):
    person = World(11).person(first_name="Ottoline", last_name="Quaife")
    home = {name: person[name] for name in ("first_name", "street", "city", "zip", "phone")}
    born = {name: person[name] for name in ("last_name", "birth_date", "email")}
    halves = pl.DataFrame([home | {"id": "a"}, born | {"id": "b"}], infer_schema_length=None)
    index = indexed(pl.concat([people, halves], how="diagonal"))
    a, b = ids(index)["a"], ids(index)["b"]
    assert a != b
    assert index.add(rows_of(person | {"id": "c"})).changes.rows() == [
        ("merge", max(a, b), min(a, b), 1)
    ]
    [(change, _, new, _)] = index.remove("c").changes.rows()
    assert change == "split"
    assert {ids(index)["a"], ids(index)["b"]} == {min(a, b), new}
    assert new > max(a, b)


@pytest.mark.parametrize("kind", ["people", "things", "labelled things"])
def test_no_file_holds_a_removed_value_or_its_hash(people, indexed, tmp_path, kind):
    frame = (people if kind == "people" else things()).drop("entity")
    column, words = frame.columns[1], ["zyxwarbleton", "quorvexandrine", "plimzattervane"]
    marked = [frame.row(0, named=True) | {"id": f"id-{w}", column: w} for w in words[:2]]
    twin = marked[0] | {"id": "twin", frame.columns[-1]: None}
    labels = things()[:60].select("id", "entity") if "labelled" in kind else None
    both = pl.concat([frame, pl.DataFrame([marked[0], twin], frame.schema)])
    index = indexed(both.cast({column: pl.Categorical}), labels=labels)
    index.add(rows_of(marked[1]))
    index.add(rows_of(marked[1] | {column: words[2]}))
    weights = len(index.reader().snapshot.weights["term"])
    index.remove("twin", *(row["id"] for row in marked))
    stored = b"".join(file.read_bytes() for file in (tmp_path / "index").iterdir())
    with zipfile.ZipFile(next((tmp_path / "index").glob("*.model"))) as model:
        stored += b"".join(map(model.read, model.namelist()))
    snapshot = index.reader().snapshot
    for word in words:
        assert word.encode() not in stored
        hashes = text_hashes(pl.Series([word]))
        terms = np.append(keys.value_terms(column, hashes), keys.featurizer_terms(hashes))
        assert not len(snapshot.holders(terms, dead_too=True)[1])
    assert len(snapshot.weights["term"]) < weights or kind != "things"


def test_every_row_can_go_and_others_come(people, indexed):
    index = indexed(people[:100])
    index.remove(*people["id"][:100])
    assert index.export().frame.is_empty()
    assert index.match({"last_name": "Okafor"}) == []
    index.add(people.drop("entity"))
    assert groups(index.export().frame, "cluster_id") == groups(people, "entity")


def test_decisions_and_clean_inputs_hold_after_changes(people, tmp_path):
    same = people.filter(pl.len().over("entity") == 2).sort("entity").drop("entity")
    single = people.filter(pl.len().over("entity") == 1)["id"]
    pairs = [(*same["id"][:2], 0), (*single[:2], 1)]
    decisions = pl.DataFrame(pairs, ["left_id", "right_id", "match"], orient="row")
    onefold.dedupe(people.drop("entity"), decisions=decisions, index=tmp_path / "index")
    index = onefold.Index.open(tmp_path / "index")
    named = people.filter(pl.col("id").is_in([*same["id"][:2], *single[:2]])).drop("entity")
    index.add(
        pl.concat([named.with_columns(zip=pl.lit("99999")), same[:1].with_columns(id=pl.lit("x"))])
    )
    found = ids(index)
    assert [found[one] == found[other] for one, other, _ in pairs] == [False, True]

    shutil.rmtree(tmp_path / "index")
    onefold.dedupe(
        same[:2],
        people.drop("entity").join(same[:2], "id", "anti"),
        clean=[1],
        index=tmp_path / "index",
    )
    index.add(same[:1].with_columns(id=pl.lit("x")))
    assert ids(index)[same["id"][0]] != ids(index)[same["id"][1]]


def test_rules_hold_for_new_rows_and_let_go_with_a_removed_one(people, indexed):
    frame = people.with_columns(ssn=pl.format("s{}", "entity"), card=pl.format("c{}", "entity"))
    one, other = frame.filter(pl.col("entity").is_unique())[:2].to_dicts()
    index = indexed(frame, same_if=["card", "email"], apart_if=["ssn"])
    stranger = World(13).person() | {"id": "x", "card": one["card"], "ssn": None}
    twin = other | {"id": "y", "card": None, "email": None, "ssn": "another"}
    tied = World(14).person() | {"id": "z", "email": stranger["email"], "card": None, "ssn": None}
    index.add(rows_of(stranger, twin))
    index.add(rows_of(tied))
    assert ids(index)["z"] == ids(index)["x"] == ids(index)[one["id"]]
    assert ids(index)["y"] != ids(index)[other["id"]]
    assert index.explain("y", other["id"]).rule == "apart-if ssn"
    with pytest.raises(InputError, match="the rules cannot hold"):
        index.add(rows_of(one | {"id": "w", "ssn": "another"}))
    index.remove("x")
    assert ids(index)["z"] != ids(index)[one["id"]]


def test_a_placeholder_of_the_table_is_none_in_new_rows(people, indexed):
    email = pl.when(pl.row_index() % 8 == 0).then(pl.lit("desk@shop.org")).otherwise("email")
    index = indexed(people.with_columns(email=email))
    index.add(rows_of(World(12).person(email="desk@shop.org") | {"id": "x"}))
    [email] = (field for field in index.explain("x", "r1").fields if field.field == "email")
    assert email.similarity is None


def test_a_few_dates_are_read_as_the_table_writes_them(people, indexed):
    dates = pl.col("birth_date").str.to_date()
    american = people.with_columns(dates.dt.to_string("%m/%d/%Y"))
    row = people.filter(dates.dt.day() < 12, dates.dt.month() == 12).row(0, named=True)
    index = indexed(american)
    index.add(american.filter(id=row["id"]).with_columns(id=pl.lit("x")).drop("entity"))
    assert {field.similarity for field in index.explain("x", row["id"]).fields} <= {1, None}


def test_rows_with_no_id_keep_their_numbers(people, indexed):
    index = indexed(people.drop("id")[:200])
    assert index.add(people.drop("id", "entity")[200:203]).result.frame["id"].to_list() == [
        201,
        202,
        203,
    ]
    index.remove(2, 203)
    index.add(people.drop("id", "entity")[203:204])
    assert index.export().frame["id"].to_list() == [1, *range(3, 203), 204]


def test_a_csv_file_joins_an_index_of_typed_columns(people, indexed, tmp_path):
    typed = people.with_columns(pl.col("birth_date").str.to_date(), id=pl.row_index() + 5000)
    index = indexed(typed[10:])
    typed[:10].drop("entity").rename(str.upper).write_csv(tmp_path / "new.csv")
    index.add(tmp_path / "new.csv")
    assert groups(index.export().frame, "cluster_id") == groups(typed, "entity")
    index.add(typed[:1].drop("entity").with_columns(id=pl.lit("007")))
    assert index.export().frame["id"][-1] == "007"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.with_columns(colour=1), "the column 'colour', which the index lacks"),
        (lambda rows: rows.drop("id"), "no column 'id'"),
        (lambda rows: rows.drop("city"), "updates rows, but has no column 'city'"),
        (lambda rows: pl.concat([rows, rows]), "have the same id"),
    ],
)
def test_bad_rows_are_refused(people, indexed, change, message):
    index = indexed(people)
    with pytest.raises(InputError, match=message):
        index.add(change(people[:3].drop("entity")))


def test_it_tells_of_drift(people, indexed):
    index, rows = indexed(people[:60]), people.drop("entity")
    assert index.add(rows[60:70]).summary["warnings"] == []
    size, gaps = index.add(rows[70:].with_columns(birth_date=pl.lit("?"))).summary["warnings"]
    assert "200 rows have changed since it was fitted on 60" in size
    assert "birth_date has a usable value in 0% of these rows" in gaps


def test_a_refit_keeps_the_ids(people, indexed, tmp_path):
    index = indexed(people[:200])
    index.add(people[200:].drop("entity"))
    before = ids(index)
    with pytest.raises(OutputError, match="which a new dedupe would discard"):
        indexed(people[:200])
    assert ids(indexed(index.export().frame, previous=tmp_path / "index")) == before


def test_the_commands(people, tmp_path, monkeypatch):
    def run(line):
        return CliRunner().invoke(main, line.split())

    monkeypatch.chdir(tmp_path)
    rows, twice = people.drop("entity"), people.filter(pl.col("entity") == 1)
    rows[20:].write_csv("old.csv")
    rows[:20].write_csv("new.csv")
    assert run("dedupe old.csv --index people -o out.csv").exit_code == 0
    assert "rows added    20" in run("add people new.csv --changes changes.csv").stderr
    assert set(pl.read_csv("changes.csv")["change"]) == {"new"}
    assert run(f"explain people {' '.join(twice['id'])}").stdout.count("Matched") == 1
    assert "rows 2" in run(f"match people email={twice['email'].max()} --top 1").stdout
    assert "rows removed  2" in run("remove people r0 r1").stderr
    assert run("export people -o all.parquet").exit_code == 0
    assert groups(pl.read_parquet("all.parquet"), "cluster_id") == groups(people[2:], "entity")
    assert "no row with the id 'r0'" in run("remove people r0 r2").stderr
    assert "is no index" in run("add nowhere new.csv").stderr
    assert "keeps the settings" in run("match people city=x --seed 3").stderr


def test_a_folder_of_other_files_is_left_alone(people, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(OutputError, match="holds other files"):
        onefold.dedupe(people, index=tmp_path)
