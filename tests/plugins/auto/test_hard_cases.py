"""The kinds of table that break other tools. Each must come out exactly right, unaided."""

import datetime

import pytest

import onefold
from tests.benchmarks.domains import invented
from tests.invented import NICKNAMES, SURNAMES, World, mistakes, table


@pytest.fixture(params=range(3))
def world(request):
    return World(request.param)


def without(row, *fields):
    return {field: value for field, value in row.items() if field not in fields}


def test_households(world):
    heads = [world.person() for _ in range(25)]
    relatives = [world.relative(head) for head in heads for _ in range(2)]
    sharing_mail = [world.relative(head, "email") for head in heads[:6]]
    repeats = [world.again(person) for person in relatives[:10]]
    assert not mistakes(world.crowd() + heads + relatives + sharing_mail + repeats)


@pytest.mark.parametrize("dropped", [(), ("email",)])
def test_twins(world, dropped):
    elder = [world.person() for _ in range(10)]
    younger = [world.relative(twin, "birth_date") for twin in elder]
    rows = world.crowd() + elder + younger + [world.again(twin) for twin in younger[:3]]
    assert not mistakes([without(row, *dropped) for row in rows])


@pytest.mark.parametrize("digits", [10, 4], ids=["date", "year"])
def test_a_child_named_after_a_parent(world, digits):
    parents = [world.person(birth_date=f"19{50 + i}-03-1{i}") for i in range(8)]
    children = [
        world.relative(parent, "first_name", birth_date=f"19{81 + i}-11-2{i}")
        for i, parent in enumerate(parents)
    ]
    rows = world.crowd() + parents + children
    assert not mistakes([row | {"birth_date": row["birth_date"][:digits]} for row in rows])


def test_chains_of_near_names(world):
    chain = [
        ("Jon", "Marsh"),
        ("John", "Marsh"),
        ("Joan", "Marsh"),
        ("Joan", "March"),
        ("Joann", "March"),
    ]
    home = {"city": "Oakhaven", "zip": "08146"}
    people = [world.person(first_name=given, last_name=last, **home) for given, last in chain]
    assert not mistakes(world.crowd() + people)


def test_a_vague_row_does_not_bridge_two_people(world):
    one = world.person()
    other = world.relative(one)
    vague = one | {"first_name": None, "birth_date": None, "email": None}
    for cluster in mistakes([*world.crowd(), one, other, vague]):
        assert len({row[1] for row in cluster} - {None}) <= 1


@pytest.mark.parametrize(
    "stand_ins",
    [
        {"birth_date": "1900-01-01", "phone": "000-000-0000", "email": "n/a"},
        {"birth_date": "1970-01-01", "phone": "212-555-0100", "email": "desk@example.org"},
    ],
)
def test_placeholders_count_neither_for_nor_against(world, stand_ins):
    strangers = [world.person(**stand_ins) for _ in range(25)]
    known = [world.person() for _ in range(6)]
    assert not mistakes(world.crowd() + strangers + known + [row | stand_ins for row in known])


def test_swapped_name_columns(world):
    def swapped(row):
        return {"first_name": row["last_name"], "last_name": row["first_name"]}

    people = [world.person() for _ in range(16)]
    repeats = [row | swapped(row) | {"phone": None, "email": None} for row in people[:10]]
    mirrors = [world.person(**swapped(row)) for row in people[10:]]
    assert not mistakes(world.crowd() + people + repeats + mirrors)


def test_nicknames(world):
    people = [world.person(first_name=name) for name in NICKNAMES]
    repeats = [row | {"first_name": NICKNAMES[row["first_name"]], "email": None} for row in people]
    twins = [world.relative(row, "birth_date") for row in people[:3]]
    assert not mistakes(world.crowd() + people + repeats + twins)


def test_whole_names_in_any_form(world):
    forms = [
        "{last_name}, {first_name}",
        "Dr. {first_name} {last_name}",
        "{first_name} J. {last_name}",
    ]
    people = [world.person() for _ in range(100)]
    people += [world.relative(person) for person in people[:20]]
    rows = [row | {"name": "{first_name} {last_name}".format(**row)} for row in people]
    rows += [
        row | {"name": world.choice(forms).format(**row), "email": None} for row in people[:30]
    ]
    assert not mistakes([without(row, "first_name", "last_name") for row in rows])


