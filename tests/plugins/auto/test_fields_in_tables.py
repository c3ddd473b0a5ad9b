"""What values mean for whole tables: identifiers, sibling columns, names and scripts."""

import polars as pl
import pytest
from stdnum import isbn

import onefold
from onefold_auto.types.spelling import soundex
from tests.invented import GIVEN, SURNAMES, World, link_errors, mistakes, table


@pytest.fixture(params=range(2))
def world(request):
    return World(request.param)


def only(row, *fields):
    return {field: row[field] for field in (*fields, "entity")}


def test_a_phone_in_the_other_column_or_an_email_in_a_list(world):
    people = [world.person() | {"mobile": world.person()["phone"]} for _ in range(150)]
    namesakes = [
        world.person(
            first_name=p["first_name"], last_name=p["last_name"], birth_date=f"19{10 + i}-02-17"
        )
        for i, p in enumerate(people[:12])
    ]
    moved = [only(p, "first_name", "last_name") | {"mobile": p["phone"]} for p in people[:6]]
    listed = [
        only(p, "first_name", "last_name") | {"email": f"x{i}@example.net; {p['email']}"}
        for i, p in enumerate(people[6:12])
    ]
    repeats = [world.again(person) for person in people[20:40]]
    assert not mistakes(people + namesakes + moved + listed + repeats)


def test_a_list_column_is_a_list():
    world = World(0)
    people = world.crowd()
    namesake = world.person(first_name=people[30]["first_name"], last_name=people[30]["last_name"])
    rows = [row | {"email": [row["email"]] if row["email"] else []} for row in [*people, namesake]]
    emails = ["work@example.net", people[30]["email"]]
    assert not mistakes([*rows, only(people[30], "first_name", "last_name") | {"email": emails}])


@pytest.mark.parametrize("column", ["maiden_name", "aliases"])
def test_a_former_name_in_its_own_column(world, column):
    people = [only(p, "first_name", "last_name", "birth_date", "city") for p in world.crowd()]
    first = "{first_name} " * (column == "aliases")
    married = [
        p | {"last_name": world.choice(SURNAMES), column: (first + "{last_name}").format(**p)}
        for p in people[30:38]
    ]
    assert not mistakes(people + married)


def test_a_couples_card_is_neither_of_them(world):
    wives = [world.person() for _ in range(8)]
    husbands = [world.relative(wife) for wife in wives]
    cards = [
        world.entity(**wife | {"first_name": f"{wife['first_name']} & {husband['first_name']}"})
        | {"email": None, "birth_date": None}
        for wife, husband in zip(wives, husbands, strict=True)
    ]
    assert not mistakes(world.crowd() + wives + husbands + cards)


def test_newborns(world):
    babies = [world.person() for _ in range(6)]
    unnamed = [baby | {"first_name": "Baby Girl", "email": None} for baby in babies]
    twin = world.person(first_name="Baby A", email=None)
    other = world.relative(twin, "birth_date", first_name="Baby B", email=None)
    assert not mistakes([*world.crowd(), *babies, *unnamed, twin, other])


def test_whole_names_in_other_arrangements(world):
    people = [world.person() for _ in range(150)]
    forms = ["{0} {1} {2}", "{0} {1} de {2}", "{3} {0} {1}", "{1} {0}", "{0} van {1}"]

    def named(person, form="{0} {1}"):
        words = person["first_name"], person["last_name"], *map(world.choice, (SURNAMES, GIVEN))
        return only(person, "birth_date", "city") | {"name": form.format(*words)}

    longer = [named(person, forms[i % 5]) for i, person in enumerate(people[:30])]
    assert not mistakes([*map(named, people), *longer])


def test_national_ids_part_namesakes_with_one_birthday(world):
    def numbered(person):
        return person | {"national_id": str(world.randrange(10**10, 10**11))}

    people = [numbered(world.person()) for _ in range(150)]
    namesakes = [
        numbered(world.person(**only(p, "first_name", "last_name", "birth_date")))
        for p in people[:4]
    ]
    moved = [
        world.person() | only(p, "first_name", "birth_date", "national_id") for p in people[4:8]
    ]
    repeats = [world.again(person) for person in people[10:40]]
    assert not mistakes(people + namesakes + moved + repeats)


def books(world):
    def book(i):
        number = isbn.to_isbn13(f"3{world.randrange(10**8):08}")
        title = "The {} of {}: {} and {}".format(*world.sample(SURNAMES, 4))
        return world.entity(title=title, author=world.choice(SURNAMES), isbn=number, year=1950 + i)

    return [book(i % 70) for i in range(120)]


