"""The connection that Windows uses, run here."""

import anyio
import pytest

from pensyve.models.reads import Recall
from pensyve.models.writes import Remember
from pensyve.store.postgres import driver
from pensyve.store.postgres.windows import WindowsConnection


@pytest.fixture
def url(cluster, own_database, monkeypatch):
    monkeypatch.setattr(driver, "_CONNECTION", WindowsConnection)
    return cluster.url(own_database)


async def test_it_remembers_and_recalls(clients, url):
    client = clients(url)
    await client.call(Remember(entity="staging", fact="Staging listens on port 6543."))

    assert [memory.entity for memory in (await client.call(Recall(query="staging port"))).memories] == ["staging"]


async def test_it_sends_more_than_a_socket_holds_and_can_be_interrupted(url):
    async with await driver.Database(url, "URL").connect() as connection:
        result = await connection.send([("SELECT length($1::text)", ["x" * 2**23])])
        assert connection.tuples(result) == [(2**23,)]
        with anyio.move_on_after(0.05) as scope:
            await connection.send([("SELECT pg_sleep(30)", [])])
        await connection.close()

    assert scope.cancelled_caught
