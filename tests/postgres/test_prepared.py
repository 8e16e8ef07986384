"""Statements stay prepared in whichever server process a transaction is given."""

import anyio
import psycopg
import pytest

from pensyve.errors import StoreBusy
from pensyve.models.reads import Recall
from pensyve.models.writes import Remember
from tests.support.programs import need

ADD = "INSERT INTO entities (namespace, entity_key, name) VALUES (:namespace, :name, :name)"
NAMES = "SELECT name, pg_backend_pid() AS pid FROM entities WHERE namespace = :namespace"
RUNS = "SELECT generic_plans + custom_plans AS runs FROM pg_prepared_statements WHERE statement LIKE 'SELECT name,%'"


@pytest.fixture
def bouncer_url(cluster, shared_database, postgres_url):
    with cluster.pgbouncer(need("pgbouncer"), pool_size=2) as port:
        yield cluster.url(shared_database, port=port)


async def read(store, namespace="team"):
    async with store.read(namespace) as session:
        # A pooled transaction's first statement goes as text, along with the question of which process it has.
        await session.run("SELECT 1")
        return await session.run(NAMES)


async def test_a_prepared_statement_serves_each_tenant_its_own_rows_in_any_process(bouncer_url, stores):
    gateways, pids = [stores(bouncer_url), stores(bouncer_url)], set()
    for tenant in ("red", "green"):
        async with gateways[0].write(tenant) as session:
            await session.run(ADD, name=tenant)

    async def ask(store, tenant):
        for _ in range(20):
            [row] = await read(store, tenant)
            assert row["name"] == tenant
            pids.add(row["pid"])

    async with anyio.create_task_group() as tasks:
        for store in gateways:
            for tenant in ("red", "green"):
                tasks.start_soon(ask, store, tenant)
    assert len(pids) == 2
    async with gateways[0].read("red") as session:
        for _ in range(4):
            await session.run(NAMES)
        assert max(row["runs"] for row in await session.run(RUNS)) >= 3


async def test_a_process_that_was_reset_or_replaced_gets_the_statements_again(cluster, bouncer_url, stores):
    store = stores(bouncer_url)
    async with store.write("team") as session:
        await session.run(ADD, name="kept")
    for _ in range(4):
        [row] = await read(store)
    with psycopg.connect(bouncer_url, autocommit=True) as other:
        other.execute("DISCARD ALL")
        assert await read(store) == [row]

        other.execute("DEALLOCATE ALL")
        with pytest.raises(StoreBusy, match="try again"):
            await read(store)
        assert await read(store) == [row]

    cluster.sql("postgres", "SELECT pg_terminate_backend(%s, 5000)", [row["pid"]])
    [after] = await read(store)
    assert after["name"] == "kept"
    assert after["pid"] != row["pid"]


async def test_a_new_column_does_not_trouble_a_gateway_that_is_running(cluster, own_database, clients):
    client = clients(cluster.url(own_database))
    stored = await client.call(Remember(entity="api", fact="The api listens on port 80"))
    for number in range(4):
        assert [memory.id for memory in (await client.call(Recall(query="port"))).memories] == [stored.id]
        async with client.backend.store.read("default") as session:
            assert len(await session.run("SELECT * FROM memories WHERE namespace = :namespace")) == 1
        cluster.sql(own_database, f"ALTER TABLE memories ADD COLUMN later_{number} TEXT")
