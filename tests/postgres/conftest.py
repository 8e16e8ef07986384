import pytest

from pensyve.client import Client
from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.models.caller import Caller
from pensyve.store.postgres import PostgresStore
from tests.support.postgres import migrate


@pytest.fixture
async def stores():
    """Opens stores by URL, and closes them afterwards. Each is as separate as another process's."""
    opened = []

    def open_store(url):
        opened.append(PostgresStore(url))
        return opened[-1]

    yield open_store
    for store in opened:
        await store.close()


@pytest.fixture
def clients(stores, encoder, clock):
    def open_client(url, namespace="default"):
        backend = LocalMemory(Settings.load(), store=stores(url), encoder=encoder, clock=clock)
        return Client(backend, Caller(namespace=namespace, project="app", user_id="local"), Settings.load())

    return open_client


@pytest.fixture
async def own_database(cluster):
    """A migrated database whose schema the test may change."""
    name = cluster.database()
    await migrate(cluster, name)
    return name
