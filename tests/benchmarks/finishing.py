"""Times references, rules, joins and clean lists, at a usual size and at ten times it.

    python -m tests.benchmarks.finishing [ROWS] [WORD]

Only cases with WORD in their name are run. The tables are invented. Times are CPU seconds of one
thread, so they hold on a busy machine; a whole job on several cores takes less.
"""

import itertools
import json
import os
import random
import sys
import tempfile
import time
from contextlib import chdir, closing
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import duckdb
import polars as pl

import onefold
from onefold.files.table import load_table
from onefold.files.write import write_table
from tests.invented import World, table

SYLLABLES = [a + b for a in "bcdfghklmnprstvz" for b in ("a", "e", "i", "o", "un", "ar")]


def works(size):
    """References with 150-word abstracts, of which a fifth repeat another in capitals."""
    draw = random.Random(0)
    words = ["".join(draw.choices(SYLLABLES, k=draw.randint(2, 4))) for _ in range(50_000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(length):
        return " ".join(draw.choices(words, cum_weights=zipf, k=length))

    journals, rows = [text(3).title() for _ in range(500)], []
    for number in range(size * 4 // 5):
        page, names = draw.randint(1, 900), draw.sample(words, draw.randint(1, 6))
        rows.append(
            {
                "title": text(draw.randint(7, 16)).capitalize(),
                "authors": "; ".join(f"{name.title()}, {name[-2].upper()}." for name in names),
                "year": str(draw.randint(1990, 2026)),
                "journal": draw.choice(journals),
                "volume": str(draw.randint(1, 90)),
                "pages": f"{page}-{page + draw.randint(2, 20)}",
                "doi": f"10.5555/{number}.{page}",
                "abstract": text(150),
                "keywords": "; ".join(draw.sample(words, 6)),
            }
        )
    again = [row | {"title": row["title"].upper(), "doi": None} for row in rows[: size // 5]]
    return pl.DataFrame(rows + again)


def write_references(size):
    frame = works(size)
    for name in ("a.ris", "a.bib", "a.csl.json"):
        write_table(frame, name)
    formats = {
        "a.nbib": "PMID- {n}\nTI  - {title}\nFAU - {authors}\nDP  - {year}\nAB  - {abstract}\n\n",
        "wos.txt": "PT J\nAF {authors}\nTI {title}\nPY {year}\nAB {abstract}\nER\n\n",
        "a.xml": "<record><titles><title>{title}</title></titles><dates><year>{year}</year></dates>"
        "<abstract>{abstract}</abstract></record>",
    }
    for name, form in formats.items():
        text = "".join(form.format(n=n, **row) for n, row in enumerate(frame.iter_rows(named=True)))
        Path(name).write_text(f"<xml><records>{text}</records></xml>" if "xml" in name else text)
    items = json.loads(Path("a.csl.json").read_text())
    Path("crossref.json").write_text(json.dumps([i | {"title": [i["title"]]} for i in items]))


def write_people(size):
    """A fifth of the rows repeat a person, and each person is in one of 50 tenants."""
    world = World(0)
    people = []
    for _ in range(size * 4 // 5):
        world.names.clear()
        person = world.person()
        surname = "".join(world.choices(SYLLABLES, k=3))
        email = person["email"].replace(person["last_name"].lower(), surname)
        people.append(person | {"last_name": surname.title(), "email": email})
    frame = table(people + [world.again(person) for person in people[: size // 5]])
    frame = frame.with_columns(tenant=pl.col("entity") % 50, spent=pl.col("entity") % 997 / 4)
    frame = frame.drop("entity").cast(pl.String)
    frame.write_csv("all.csv")
    frame[::2].write_csv("left.csv")
    frame[1::2].rename({"last_name": "surname", "phone": "tel"}).write_csv("right.csv")
    frame.write_parquet("parts", partition_by="tenant")
    with closing(duckdb.connect("a.duckdb")) as database:
        database.execute("create table people as from frame")


def read(name):
    return lambda: load_table(name, name, None)


def converted(name):
    given = load_table("a.ris", "a.ris", None)
    start = time.process_time()
    write_table(given.frame, name, given.metadata)
    return time.process_time() - start


def dedupe(*inputs, **settings):
    return lambda: onefold.dedupe(*inputs or ["all.csv"], threads=1, **settings)


def link(**settings):
    return lambda: onefold.link("left.csv", "right.csv", threads=1, **settings)


def queried():
    with closing(duckdb.connect("a.duckdb")) as database:
        return load_table((database, "from people"), "query", None)


FILES = ("a.ris", "a.bib", "a.xml", "a.nbib", "wos.txt", "a.csl.json", "crossref.json")
CASES = {
    write_references: {
        **{f"references: read {name}": read(name) for name in FILES},
        "references: RIS to RIS": lambda: converted("out.ris"),
        "references: RIS to BibTeX": lambda: converted("out.bib"),
        "references: RIS to CSL": lambda: converted("out.csl.json"),
        "references: dedupe RIS --unique": dedupe("a.ris", unique="unique.ris"),
    },
    write_people: {
        "people: read a Parquet folder": read("parts"),
        "people: read DuckDB": read("a.duckdb"),
        "people: read a query": queried,
        "people: dedupe": dedupe(),
        "people: --same-if": dedupe(same_if="email,tenant"),
        "people: --apart-if": dedupe(apart_if="tenant"),
        "people: --unique": dedupe(unique="unique.csv"),
        "people: --golden": dedupe(golden="golden.csv", rules={"spent": "sum", "email": "all"}),
        "people: two inputs, paired": dedupe("left.csv", "right.csv"),
        "people: link": link(),
        "people: --keep all": link(keep="all"),
        "people: --top 3": link(top=3),
    },
}


def seconds(write, cases, size):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write(size)
        for case in cases:
            start, own = time.process_time(), case()
            yield own if isinstance(own, float) else time.process_time() - start


def main(rows="10000", word=""):
    for write, cases in CASES.items():
        if chosen := {name: case for name, case in cases.items() if word in name}:
            # The first size loads the kernels and the libraries.
            sizes = (500, int(rows), 10 * int(rows))
            _, usual, large = (list(seconds(write, chosen.values(), size)) for size in sizes)
            for name, one, ten in zip(chosen, usual, large, strict=True):
                print(f"{name:34} {one:6.2f} s {ten:6.2f} s  x{ten / one:.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
