"""What a row is taken to stand for, and tables that have no duplicates."""

import datetime

import polars as pl
import pytest

import onefold
from tests.benchmarks.domains import Domains, invented
from tests.invented import GIVEN, TOWNS, groups, mistakes, table


@pytest.fixture(params=range(2))
def world(request):
    return Domains(request.param)


def statement(world):
    payees = [f"{world.word()} Market" for _ in range(40)]
    rows = [
        world.entity(
            date=str(world.day(2024, 1)),
            payee=world.choice(payees),
            amount=f"-{world.uniform(3, 200):.2f}",
        )
        for _ in range(200)
    ]
    for payee in payees[:6]:
        rent = {"payee": payee, "amount": f"-{world.uniform(20, 900):.2f}"}
        rows += [world.entity(date=f"2024-{month:02}-05", **rent) for month in range(1, 7)]
    return rows


def trips(world):
    zones, rows = [f"{world.word()} Park" for _ in range(25)], []
    for _ in range(400):
        start = datetime.datetime(2024, 3, 1) + datetime.timedelta(seconds=world.randrange(10**6))
        minutes = world.randrange(3, 20)
        rows.append(
            world.entity(
                pickup=str(start),
                dropoff=str(start + datetime.timedelta(minutes=minutes)),
                fare=f"{2.5 + minutes / 2:.2f}",
                total=f"{5.8 + minutes / 2:.2f}",
                origin=world.choice(zones),
                destination=world.choice(zones),
            )
        )
    return rows