@pytest.mark.parametrize(
    "spelling",
    ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%B %d, %Y", "%d %b %Y", "%Y%m%d", "%Y年%m月%d日"],
)
def test_dates_spelled_many_ways(world, spelling):
    people = [without(world.person(), "street", "phone", "email", "zip") for _ in range(150)]
    born = (datetime.date.fromisoformat(row["birth_date"]) for row in people)
    repeats = [
        row | {"birth_date": day.strftime(spelling)}
        for row, day in zip(people[:40], born, strict=False)
    ]
    assert not mistakes(people + repeats)


@pytest.mark.parametrize("alone", [False, True])
def test_company_suffixes(world, alone):
    forms = ["{} Inc", "{}, Inc.", "{} Incorporated", "The {} Co.", "{} L.L.C.", "{}"]
    firms = [
        world.entity(company=f"{name} {trade}", address=world.person()["street"])
        for name in world.sample(SURNAMES, 50)
        for trade in world.sample(["Steel", "Foods", "Logistics", "Dental", "Software"], 2)
    ]
    rows = [
        row | {"company": world.choice(forms).format(row["company"])} for row in firms + firms[:30]
    ]
    assert not mistakes([without(row, "address") if alone else row for row in rows])


@pytest.mark.parametrize("repeated", [0, 30])
@pytest.mark.parametrize("dropped", [(), ("brand", "price")])
def test_products_that_differ_only_in_size_or_model(world, repeated, dropped):
    products = world.catalogue()
    rows = products + [world.relisted(product) for product in world.sample(products, repeated)]
    assert not mistakes([without(row, *dropped) for row in rows])


def test_empty_columns_and_sparse_rows(world):
    rows = world.crowd()
    blank = dict.fromkeys(without(rows[0], "entity"))
    sparse = [world.entity(**blank | {"city": town}) for town in [None, "Oakhaven"] * 4]
    kept = ("first_name", "last_name", "email", "entity")
    brief = [blank | {field: row[field] for field in kept} for row in rows[30:36]]
    assert not mistakes([row | {"middle_name": None} for row in rows + sparse + brief])


def test_no_duplicates(world):
    assert not mistakes(world.crowd(300, repeated=0))


@pytest.mark.parametrize(("size", "repeated"), [(1, 0), (2, 0), (1, 1), (2, 1), (3, 0)])
def test_a_few_rows(world, size, repeated):
    assert not mistakes(world.crowd(size, repeated))


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_few_products(world, repeated):
    products = world.catalogue(1)
    assert not mistakes(products + [world.relisted(product) for product in products[:repeated]])


def test_all_rows_identical(world):
    assert not mistakes([world.person()] * 40)
    assert not mistakes(world.catalogue(1)[:1] * 40)


def test_one_entity_many_times(world):
    person = world.person()
    assert not mistakes([*world.crowd(), *(world.again(person) for _ in range(60))])


def test_leading_zeros_lost_in_a_spreadsheet(world):
    people = [world.person() | {"account": f"{world.randrange(10**6):08}"} for _ in range(120)]
    people = [without(row, "street", "phone", "email", "birth_date") for row in people]
    repeats = [row | {f: row[f].lstrip("0") for f in ("zip", "account")} for row in people[:25]]
    assert not mistakes(people + repeats)


def test_bookkeeping_is_no_evidence(world):
    rows = [
        row | {"row_number": str(i), "created_at": f"2026-05-{i % 28 + 1:02} 10:{i % 60:02}:00"}
        for i, row in enumerate(world.crowd())
    ]
    assert not mistakes(rows)


