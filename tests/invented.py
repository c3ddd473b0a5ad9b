"""Invented tables with known answers. Every row carries its true `entity`."""

import datetime
import random

import polars as pl

import onefold

NICKNAMES = {
    "Robert": "Bob", "William": "Bill", "Margaret": "Peggy", "Elizabeth": "Beth", "James": "Jim",
    "Katherine": "Kate", "Richard": "Dick", "Edward": "Ted", "Susan": "Sue", "Anthony": "Tony",
}  # fmt: skip
_MORE_NAMES = """Alice Brian Carol David Emma Frank Grace Henry Irene Kevin Laura Martin Nancy Oscar
Paula Quentin Rachel Samuel Teresa Victor Wendy Xavier Yvonne Zachary Amara Bashir Chiara Dmitri
Esi Farida Goran Hana Ines Jorge Keiko Lars Mirela Noor Pavel Sunita"""
GIVEN = [*NICKNAMES, *_MORE_NAMES.split()]
_STARTS = "Ash Bram Cald Dun Ever Fen Gold Hart Ing Kirk Lang Mar Nor Oak Pen Rad Sel Thorn Wick"
_ENDS = "by ford well ton ham wood ley more stead croft field worth ridge man brook shaw"
SURNAMES = [start + end for start in _STARTS.split() for end in _ENDS.split()]
TOWNS = {f"{start}haven": f"0{4103 + 311 * i}" for i, start in enumerate(_STARTS.split())}


class World(random.Random):
    """A seeded source of people and products, none of them the same as an earlier one."""

    def __init__(self, seed):
        super().__init__(seed)
        self.entities = 0
        self.names = set()

    def entity(self, **fields):
        self.entities += 1
        return {**fields, "entity": self.entities}

    def person(self, **fixed):
        given, surname = self.choice(GIVEN), self.choice(SURNAMES)
        given, surname = fixed.get("first_name", given), fixed.get("last_name", surname)
        if (given, surname) in self.names and not {"first_name", "last_name"} <= fixed.keys():
            return self.person(**fixed)
        self.names.add((given, surname))
        town = self.choice(sorted(TOWNS))
        fields = {
            "first_name": given,
            "last_name": surname,
            "birth_date": str(
                datetime.date(1940, 1, 1) + datetime.timedelta(self.randrange(23_000))
            ),
            "street": f"{self.randrange(1, 3000)} {self.choice(SURNAMES)} Street",
            "city": town,
            "zip": TOWNS[town],
            "phone": f"{self.randrange(201, 990)}-555-{self.randrange(10_000):04}",
            "email": f"{given}.{surname}{self.randrange(1000)}@example.org".lower(),
        }
        return self.entity(**(fields | fixed))

    def relative(self, person, *shared, **fixed):
        """Someone else in the same home."""
        home = ("last_name", "street", "city", "zip", "phone", *shared)
        return self.person(**{field: person[field] for field in home}, **fixed)

    def typo(self, text):
        i = self.randrange(1, len(text) - 2)
        return self.choice(
            [text[:i] + text[i + 1 :], text[:i] + text[i + 1] + text[i] + text[i + 2 :]]
        )

    def again(self, person):
        """The same person, entered once more with a few differences."""
        changes = [
            {"last_name": self.typo(person["last_name"])},
            {"last_name": person["last_name"].upper()},
            {"street": person["street"].replace("Street", "St.")},
            {"phone": person["phone"].replace("-", "")},
            {"phone": None},
            {"email": None},
        ]
        return person | self.choice(changes) | self.choice(changes)

    def crowd(self, size=150, repeated=20):
        people = [self.person() for _ in range(size)]
        return people + [self.again(person) for person in people[:repeated]]

    def catalogue(self, families=40):
        """Products that come in several sizes or models, and differ in nothing else."""
        kinds = {
            "Olive Oil": ["250 ml", "500 ml", "750 ml"],
            "Memory Card": ["32 GB", "64 GB", "128 GB"],
            "Cordless Drill": ["KD-310", "KD-312", "KD-310X"],
            "Ground Coffee": ["0.5 kg", "1 kg", "1.5 kg"],
            "Desk Lamp": ["Black", "White", "Green"],
        }
        products = []
        for line in self.sample(SURNAMES, families):
            brand, kind = self.choice(["Altavo", "Brimtek", "Corvane"]), self.choice(sorted(kinds))
            products += [
                self.entity(
                    title=f"{brand} {line} {kind} {variant}",
                    brand=brand,
                    price=f"{self.uniform(5, 90):.2f}",
                )
                for variant in kinds[kind]
            ]
        return products

    def relisted(self, product):
        """The same product as another shop would list it."""
        brand, name = product["title"].split(" ", 1)
        squeezed = name.replace(" ml", "ml").replace(" GB", "GB").replace("KD-", "KD")
        title = self.choice([f"{squeezed} by {brand}", f"{brand} {squeezed}".upper()])
        price = f"{float(product['price']) * self.uniform(0.96, 1.04):.2f}"
        return product | {"title": title, "price": price}


def mistyped(row, chance):
    """The row with one letter in place of a character of one of its longer cells."""
    long = [name for name, cell in row.items() if name != "entity" and len(cell or "") > 4]
    if not long:
        return row
    name = chance.choice(long)
    place = chance.randrange(1, len(row[name]))
    return row | {name: row[name][:place] + chance.choice("aeinr") + row[name][place + 1 :]}


def table(rows, prefix="r"):
    """The rows in a shuffled order, with ids."""
    rows = random.Random(0).sample(rows, len(rows))
    frame = pl.DataFrame(rows, infer_schema_length=None)
    return frame.select(pl.format(prefix + "{}", pl.row_index()).alias("id"), pl.all())


def groups(frame, label):
    return {frozenset(ids) for ids in frame.group_by(label).agg("id")["id"].to_list()}


def mistakes(rows, **settings):
    """The rows of every cluster that is not exactly an entity."""
    frame = table(rows)
    result = onefold.dedupe(frame.drop("entity"), **settings).frame
    wrong = groups(result, "cluster_id") - groups(frame, "entity")
    return [frame.filter(pl.col("id").is_in(sorted(ids))).rows() for ids in wrong]


def link_errors(left, right, **settings):
    """The numbers of missed and of false links."""
    left, right = table(left, "l"), table(right, "r")
    links = onefold.link(left.drop("entity"), right.drop("entity"), **settings).frame
    found = set(links.select("left_id", "right_id").rows())
    true = set(left.join(right, "entity").select("id", "id_right").rows())
    return len(true - found), len(found - true)
