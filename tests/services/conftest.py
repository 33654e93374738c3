import pytest

from tests.quick_site import QuickSite
from tests.services.servers import MIGRATED, Postgres, Redis

SET_UPS = ["embedded", "production"]


@pytest.fixture(scope="session")
def _shared_postgres(tmp_path_factory):
    with Postgres() as server:
        url = server.new_database(MIGRATED)
        QuickSite(tmp_path_factory.mktemp("site"), DATABASE_URL=url).mtboard("manage", "migrate")
        yield server


@pytest.fixture(scope="module")
def postgres(_shared_postgres):
    """An earlier module may have failed while it was stopped."""
    return _shared_postgres if _shared_postgres.process else _shared_postgres.start()


@pytest.fixture(scope="module")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="module")
def production(postgres, redis):
    """Call it for the environment of a new site on PostgreSQL and Redis."""

    def environment(template=MIGRATED):
        return {"DATABASE_URL": postgres.new_database(template=template), "REDIS_URL": redis.url}

    return environment


def _environment(request, **database):
    return {} if request.param == "embedded" else request.getfixturevalue("production")(**database)


@pytest.fixture(scope="module", params=SET_UPS)
def set_up(request):
    """The environment of a new site, in each of the two set-ups."""
    return _environment(request)


@pytest.fixture(params=SET_UPS)
def empty_set_up(request):
    """The same, on a database that has no table."""
    return _environment(request, template="template1")