def test_an_isbn_joins_a_terse_entry_but_not_a_books_chapters(world):
    shelf = books(world)
    terse = [
        only(book, "author")
        | {"title": book["title"].split(":")[0], "isbn": isbn.to_isbn10(book["isbn"])}
        for book in shelf[:10]
    ]
    repeats = [book | {"title": book["title"].upper(), "year": None} for book in shelf[10:30]]
    chapters = [
        world.entity(**other | {"isbn": shelf[40 + i % 2]["isbn"]})
        for i, other in enumerate(books(world)[:7])
    ]
    assert not mistakes(shelf + terse + repeats + chapters)


def test_a_saved_model_keeps_its_identifier(tmp_path):
    shelf = books(World(0))
    terse = [only(book, "author", "isbn") for book in shelf[:10]]
    rows = shelf + terse + [book | {"year": None} for book in shelf[10:30]]
    onefold.dedupe(table(rows).drop("entity"), save_model=tmp_path / "model.zip")
    assert not mistakes(rows, model=tmp_path / "model.zip")


def test_surnames_written_by_ear_share_a_key():
    assert soundex(pl.Series(["berkshire", "burkshire", "robert", "rubin"])).to_list() == [
        *("b626", "b626", "r163", "r15")
    ]


def test_an_acronym_needs_a_shared_contact(world):
    def body(name):
        return only(world.person(), "street", "phone") | {"name": name}

    towns = world.sample(SURNAMES, 100)
    bodies = [body(f"{town} Institute of {world.choice(SURNAMES)} Studies") for town in towns]
    short = [
        row | {"name": "".join(word[0] for word in row["name"].split() if word != "of")}
        for row in bodies[:12]
    ]
    repeats = [row | {"phone": None} for row in bodies[20:40]]
    assert not mistakes(bodies + short[:8] + repeats + [body(row["name"]) for row in short[8:]])


# Each is unlike the standard romanisation in some letters, and the last two drop vowels.
SCRIPTS = {
    "Cyrillic": "абкдефгхийклмнопкрстувукыз",
    "Greek": "αβκδεφγχιζκλμνοπκρστυβωξυζ",
    "Hebrew": "_בקד_פגהיגכלמנופקרסטובוקיז",
    "Arabic": "ابكد_فغهيجكلمنوبقرستوفوكيز",
}


@pytest.mark.parametrize("letters", SCRIPTS.values(), ids=SCRIPTS)
def test_a_link_learns_how_another_script_spells(letters):
    world, spelling = World(0), str.maketrans("abcdefghijklmnopqrstuvwxyz", letters)
    people = [world.person() for _ in range(360)]
    names = [only(p) | {"name": f"{p['first_name']} {p['last_name']}"} for p in people]
    foreign = [n | {"name": n["name"].lower().translate(spelling).replace("_", "")} for n in names]
    missed, false = link_errors(names[:330], foreign[30:])
    assert missed <= 45
    assert false <= 3


def test_strangers_in_another_script_teach_nothing():
    world, spelling = World(0), str.maketrans("abcdefghijklmnopqrstuvwxyz", SCRIPTS["Cyrillic"])

    def word():
        return "".join(world.choice("bdgklmnprst") + world.choice("aeiou") for _ in range(3))

    names = [f"{word()} {word()}" for _ in range(800)]
    foreign = [world.entity(name=name.translate(spelling)) for name in names[400:]]
    assert link_errors([world.entity(name=name) for name in names[:400]], foreign) == (0, 0)


def test_a_look_up_in_the_other_script():
    frame = table(World(0).crowd()).drop("entity")
    row = {"id": "x", "first_name": "Олег", "last_name": "Горшков", "birth_date": "1971-02-03"}
    finder = onefold.Finder.open(
        onefold.dedupe(pl.concat([frame, pl.DataFrame([row])], how="diagonal"))
    )
    best = finder.match({"first_name": "Олег", "last_name": "Горшкоф", "birth_date": "1971-02-03"})
    assert best[0].id == "x"
    assert best[0].probability > 0.5


def test_an_address_in_one_cell_meets_one_in_five(world):
    people = [world.person(last_name=world.choice(SURNAMES[:12])) for _ in range(200)]
    whole, parted = [], []
    for p in people:
        number, street = p["street"].split(" ", 1)
        unit = f"Apt {world.randrange(1, 30)}"
        name = only(p, "first_name", "last_name")
        whole.append(name | {"address": f"{p['street']}, {unit}, {p['city']} {p['zip']}"})
        parted.append(
            name | only(p, "zip", "city") | {"house_number": number, "street": street, "unit": unit}
        )
    assert link_errors(whole[:180], parted[20:]) == (0, 0)
