import pytest

import onefold
from tests.invented import World, table


@pytest.fixture(scope="session")
def people():
    return table(World(2).crowd(200, 60))


@pytest.fixture
def indexed(tmp_path):
    """Makes an index of a table, without its `entity` column."""

    def made(frame, **settings):
        onefold.dedupe(frame.drop("entity", strict=False), index=tmp_path / "index", **settings)
        return onefold.Index.open(tmp_path / "index")

    return made
