"""Changes to a table that must not change who is who."""

import datetime
import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onefold
from tests.benchmarks.domains import Domains, invented
from tests.invented import World, mistyped, table

SEEDED = settings(max_examples=4, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 1000)
kinds = pytest.mark.parametrize("kind", ["people", "companies", "films"])


def rows_of(kind, seed):
    if kind == "people":
        return World(seed).crowd(250, 60)
    return invented(kind, 400, seed).drop("id").to_dicts()


def with_noise(rows, count, seed):
    chance = random.Random(seed)
    makers = (
        lambda: f"K{chance.randrange(10**8):08}",
        lambda: f"{chance.lognormvariate(4, 1):.2f}",
        lambda: str(datetime.date(2021, 1, 1) + datetime.timedelta(chance.randrange(1400))),
    )
    return [row | {f"x{n}": makers[n % 3]() for n in range(count)} for row in rows]


def with_echoes(rows, seed):
    chance = random.Random(seed)
    branches = [{f"x{n}": f"{chance.randrange(16**6):06x}" for n in range(12)} for _ in range(60)]
    branch_of = {row["entity"]: chance.choice(branches) for row in rows}
    return [row | branch_of[row["entity"]] for row in rows]


def dedupe_f1(rows):
    frame = table(rows)
    return onefold.evaluate(onefold.dedupe(frame.drop("entity")), frame["id", "entity"])["f1"]


def link_f1(left, right):
    left, right = table(left, "a"), table(right, "b")
    truth = left.join(right, "entity").select(left_id="id", right_id="id_right")
    return onefold.evaluate(onefold.link(left.drop("entity"), right.drop("entity")), truth)["f1"]


def sides(rows):
    """Each entity's first row, and the rest."""
    first = {row["entity"]: row for row in reversed(rows)}
    return list(first.values()), [row for row in rows if row is not first[row["entity"]]]


CHANGES = {
    "12 noise columns": lambda rows, seed: with_noise(rows, 12, seed),
    "60 noise columns": lambda rows, seed: with_noise(rows, 60, seed),
    "echoing columns": with_echoes,
    "reversed columns": lambda rows, seed: [dict(reversed(row.items())) for row in rows],
}


@kinds
@pytest.mark.parametrize("change", CHANGES)
@settings(SEEDED, max_examples=2)
@given(seed=seeds)
def test_other_columns_cost_nothing(kind, change, seed):
    rows = rows_of(kind, seed)
    changed = CHANGES[change](rows, seed)
    assert dedupe_f1(changed) >= dedupe_f1(rows) - 0.02
    assert link_f1(*sides(changed)) >= link_f1(*sides(rows)) - 0.03


@kinds
@SEEDED
@given(seed=seeds)
def test_one_row_of_each_entity_stays_whole(kind, seed):
    frame = table(sides(rows_of(kind, seed))[0]).drop("entity")
    assert onefold.dedupe(frame).summary["counts"]["entities"] >= 0.99 * len(frame)


@kinds
def test_entities_of_hundreds_of_rows(kind):
    chance, entities = random.Random(1), sides(rows_of(kind, 1))[0][:12]
    rows = [mistyped(row, chance) for row in entities for _ in range(350)]
    assert dedupe_f1(rows) >= 0.95


@SEEDED
@given(seed=seeds)
def test_a_list_of_people_links_to_thousands_of_their_orders(seed):
    chance, people = random.Random(seed), World(seed).crowd(10, 0)
    orders = [mistyped(person, chance) for person in people for _ in range(400)]
    assert link_f1(people, with_noise(orders, 3, seed)) >= 0.98


def test_a_field_written_differently_on_one_side_is_no_veto():
    world = Domains(0)
    firms = [
        world.entity(name=f"{world.word()} {world.word()}", address=world.person()["street"])
        for _ in range(300)
    ]
    rewritten = [row | {"address": f"Plot {world.word()} Road"} for row in firms[100:]]
    assert link_f1(firms[:200], rewritten) == 1


def test_namesakes_in_two_unrelated_lists_are_not_linked():
    world = World(0)
    names = [{"first_name": "Alice", "last_name": f"Ash{end}"} for end in ("by", "ford", "ton")]
    left, right = (
        table([world.person(**world.choice(names)) for _ in range(60)] + world.crowd(100, 0), side)
        for side in "ab"
    )
    links = onefold.link(left.drop("entity"), right.drop("entity")).frame
    assert links.filter(pl.col("left_birth_date") != pl.col("right_birth_date")).is_empty()


def test_two_statements_with_no_payment_in_common_are_not_linked():
    world = Domains(0)
    memos = [f"{world.word()} {world.word()} transfer" for _ in range(900)]
    left, right = (
        pl.DataFrame(
            {"memo": m, "date": str(world.day(2024, 1)), "amount": f"{world.uniform(5, 900):.2f}"}
            for m in world.sample(memos, 500)
        )
        for _ in "ab"
    )
    assert onefold.link(left, right).frame.is_empty()
