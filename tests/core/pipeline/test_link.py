import polars as pl
import pytest

import onefold
from tests.invented import World, table


def linked(left, right, reshape=lambda frame: frame, **settings):
    """The links found and the true ones, as sets of id pairs."""
    left, right = table(left, "a"), table(right, "b")
    result = onefold.link(left.drop("entity"), reshape(right.drop("entity")), **settings)
    true = left.join(right, "entity").select("id", "id_right")
    return set(result.frame.select("left_id", "right_id").rows()), set(true.rows())


@pytest.fixture
def world():
    return World(0)


def test_rows_without_a_partner_stay_unlinked(world):
    people = world.crowd(150, repeated=0)
    relatives = [world.relative(person) for person in people[100:]]
    found, true = linked(people, [*map(world.again, people[:40]), *relatives])
    assert found == true


@pytest.mark.parametrize("kind", ["people", "products"])
def test_tables_with_nothing_in_common_give_no_links(world, kind):
    rows = world.crowd(200, repeated=0) if kind == "people" else world.catalogue(60)
    assert linked(rows[::2], rows[1::2]) == (set(), set())


def test_many_to_one_is_inferred(world):
    people = world.crowd(100, repeated=0)
    found, true = linked(people, [world.again(person) for person in people[:30] * 3])
    assert found == true


def test_products_link_to_their_own_variant(world):
    products = world.catalogue()
    found, true = linked(products, [*map(world.relisted, world.sample(products, 60))])
    assert found == true


@pytest.mark.parametrize(
    ("cardinality", "links"),
    [("one-to-one", 2), ("one-to-many", 3), ("many-to-one", 2), ("many-to-many", 6), ("auto", 6)],
)
def test_cardinality_bounds_the_partners_of_identical_rows(world, cardinality, links):
    person = world.person()
    found, _ = linked([person] * 2, [person] * 3, cardinality=cardinality)
    assert len(found) == links


def test_one_to_one_keeps_the_better_partner(world):
    people = world.crowd(60, repeated=0)
    worse = [row | {"last_name": world.typo(row["last_name"]), "email": None} for row in people]
    found, true = linked(people, people + worse, cardinality="one-to-one")
    assert found <= true
    assert len({left for left, _ in found}) == len(found) == 60


def test_columns_are_paired_whatever_they_are_called(world):
    def reshape(frame):
        return frame.select(
            "id",
            tel="phone",
            kunde=pl.format("{} {}", "first_name", "last_name"),
            geboren=pl.col("birth_date").str.to_date().dt.to_string("%d.%m.%Y"),
            anschrift=pl.format("{}, {}", "street", "city"),
            umsatz=pl.int_range(pl.len()) % 7 * 1.25,
        )

    people = world.crowd(150, repeated=0)
    found, true = linked(people, [*map(world.again, people[:80])], reshape)
    assert found == true
    columns = onefold.link(table(people).drop("entity"), reshape(table(people))).summary["columns"]
    assert {"first_name + last_name = kunde", "birth_date = geboren", "phone = tel"} < set(columns)
    assert columns["street + city = anschrift"] == "address"
    assert columns["umsatz"] == "empty, or on one side only"


def test_the_output_holds_both_sides(world):
    left = table(world.crowd(5, repeated=0)).select("id", "first_name", "last_name", "email")
    links = onefold.link(left, left.rename({"email": "mail"})).frame
    assert links.columns == [
        *("left_id", "right_id", "probability", "left_first_name", "left_last_name", "left_email"),
        *("right_first_name", "right_last_name", "right_mail"),
    ]
    assert links["left_email"].to_list() == links["right_mail"].to_list() == left["email"].to_list()


def test_row_order_changes_no_link(world):
    products = world.catalogue()
    sides = table(products).drop("entity"), table([*map(world.relisted, products)]).drop("entity")
    one, other = onefold.link(*sides), onefold.link(*(side.reverse() for side in sides))
    assert one.frame.sort("left_id", "right_id").equals(other.frame.sort("left_id", "right_id"))
