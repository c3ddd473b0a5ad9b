import pytest

from tests.workers.cluster import Cluster, write_people


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """Two workers with the probe plugin, which split any job of more than 20 kB."""
    options = [
        "--split-above=0.02",
        "--lease=5",
        "--max-rows=5000",
        "--allow-model=someone/allowed",
    ]
    with Cluster(tmp_path_factory.mktemp("service"), *options) as cluster:
        cluster.start(2)
        yield cluster


@pytest.fixture(scope="session")
def _unstaffed(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("unstaffed")) as cluster:
        yield cluster


@pytest.fixture
def empty(_unstaffed, tmp_path):
    """An empty queue and store, with no workers."""
    _unstaffed.client.redis.flushall()
    return Cluster(tmp_path / "cluster", url=_unstaffed.url)


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("small") / "people.csv", 200)


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("large") / "people.csv", 3000)
