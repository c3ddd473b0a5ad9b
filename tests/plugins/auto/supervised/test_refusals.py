import polars as pl
import pytest

import onefold
from tests.benchmarks.domains import Domains
from tests.invented import groups, table


def refusing(frame, by, count):
    """ "Different" for the first and last row of some of the groups that are not one entity."""
    mixed = frame.sort("id").group_by(by, maintain_order=True).agg("id", "entity")
    mixed = mixed.filter(pl.col("entity").list.first() != pl.col("entity").list.last()).head(count)
    return mixed.select(
        left_id=pl.col("id").list.first(), right_id=pl.col("id").list.last(), match=0
    )


@pytest.mark.parametrize("setting", ["labels", "decisions"])
def test_a_few_refusals_part_the_pairs_like_them(setting):
    world = Domains(0)
    people = [world.person(grade=world.choice("abcdefgh")) for _ in range(300)]
    namesakes = [world.entity(**row | {"grade": "z"}) for row in people[:40]]
    frame = table(people + namesakes + [world.again(row) for row in people[40:140]])
    plain = onefold.dedupe(frame.drop("entity"))
    assert groups(plain.frame, "cluster_id") != groups(frame, "entity")
    taught = onefold.dedupe(frame.drop("entity"), **{setting: refusing(frame, "birth_date", 8)})
    assert groups(taught.frame, "cluster_id") == groups(frame, "entity")


def test_refusals_can_show_that_rows_are_events():
    world = Domains(0)
    people = [world.person() for _ in range(60)]
    visits = [
        world.entity(**row | {"visited": f"202{m}-03-{world.randint(10, 28)}"})
        for row in people
        for m in (1, 3, 5)
    ]
    frame = table(visits)
    assert onefold.dedupe(frame.drop("entity")).summary["counts"]["entities"] == 60
    taught = onefold.dedupe(frame.drop("entity"), labels=refusing(frame, "email", 4))
    assert taught.summary["counts"]["entities"] == 180
