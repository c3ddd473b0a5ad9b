"""Lists of distinct things with similar names stay whole, and their real duplicates still merge."""

import itertools
import random

import onefold
from tests.benchmarks.domains import invented
from tests.benchmarks.listings import Listings
from tests.invented import groups, mistyped, table


def product_lines(count):
    world = Listings(1)
    for line, kind in zip(world.words(count), itertools.cycle(world.words(20))):
        for size in world.sample(["small", "medium", "large", "junior"], 3):
            yield {"name": f"{line} outdoor {kind} jacket {size}"}


def numbered(rows):
    return [row | {"entity": number} for number, row in enumerate(rows)]


def deduped(rows):
    frame = table(rows)
    result = onefold.dedupe(frame.drop("entity"))
    return result, groups(result.frame, "cluster_id"), groups(frame, "entity")


def test_variants_stay_apart_and_the_summary_says_so():
    result, found, truth = deduped(numbered(product_lines(400)))
    assert found == truth
    assert any("kept apart as variants" in note for note in result.summary["notes"])


def test_copies_among_variants_are_found():
    rows, chance = numbered(product_lines(400)), random.Random(0)
    copies = [row | {"name": row["name"].upper()} for row in rows[::40]]
    typos = [mistyped(row, chance) for row in rows[7::40]]
    _, found, truth = deduped(rows + copies + typos)
    assert len(truth - found) <= 0.01 * len(truth)
    assert sum(len(group) > 1 for group in truth - found) <= 3


def test_reworded_duplicates_are_no_variants():
    offers = Listings(101).offers(1500)
    assert not onefold.dedupe(offers.drop("entity")).summary["notes"]


def test_short_names_a_letter_apart_are_chance_if_long_ones_have_no_typos():
    world = Listings(2)
    letters = (world.choices("abcdefghiklmnoprstuw", k=world.randint(4, 5)) for _ in range(2000))
    short = sorted(set(map("".join, letters)))
    long = [f"{world.word()} {world.choice(['sign', 'creole'])} language" for _ in range(300)]
    names = [*short, *(name + "a" for name in short[::40]), *long]
    _, found, truth = deduped(numbered({"name": name} for name in names))
    assert len(found) >= len(truth) - 5


def test_a_word_that_one_source_adds_to_every_name_makes_no_variant():
    world = Listings(3)
    words = world.words(2000)
    titles = [world.sample(words, 6) for _ in range(300)]
    rows = [
        {"title": " ".join(title[start:]), "entity": entity}
        for entity, title in enumerate(titles)
        for start in (0, 1)
    ]
    _, found, truth = deduped(rows)
    assert found == truth


def test_colours_stay_apart_beside_many_plain_copies():
    products = invented("products", 5000)
    result = onefold.dedupe(products.drop("entity"))
    assert onefold.evaluate(result, products["id", "entity"])["f1"] > 0.99


def test_two_dois_part_reworded_titles_before_the_table_has_shown_anything():
    world = Listings(4)
    titles = [" ".join(world.words(8)) for _ in range(30)]
    titles.append(titles[0] + " revisited")
    rows = [{"title": title, "doi": f"10.5555/{world.word()}"} for title in titles]
    _, found, truth = deduped(numbered(rows))
    assert found == truth


def test_namesakes_in_other_states_stay_apart_and_copies_in_one_merge():
    world = Listings(5)
    states = sorted({word[:2].upper() for word in world.words(90)})
    rows = numbered(
        {"name": f"{name} County", "state": state}
        for name in sorted({world.word() for _ in range(1000)})
        for state in world.sample(states, world.choice([1] * 12 + [2, 2, 3]))
    )
    _, found, truth = deduped(rows + [row | {"name": row["name"].upper()} for row in rows[::40]])
    assert len(truth - found) <= 0.02 * len(truth)


def test_a_shared_state_does_not_join_namesakes_in_two_counties():
    world = Listings(6)
    counties = [f"{world.word()} County" for _ in range(90)]
    rows = numbered(
        {"name": f"{name} Falls", "county": county, "state": world.choice(["OH", "PA"])}
        for name in sorted({world.word() for _ in range(1000)})
        for county in world.sample(counties, world.choice([1] * 12 + [2, 2, 3]))
    )
    _, found, truth = deduped(rows)
    assert len(truth - found) <= 0.02 * len(truth)