def postcodes(world):
    rows = []
    for number in range(150):
        town = {"city": f"{world.word()} Falls", "county": sorted(TOWNS)[number // 10]}
        town |= {"lat": f"{world.uniform(30, 33):.5f}", "lon": f"{world.uniform(95, 99):.5f}"}
        count = world.choice([1, 1, 2, 6])
        rows += [world.entity(zip=str(75000 + 10 * number + i), **town) for i in range(count)]
    return rows


def car_models(world):
    rows = []
    for _ in range(120):
        name, engine, first = f"{world.word()} Coupe", world.randrange(12, 50), world.randrange(8)
        rows += [
            world.entity(
                name=name,
                year=str(1990 + first + age),
                litres=f"{engine / 10}",
                weight=f"{40 * engine + world.randrange(900, 1000)}",
            )
            for age in range(world.choice([1, 1, 2, 4]))
        ]
    return rows


def contemporaries(world):
    """A roster, whose members share a birth year, a town and the years of their career."""
    rows = []
    for _ in range(900):
        born, town = world.randrange(1950, 1975), world.choice(sorted(TOWNS))
        rows.append(
            world.entity(
                first_name=world.choice(GIVEN),
                last_name=world.word(),
                birth_year=str(born),
                birth_city=town,
                birth_state=town[:2],
                debut=f"{born + 22}-04-0{world.randrange(1, 4)}",
                retired=f"{born + 30}-09-2{world.randrange(1, 4)}",
            )
        )
    return rows


def flats(world):
    rows = []
    for _ in range(60):
        home, number = world.person(), world.randrange(10, 900)
        street, town = home["street"].split(" ", 1)[1], {"city": home["city"], "zip": home["zip"]}
        units = world.choice([[""], [""], [" Apt 2A", " Apt 2B", " Apt 3A"]])
        rows += [world.entity(address=f"{number} {street}{unit}", **town) for unit in units]
        rows.append(world.entity(address=f"{number + 2} {street}", **town))
    return rows


def similar_firms(world):
    names = [f"{world.word()}{world.word().lower()}" for _ in range(500)]
    names += [f"{name} {world.choice(['Energy', 'Capital', 'Mining'])}" for name in names[:30]]
    return [world.entity(name=f"{name} Inc") for name in names]


TABLES = [statement, trips, postcodes, car_models, contemporaries, flats, similar_firms]


@pytest.mark.parametrize("make", TABLES)
@pytest.mark.parametrize("headers", ["given", "numbered"])
def test_a_table_with_no_duplicates_keeps_its_rows(world, make, headers):
    frame = table(make(world)).drop("entity", "id")
    if headers == "numbered":
        frame.columns = [f"column_{i}" for i in range(1, frame.width + 1)]
    assert onefold.dedupe(frame).summary["counts"]["entities"] >= 0.995 * len(frame)


@pytest.mark.parametrize("make", TABLES)
def test_copies_with_a_typo_are_found_there(world, make):
    rows = make(world)
    name = max(rows[0].keys() - {"entity"}, key=lambda k: sum(map(str.isalpha, rows[0][k])))
    copies = [row | {name: row[name][:5] + row[name][6:]} for row in world.sample(rows, 15)]
    frame = table(rows + copies)
    result = onefold.dedupe(frame.drop("entity"))
    assert onefold.evaluate(result, frame["id", "entity"])["f1"] >= 0.8


def test_a_statement_is_of_payments_and_the_other_reading_is_named(world):
    rows = statement(world)
    assert not mistakes(rows + rows[::9])
    summary = onefold.dedupe(table(rows).drop("entity")).summary
    assert summary["entity"] == "event"
    assert summary["verdict"].startswith("Each row was taken as a payment, so only copies")
    assert "--entity organisation" in summary["verdict"]


def orders(world):
    """Orders of books by people who share homes and employers."""
    firms = [f"{world.word()} {world.word()} Ltd" for _ in range(25)]
    books = [f"The {world.word()} of {world.word()}" for _ in range(30)]
    heads = [world.person(last_name=world.word()) for _ in range(60)]
    people = heads + [world.relative(head) for head in heads[:40]]
    people = [person | {"company": world.choice(firms)} for person in people]
    return [
        person | {"product": world.choice(books), "ordered": str(world.day(2023, 2))}
        for person in people
        for _ in range(3)
    ]


@pytest.mark.parametrize(
    ("entity", "by"),
    [
        (None, ["entity"]),
        ("person", ["entity"]),
        ("household", ["street", "last_name"]),
        ("organisation", ["company"]),
        ("place", ["street", "city"]),
        ("product", ["product"]),
        ("work", ["product"]),
        ("event", ["entity", "product", "ordered"]),
    ],
)
def test_the_entity_decides_what_is_joined(world, entity, by):
    frame = table(orders(world))
    result = onefold.dedupe(frame.drop("entity"), entity=entity)
    assert result.summary["entity"] == (entity or "person")
    assert groups(result.frame, "cluster_id") == groups(frame, by)


def test_editions_are_products_of_one_work(world):
    books = [
        {"title": f"The {world.word()} of {world.word()}", "author": world.name()}
        for _ in range(100)
    ]
    rows = [
        book | {"year": str(world.randrange(1950, 1980) + 35 * edition), "work": number}
        for number, book in enumerate(books)
        for edition in range(1 + (number % 3 == 0))
    ]
    frame = table([row | {"isbn": f"978{world.randrange(10**10):010}"} for row in rows])
    assert onefold.dedupe(frame.drop("work")).summary["counts"]["duplicates"] == 0
    works = onefold.dedupe(frame.drop("work"), entity="work").frame
    assert groups(works, "cluster_id") == groups(frame, "work")


def test_branches_are_places_of_one_organisation(world):
    names = [f"{world.word()} {world.word()} Ltd" for _ in range(80)]
    homes = (world.person() for _ in range(120))
    frame = table([{"name": n, "street": next(homes)["street"]} for n in names + names[:40]])
    assert onefold.dedupe(frame).summary["counts"]["entities"] == 120
    assert onefold.dedupe(frame, entity="organisation").summary["counts"]["entities"] == 80


def test_common_titles_do_not_make_films_events():
    frame = invented("films", 5000)
    result = onefold.dedupe(frame.drop("entity"))
    assert result.summary["entity"] == "work"
    assert onefold.evaluate(result, frame["id", "entity"])["f1"] >= 0.9


def test_an_entity_that_no_column_names_is_refused():
    frame = pl.DataFrame({"width": ["1.5", "2.25"], "height": ["3.5", "4.75"]})
    with pytest.raises(onefold.OnefoldError, match="--type COLUMN=address"):
        onefold.dedupe(frame, entity="household")


def test_a_saved_model_keeps_the_reading(world, tmp_path):
    frame, model = table(statement(world)).drop("entity"), tmp_path / "model.zip"
    by_payee = onefold.dedupe(frame, entity="organisation", save_model=model).frame
    assert onefold.dedupe(frame, model=model).frame.equals(by_payee)
    with pytest.raises(onefold.OnefoldError, match="entity is part of the model"):
        onefold.dedupe(frame, model=model, entity="event")


@pytest.mark.parametrize("header", ["hire_date", "start_date", "debut"])
def test_only_a_header_makes_a_birth_date(world, header):
    frame = table(world.crowd()).drop("entity").rename({"birth_date": header})
    assert onefold.dedupe(frame).summary["columns"][header] == "date"


def test_birth_dates_saved_as_serial_numbers(world):
    days = pl.col("birth_date").str.to_date().cast(pl.Int32) + 25_569
    frame = table(world.crowd()).drop("entity")
    mixed = pl.when(pl.row_index() % 2 == 0).then(days.cast(pl.Float64).cast(pl.String))
    result = onefold.dedupe(frame.with_columns(mixed.otherwise("birth_date").alias("birth_date")))
    assert result.summary["columns"]["birth_date"] == "birth-date"
    assert result.frame["cluster_id"].equals(onefold.dedupe(frame).frame["cluster_id"])


def test_sex_parts_relatives_whose_names_are_a_letter_apart(world):
    crowd = [row | {"sex": "MF"[row["entity"] % 2]} for row in world.crowd(200, 40)]
    for him, her in (("Daniel", "Daniela"), ("Paul", "Paula"), ("Francis", "Frances")):
        brother = world.person(first_name=him, sex="M")
        crowd += [brother, world.relative(brother, "birth_date", first_name=her, sex="F")]
    heads = [world.person(sex="M") for _ in range(10)]
    assert not mistakes(crowd + heads + [world.relative(h, "birth_date", sex="F") for h in heads])


def test_a_firm_among_people_is_one_entity(world):
    blank = {"first_name": None, "last_name": None, "birth_date": None, "email": None}
    firm = world.person() | blank | {"org": "Zenith Payroll Services"}
    gifts = [row | {"org": None} for row in world.crowd()] + [firm] * 300
    assert not mistakes([row | {"given_on": str(world.day(2024, 1))} for row in gifts])
