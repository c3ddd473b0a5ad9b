import pytest

from tests.invented import World, table


@pytest.fixture(scope="session")
def people():
    """With the true `entity`. Some rows hold so little that only a person could place them."""
    world = World(3)
    rows = world.crowd(200, 60)
    for person in rows[:12]:
        faint = dict.fromkeys(("birth_date", "email", "phone"))
        rows.append(person | faint | {"first_name": None})
        rows.append(world.relative(person) | faint | {"first_name": None})
    return table(rows)
