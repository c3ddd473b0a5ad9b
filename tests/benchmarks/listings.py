"""Invented texts in which one thing is worded in many ways: shops' offers, and affiliations.

Each seed draws its own habits, such as how many rows a thing has and how much noise they carry.
"""

import itertools

import polars as pl

from tests.benchmarks.domains import Domains


class Listings(Domains):
    def words(self, count):
        return [self.word()[: self.randint(4, 7)].lower() for _ in range(count)]

    def common(self, words, count=1):
        """Drawn by Zipf's law."""
        return self.choices(words, [1 / (rank + 2) for rank in range(len(words))], k=count)

    def sizes(self, mean):
        """How many rows each thing has."""
        while True:
            yield 1 + min(int((mean - 1) * self.lognormvariate(-0.5, 1) + self.random()), 150)

    def code(self, series, number):
        return f"{series[0]}{series[1] + number * series[2]}{series[3]}"

    def offers(self, size):
        brands, kinds, filler = self.words(12), self.words(8), self.words(250)
        colours, units = self.words(8), ["gb", *self.words(3)]
        shops = [self.words(self.choice([0, 0, 1, 3])) for _ in range(self.randint(3, 15))]
        sizes = self.sizes(self.choice([1.3, 2, 3, 6, 12]))
        noise, coded = self.choice([0.5, 1.5, 3, 5]), self.choice([0.3, 0.8, 1, 1])
        sized, rows = self.choice([0, 0.3, 0.8]), []
        while len(rows) < size:
            brand, kind = self.common(brands)[0], self.common(kinds)[0]
            line = self.words(self.choice([0, 1, 1, 2]))
            letters = "".join(self.choices("abcdefghklmnprstwxz", k=self.randint(1, 3)))
            letters *= self.random() < 0.75
            series = (
                letters,
                self.randrange(10, 9000),
                self.choice([1, 10]),
                self.choice(["", "", "x"]),
            )
            has_code = self.random() < coded or not line
            for number in range(self.choice([1, 1, 2, 3, 6])):
                model = (
                    self.code(series, number) if has_code else self.common(colours + kinds)[0] + "o"
                )
                specs = [f"{self.randrange(2, 30)} {unit}" for unit in self.sample(units[1:], 2)]
                capacities = self.sample([8, 16, 32, 64, 128], self.randint(1, 3))
                for capacity in capacities if self.random() < sized else [None]:
                    name = [*line, model, *([f"{capacity}{units[0]}"] if capacity else [])]
                    thing = self.entity(brand=brand, price=self.lognormvariate(4, 1))
                    traits = [
                        *specs,
                        kind,
                        *self.common(filler, 2),
                        str(self.randrange(10**11, 10**12)),
                    ]
                    for _ in range(next(sizes)):
                        extras = self.common(filler, int(self.expovariate(1 / noise)))
                        extras += self.common(colours, self.random() < 0.5)
                        title = (
                            self.offer(brand, name, model, traits, extras) + self.common(shops)[0]
                        )
                        title = [kind] if self.random() < 0.005 else title
                        price = f"{thing['price'] * self.lognormvariate(0, 0.2):.2f}"
                        rows.append(thing | {"title": " ".join(title), "price": price})
                if not has_code and len(rows) > size:
                    break
        return pl.DataFrame(rows).select(
            "title", "entity", *self.sample(["brand", "price"], self.randint(0, 2))
        )

    def offer(self, brand, name, model, traits, extras):
        split = "".join(
            " " * (a.isalpha() and b.isdigit()) + b for a, b in itertools.pairwise(" " + model)
        )
        spelled = self.choice([model] * 8 + [split, model + self.choice(["b", "eu", "uk"])])
        name = [
            spelled if word == model else word
            for word in name
            if word == model or word[0].isdigit() or self.random() < 0.8
        ]
        rest = [trait for trait in traits if self.random() < 0.45] + extras
        rest += [f"{self.word()[:2]}{self.randrange(10**4)}"] * (self.random() < 0.1)
        self.shuffle(rest)
        early = self.choice([0, 0, 0, 1, 3])
        return rest[:early] + [brand] * (self.random() < 0.9) + name + rest[early:]

    def affiliations(self, size):
        subjects, countries = self.words(self.choice([30, 200])), self.words(15)
        sizes, rows = self.sizes(self.choice([2, 4, 8])), []
        detail = self.choice([0.4, 0.7, 0.9])
        forms = ["university of {}", "{} university", "{} state university", "{} medical center"]
        forms += ["{} institute of technology", "{} general hospital", "{} college", "{} research"]
        while len(rows) < size:
            city, country = self.word(), self.common(countries)[0]
            for form in self.sample(forms, self.choice([1, 1, 1, 2, 3])):
                name = form.format(self.choice([city, city, self.word(), self.name()]))
                thing, postcode = self.entity(), str(self.randrange(10**4, 10**5))
                for _ in range(next(sizes)):
                    units = [
                        self.unit(subjects)
                        for chance in (detail, detail / 3)
                        if self.random() < chance
                    ]
                    where = [
                        part
                        for part, chance in ((city, 0.4), (postcode, 0.15), (country, 0.4))
                        if self.random() < chance
                    ]
                    spelled = self.choice([name] * 9 + [name.replace("university", "univ")])
                    rows.append(thing | {"affiliation": ", ".join([*units, spelled, *where])})
        return pl.DataFrame(rows)

    def unit(self, subjects):
        kind = self.common(
            ["department of", "school of", "center for", "institute of", "division of"]
        )
        topic = self.common(subjects, self.choice([1, 1, 2, 3]))
        return " ".join([*kind, *topic, *self.words(self.random() < 0.1)])
