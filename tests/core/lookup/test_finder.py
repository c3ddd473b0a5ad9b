import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import polars as pl
import pytest
from click.testing import CliRunner

import onefold
from onefold import Finder, InputError
from onefold.cli.main import main
from tests.invented import World, table


def cells(row, *columns):
    return {column: row[column] for column in columns or row.keys() - {"entity"}}


@pytest.fixture(scope="module")
def people():
    return World(5).crowd(300, 60)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("index")


@pytest.fixture(scope="module")
def result(people, folder):
    return onefold.dedupe(table(people).drop("entity"), index=folder)


@pytest.fixture(scope="module", params=["result", "index in memory", "mapped index"])
def finder(request, result, folder):
    opener = onefold.Index if request.param == "mapped index" else Finder
    return opener.open(result if request.param == "result" else folder)


@pytest.fixture(scope="module")
def entity_of(people):
    return dict(table(people).select("id", "entity").rows())


@pytest.mark.parametrize(
    "columns",
    [(), ("first_name", "last_name", "birth_date"), ("email",), ("last_name", "street", "phone")],
)
def test_a_person_is_found_from_any_telling_fields(finder, people, entity_of, columns):
    world = World(6)
    for person in people[:20]:
        asked = cells(person if columns else world.again(person), *columns)
        assert entity_of[finder.match(asked)[0].id] == person["entity"]


def test_a_match_has_the_probability_and_reasons_of_the_same_pair_in_the_table(
    finder, result, people
):
    rows = table(people).filter(entity=people[100]["entity"])
    [best, *_] = finder.match(cells(people[100]))
    explained = result.explain(rows["id"][0], best.id)
    assert best.probability == pytest.approx(explained.probability)
    if isinstance(finder, Finder):
        assert best.fields == explained.fields
    # An index counts the record among the holders of its values, as if it were added.
    for ours, theirs in zip(best.fields, explained.fields, strict=True):
        assert ours == replace(theirs, weight=pytest.approx(theirs.weight, abs=1))
    assert (best.cluster_id, best.size) == (result.frame.filter(id=best.id)["cluster_id"][0], 1)


def test_each_of_two_fields_that_need_each_other_is_a_reason(finder, people):
    [best, *_] = finder.match(cells(people[100], "last_name", "birth_date"))
    assert {field.field for field in best.fields if field.weight > 1} == {"last_name", "birth_date"}


def test_other_spellings_of_cells_and_headers_change_nothing(finder, people):
    person = people[100]
    year, month, day = person["birth_date"].split("-")
    other = {"Last Name": f" {person['last_name'].upper()}", "birth_date": f"{year}/{month}/{day}"}
    plain = finder.match(cells(person, "last_name", "birth_date"))
    assert [(m.id, m.probability) for m in finder.match(other)] == [
        (m.id, m.probability) for m in plain
    ]


def test_a_relative_is_listed_but_is_no_match(finder, people, entity_of):
    [best, *_] = finder.match(cells(World(7).relative(people[100], first_name="Ottoline")))
    assert entity_of[best.id] == people[100]["entity"]
    assert best.probability < 0.1


def test_threads_do_not_see_each_other(finder, people):
    asked = [cells(World(8).again(person)) for person in people[:24]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(finder.match, asked)) == list(map(finder.match, asked))


def test_whole_names_and_things_are_found_too():
    world = World(9)
    name = pl.format("{} {}", "first_name", "last_name")
    named = table(world.crowd()).select("id", "entity", "birth_date", "city", name=name)
    products = world.catalogue()
    asked = {
        "people": (named, named.drop("id").to_dicts()[:20]),
        "things": (table(products), [world.relisted(product) for product in products[:20]]),
    }
    for frame, records in asked.values():
        finder = Finder.open(onefold.dedupe(frame.drop("entity")))
        for record in records:
            [best] = finder.match(cells(record), top=1)
            assert frame.filter(id=best.id)["entity"][0] == record["entity"]


def test_inputs_whose_ids_clash_can_be_searched(people):
    halves = (table(half).drop("entity") for half in (people[:150], people[150:]))
    [best, *_] = Finder.open(onefold.dedupe(*halves)).match(cells(people[100]))
    assert best.id.startswith("input 1:r")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"colour": "red"}, "no column 'colour'"),
        ({"city": "n/a", "id": "r1"}, "no value to look up"),
        ({"city": {"name": "Oakhaven"}}, "must be text"),
    ],
)
def test_a_bad_record_is_refused(finder, record, message):
    with pytest.raises(InputError, match=message):
        finder.match(record)


def test_the_command_prints_reasons_or_json(tmp_path, result, people, entity_of):
    result.write(path := tmp_path / "result.csv")
    command = ["match", str(path), f"email={people[100]['email']}", "--top=1"]
    assert "similarity" in CliRunner().invoke(main, command).stdout
    [best] = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    assert entity_of[best["id"]] == people[100]["entity"]
