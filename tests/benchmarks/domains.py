"""Invented tables of any size, in domains that no public benchmark here covers.

Each kind yields the rows of a few related entities at a time: the near misses that come with the
domain, and some of them entered again as another source would write them.
"""

import datetime

import polars as pl

from tests.invented import GIVEN, SURNAMES, TOWNS, World, table

_TRADES = "Logistics Foods Dental Roofing Software Motors Textiles Capital Print Energy Travel"
_VENUES = "Cafe Bakery Pharmacy Hotel Garage Library Clinic Gym Cinema Market"
_NOUNS = """Night River Summer Stranger House War Road King Shadow Garden Letter Island Winter Fire
Promise Daughter Storm City Secret Dream Train Mountain Song Thief Harvest Mirror Bridge Wolf"""
_ADJECTIVES = "Last Silent Long Red Broken Hidden Wild Golden Little Cold Lost Final Dark Distant"


class Domains(World):
    def word(self):
        syllables = (self.choice("bcdfghklmnprstvz") + self.choice("aeiou") for _ in range(3))
        return ("".join(syllables) + self.choice(["", "n", "r", "s", "l"])).title()

    def name(self):
        return f"{self.choice(GIVEN)} {self.choice([self.word(), self.choice(SURNAMES)])}"

    def day(self, first_year, years):
        return datetime.date(first_year, 1, 1) + datetime.timedelta(self.randrange(365 * years))

    def repeated(self, rows, changes):
        """A quarter of the rows come once or twice more, each with two of their `changes`."""
        chosen = [row for row in rows if self.random() < 0.25 for _ in range(self.randint(1, 2))]
        return rows + [
            row | {k: v for change in self.sample(changes(row), 2) for k, v in change.items()}
            for row in chosen
        ]

    def companies(self):
        """Sister companies share a name and an address, and differ in their trade."""
        stem, seat = self.choice([self.word(), self.word(), self.choice(SURNAMES)]), self.person()
        rows = [
            self.entity(
                company=f"{stem} {trade} {self.choice(['Ltd', 'Inc', 'LLC'])}",
                address=seat["street"],
                city=seat["city"],
                phone=self.person()["phone"],
                website=f"www.{stem}{trade}.example".lower(),
            )
            for trade in self.sample(_TRADES.split(), self.choice([1, 1, 1, 1, 2, 3]))
        ]
        return self.repeated(
            rows,
            lambda row: [
                {"company": row["company"].rpartition(" ")[0].upper()},
                {"company": self.typo(row["company"])},
                {"address": row["address"].replace("Street", "St")},
                {"address": self.person()["street"]},
                {"phone": None},
                {"website": None},
            ],
        )

    def payments(self):
        """A supplier's invoices are often for the same amount, a month apart."""
        supplier, day = f"{self.word()} {self.choice(_TRADES.split())}", self.day(2024, 2)
        number, fixed = self.randrange(10**5, 10**6), self.random() < 0.4
        amounts = [f"{self.uniform(20, 9000):.2f}" for _ in range(self.randint(1, 6))]
        rows = [
            self.entity(
                supplier=supplier,
                invoice=f"INV-{number + month * self.randint(1, 40) + 40 * month**2}",
                date=str(day + datetime.timedelta(30 * month)),
                amount=amounts[0] if fixed else amount,
            )
            for month, amount in enumerate(amounts)
        ]
        return self.repeated(
            rows,
            lambda row: [
                {"supplier": f"{supplier.upper()} LTD"},
                {"supplier": self.typo(supplier)},
                {"invoice": row["invoice"].replace("-", " ")},
                {"invoice": row["invoice"].removeprefix("INV-")},
                {"date": str(datetime.date.fromisoformat(row["date"]) + datetime.timedelta(2))},
            ],
        )

    def places(self):
        """A chain's branches share a name, and its neighbours a street."""
        name, rows = f"{self.word()} {self.choice(_VENUES.split())}", []
        for _ in range(self.choice([1, 1, 1, 2, 5])):
            spot = self.person()
            north = 50 + sorted(TOWNS).index(spot["city"]) / 4 + self.uniform(0, 0.1)
            where = {"lat": f"{north:.5f}", "lon": f"{self.uniform(4, 4.1):.5f}"}
            where |= {"address": spot["street"], "city": spot["city"]}
            rows.append(self.entity(name=name, **where))
            if self.random() < 0.2:
                rows.append(self.entity(name=f"{self.word()} {name.split()[1]}", **where))
        return self.repeated(
            rows,
            lambda row: [
                {"name": " ".join(row["name"].split()[::-1])},
                {"name": self.typo(row["name"])},
                {"name": f"{row['name']} {row['city']}"},
                {"address": None},
                {"lat": f"{float(row['lat']) + self.uniform(-3e-4, 3e-4):.4f}"},
            ],
        )

    def films(self):
        """Sequels share a director, and remakes a title."""
        adjective, nouns = self.choice(_ADJECTIVES.split()), self.sample(_NOUNS.split(), 2)
        forms = [f"The {adjective} {nouns[0]}", f"The {nouns[0]} of {self.word()}", self.word()]
        title, year, director = self.choice(forms), self.randrange(1950, 2015), self.name()
        films = [(title, year, director)]
        films += [(f"{title} 2", year + 3, director)] * (self.random() < 0.15)
        films += [(title, year + 11, self.name())] * (self.random() < 0.1)
        rows = [
            self.entity(title=t, year=str(y), director=d, minutes=str(self.randrange(80, 150)))
            for t, y, d in films
        ]
        return self.repeated(
            rows,
            lambda row: [
                {"title": row["title"].removeprefix("The ")},
                {"title": self.typo(row["title"])},
                {"year": str(int(row["year"]) + 1)},
                {"director": ", ".join(row["director"].split()[::-1])},
                {"director": None},
                {"minutes": str(int(row["minutes"]) + self.randint(-3, 3))},
            ],
        )

    def names_alone(self):
        """One column. Relatives share a surname."""
        surname = self.word()
        given = self.sample(GIVEN, self.choice([1, 1, 2]))
        return self.repeated(
            [self.entity(name=f"{first} {surname}") for first in given],
            lambda row: [
                {"name": row["name"].upper()},
                {"name": ", ".join(row["name"].split()[::-1])},
                {"name": f"Dr. {row['name']}"},
                {"name": self.typo(row["name"])},
            ],
        )

    def products(self):
        maker = "".join(self.choices(SURNAMES, k=2))
        products = [
            row | {"title": row["title"].replace(row["brand"], maker), "brand": maker}
            for row in self.catalogue(10)
        ]
        return products + [self.relisted(product) for product in self.sample(products, 6)]

    def person(self, **fixed):
        self.names.clear()  # here, people lend only their addresses and phones
        return super().person(**fixed)


KINDS = {
    "companies": Domains.companies,
    "payments": Domains.payments,
    "places": Domains.places,
    "films": Domains.films,
    "names": Domains.names_alone,
    "products": Domains.products,
}


def invented(kind, size, seed=0) -> pl.DataFrame:
    world, rows = Domains(seed), []
    while len(rows) < size:
        rows += KINDS[kind](world)
    return table(rows[:size])


def write(kind, size, folder):
    frame = invented(kind, size)
    frame.drop("entity").write_csv(folder / "records.csv")
    frame.select("id", "entity").write_csv(folder / "truth.csv")
    return folder