def test_chinese_in_both_scripts(world):
    traditional = str.maketrans("张刘陈杨伟丽军龙华区号乐", "張劉陳楊偉麗軍龍華區號樂")
    traditional |= str.maketrans("0123456789", "０１２３４５６７８９")
    people = [
        world.entity(
            姓名=world.choice("张刘陈杨王李") + "".join(world.sample("伟丽军龙华明静涛芳", 2)),
            出生日期=world.person()["birth_date"],
            地址=f"{world.choice('东西南北')}城区{world.choice('长永安')}乐路"
            f"{world.randrange(1, 999)}号",
            手机=f"138{world.randrange(10**8):08}",
        )
        for _ in range(150)
    ]
    repeats = [
        {k: v if k == "entity" else v.translate(traditional) for k, v in row.items()}
        for row in people[:30]
    ]
    assert not mistakes(people + [row | {"手机": None} for row in repeats])


@pytest.mark.parametrize("alphabet", ["абцдефгхийклмнопярстувшжыз", "αβψδεφγηιξκλμνοπϙρστθωϝχυζ"])
def test_other_alphabets(world, alphabet):
    letters = str.maketrans("abcdefghijklmnopqrstuvwxyz", alphabet)
    heads = [world.person() for _ in range(15)]
    rows = [without(row, "email") for row in world.crowd() + heads + [*map(world.relative, heads)]]
    named = ("first_name", "last_name", "street", "city")
    assert not mistakes(
        [row | {f: row[f].lower().translate(letters) for f in named} for row in rows]
    )


def test_headers_that_say_nothing(world):
    heads = [world.person() for _ in range(20)]
    rows = world.crowd() + heads + [world.relative(head) for head in heads]
    assert not mistakes(
        [
            {k if k == "entity" else f"v{i}": v for i, (k, v) in enumerate(row.items())}
            for row in rows
        ]
    )


@pytest.mark.parametrize("located_by", ["address", "coordinates"])
def test_branches_of_a_chain(world, located_by):
    def shop(name):
        owner = world.person()
        place = {
            "address": {field: owner[field] for field in ("street", "city", "phone")},
            "coordinates": {"lat": world.uniform(40, 50), "lon": world.uniform(2, 12)},
        }
        return world.entity(name=name, **place[located_by])

    names = [f"{name} {world.choice(['Bakery', 'Books', 'Garage'])}" for name in SURNAMES[::3]]
    shops = [shop(name) for name in names + names[:8] * 2]
    repeats = [row | {"name": f"The {row['name']}"} for row in world.sample(shops, 25)]
    assert not mistakes(shops + repeats)


def test_things_without_a_name_stay_alone(world):
    products = world.catalogue()
    nameless = [world.entity(title=None, brand=b, price=None) for b in ["Altavo", "Nuvo", None] * 3]
    assert not mistakes([*products, *map(world.relisted, products[:40]), *nameless])


def test_a_wide_table(world):
    rows = [row | {f"flag{i}": world.choice("yn") for i in range(120)} for row in world.crowd()]
    assert not mistakes(rows)


def test_columns_about_the_order_and_not_the_product(world):
    products = world.catalogue()
    rows = [
        row
        | {"order_no": f"SO-{i * 37 + 10_000}", **{f"n{k}": world.randrange(60) for k in range(5)}}
        for i, row in enumerate([*products, *map(world.relisted, products[::3])])
    ]
    assert not mistakes(rows)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    ("kind", "least"),
    {"companies": 0.95, "payments": 0.97, "places": 0.97, "films": 0.92, "names": 0.88}.items(),
)
def test_sister_companies_monthly_invoices_neighbours_sequels_and_bare_names(kind, least, seed):
    frame = invented(kind, 600, seed)
    result = onefold.dedupe(frame.drop("entity"))
    assert onefold.evaluate(result, frame["id", "entity"])["f1"] >= least


@pytest.mark.parametrize("families", [10, 150, 280])
def test_a_catalogue_of_nothing_but_variants(world, families):
    assert not mistakes(world.catalogue(families))


def test_only_the_vague_row_is_in_doubt_between_two_relatives(world):
    grace = world.person(first_name="Grace")
    family = [grace, world.relative(grace, first_name="Goran")]
    vague = grace | {"first_name": "G", "birth_date": None, "email": None}
    rows = [*world.crowd(), *family, *(row | {"zip": None} for row in family), vague]
    result = onefold.dedupe(table(rows).drop("entity")).frame.filter(phone=grace["phone"])
    assert result.filter(result["confidence"] < 0.9)["first_name"].to_list() == ["G"]
