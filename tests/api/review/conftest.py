import pytest

from tests.invented import World, table


@pytest.fixture(scope="session")
def people():
    """With the true `entity`. Some rows hold so little that only a person could place them."""
    world = World(3)
    rows = world.crowd(200, 60)
    faint = dict.fromkeys(("first_name", "birth_date", "email", "phone"))
    rows += [person | faint for person in rows[:12]]
    rows += [world.relative(person) | faint for person in rows[12:24]]
    return table(rows)
