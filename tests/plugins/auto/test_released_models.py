"""Models saved by the first release, with the F1 that it reached on the same invented tables."""

from pathlib import Path

import pytest

import onefold
from tests.benchmarks.domains import invented
from tests.invented import World, table

RELEASED = Path(__file__).parent / "released"
THEN = {"people": 1.0, "nameless": 1.0, "companies": 1.0, "products": 1.0, "payments": 1.0}


def tables(seed):
    people = table(World(seed).crowd(300, 80))
    return {
        "people": people,
        "nameless": people.drop("first_name", "last_name"),
        "companies": invented("companies", 500, seed),
        "products": invented("products", 500, seed),
        "payments": invented("payments", 500, seed),
    }


@pytest.mark.parametrize(("kind", "then"), THEN.items())
def test_it_scores_as_it_did(kind, then):
    frame = tables(1)[kind]
    result = onefold.dedupe(frame.drop("entity"), model=RELEASED / f"{kind}.zip")
    assert onefold.evaluate(result, frame["id", "entity"])["f1"] >= then - 0.01
