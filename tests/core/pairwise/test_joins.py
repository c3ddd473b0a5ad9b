import polars as pl
import pytest

import onefold
from tests.invented import World, table


@pytest.fixture(scope="module")
def sides():
    world = World(3)
    people = [world.person() for _ in range(90)]
    left = table([world.again(person) for person in people[:60]], "l")
    return left, table(people[30:], "r")


def linked(sides, **settings):
    return onefold.link(*sides, ignore="entity", **settings)


def ends(frame):
    return set(frame.select("left_id", "right_id").rows())


@pytest.mark.parametrize("keep", ["left", "right", "all"])
def test_keep_is_an_outer_join(sides, keep):
    plain, kept = linked(sides).frame, linked(sides, keep=keep).frame
    left, right = (side["id"].to_list() for side in sides)
    wanted = ends(plain)
    if keep != "right":
        wanted |= {(row, None) for row in left if row not in plain["left_id"]}
    if keep != "left":
        wanted |= {(None, row) for row in right if row not in plain["right_id"]}
    assert (ends(kept), len(kept)) == (wanted, len(wanted))
    side, order = ("right", right) if keep == "right" else ("left", left)
    assert kept[f"{side}_id"].drop_nulls().to_list() == order
    assert kept["right_entity"].is_null().equals(kept["right_id"].is_null(), check_names=False)


@pytest.mark.parametrize("side", ["left", "right"])
def test_top_lists_each_rows_best_candidates(sides, side):
    result = linked(sides, top=2, keep=side)
    frame = result.frame
    assert frame[f"{side}_id"].n_unique() == 60
    assert ends(frame.filter(match=1)) == ends(linked(sides).frame)
    assert frame.filter(match=1)["rank"].max() == 1
    assert frame.filter(pl.col("probability") < 0.01).height > 0
    for _, rows in frame.drop_nulls("rank").group_by(f"{side}_id"):
        assert rows["rank"].to_list() == [1, 2][: len(rows)]
        assert rows["probability"].is_sorted(descending=True)


def used(result):
    kinds = result.summary["columns"].items()
    return {name for name, kind in kinds if kind not in ("id", "ignored", "not used")}


def test_use_and_pair_choose_the_evidence(sides):
    left, right = sides
    name = pl.col("first_name") + " " + pl.col("last_name")
    right = right.select("id", "entity", x=name, y="email")
    result = linked((left, right), pair=["first_name=x", "last_name=x"], use=["x", "email"])
    assert used(result) == {"first_name + last_name = x", "email = y"}
    assert (result.frame["left_entity"] == result.frame["right_entity"]).sum() >= 28
    assert used(onefold.dedupe(left, use="email,city")) == {"email", "city"}
    with pytest.raises(onefold.InputError, match="'phone' cannot be used"):
        linked((left, right), use="phone")


def test_inputs_with_other_names_are_paired(sides):
    names = {"first_name": "vorname", "last_name": "surname", "email": "contact", "phone": "tel"}
    left, right = sides[0], sides[1].rename(names)
    result = onefold.dedupe(left, right, ignore="entity")
    assert {f"{ours} + {theirs}" for ours, theirs in names.items()} <= used(result)
    assert result.frame.select("entity", "cluster_id").n_unique() == 90 == len(result.golden)
    assert "vorname" in result.frame and "vorname" not in result.golden
    assert result.golden["last_name"].null_count() == 0
    assert result.summary["sources"] == {
        "input 1": {"rows": 60, "duplicates": 0, "remaining": 60, "only here": 30},
        "input 2": {"rows": 60, "duplicates": 30, "remaining": 30, "only here": 30},
    }
