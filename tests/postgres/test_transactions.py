from datetime import UTC, datetime

import anyio
import psycopg
import pytest

from pensyve.errors import InvalidInput, StoreBusy, StoreReadOnly, Unavailable
from pensyve.models.audit import VerifyAudit
from pensyve.models.reads import Recall
from pensyve.models.status import Status
from pensyve.models.writes import Remember
from pensyve.store.postgres import store as postgres_store
from tests.support.programs import need

ADD = "INSERT INTO entities (namespace, entity_key, name) VALUES (:namespace, :name, :name)"
LEFT_OVER = (
    "SELECT pg_backend_pid(), coalesce(current_setting('pensyve.namespace', true), ''),"
    " (SELECT count(*) FROM entities), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')"
)


async def names(session):
    rows = await session.run("SELECT name FROM entities WHERE namespace = :namespace ORDER BY name")
    return [row["name"] for row in rows]


async def committed(store):
    async with store.read("team") as session:
        return await names(session)


@pytest.fixture
def bouncer_url(cluster, shared_database, postgres_url):
    """Every client's transactions share one server connection."""
    with cluster.pgbouncer(need("pgbouncer"), pool_size=1) as port:
        yield cluster.url(shared_database, port=port)


async def end_by(ending, store):
    """Add a row, end the transaction in this way, and tell which server process ran it."""
    with anyio.CancelScope() as scope:
        try:
            async with store.write("team") as session:
                await session.run(ADD, name="kept")
                [row] = await session.run("SELECT pg_backend_pid() AS pid, count(*) AS seen FROM entities")
                assert row["seen"] == 1
                if ending == "error":
                    await session.run("SELECT 1 / 0")
                if ending == "cancel":
                    scope.cancel()
                    await anyio.sleep_forever()
        except InvalidInput:
            pass
    return row["pid"]


@pytest.mark.parametrize("ending", ["commit", "error", "cancel"])
async def test_the_namespace_does_not_reach_the_next_checkout(postgres_url, stores, ending):
    store = stores(postgres_url)
    pid = await end_by(ending, store)
    async with store._writers.transaction(("BEGIN", ())) as transaction:
        assert await transaction.tuples(LEFT_OVER) == [(pid, "", 0, 0)]
    assert await committed(store) == (["kept"] if ending == "commit" else [])


@pytest.mark.parametrize("ending", ["commit", "error", "cancel"])
async def test_the_namespace_does_not_reach_pgbouncers_next_client(bouncer_url, stores, ending):
    pid = await end_by(ending, stores(bouncer_url))
    with psycopg.connect(bouncer_url, autocommit=True) as other:
        assert other.execute(LEFT_OVER).fetchall() == [(pid, "", 0, 0)]


def test_pgbouncer_does_hand_on_a_setting_that_is_not_local(bouncer_url):
    with psycopg.connect(bouncer_url, autocommit=True) as one, psycopg.connect(bouncer_url, autocommit=True) as other:
        one.execute("SET pensyve.namespace = 'team'")
        assert other.execute(LEFT_OVER).fetchone()[1] == "team"


async def test_tenants_take_turns_on_one_connection_behind_pgbouncer(bouncer_url, clients):
    found = {}

    async def work(tenant):
        client = clients(bouncer_url, tenant)
        for number in range(7):
            await client.call(Remember(entity=f"service {number}", fact=f"{tenant} deploys on day {number}"))
        found[tenant] = (await client.call(Recall(query="deploys", limit=100))).memories

    async with anyio.create_task_group() as tasks:
        for tenant in ("red", "green", "blue"):
            tasks.start_soon(work, tenant)
    for tenant, memories in found.items():
        assert [memory.content.split()[0] for memory in memories] == [tenant] * 7


async def test_a_namespace_has_one_writer_and_holds_up_nobody_else(postgres_url, stores, monkeypatch):
    monkeypatch.setattr(postgres_store, "LOCK_WAIT", 0.05)
    here, elsewhere = stores(postgres_url), stores(postgres_url)
    async with here.write("team") as session:
        await session.run(ADD, name="held")
        with pytest.raises(StoreBusy):
            async with elsewhere.write("team"):
                pass
        async with elsewhere.write("others") as other:
            await other.run(ADD, name="free")
        assert await committed(elsewhere) == []
    async with elsewhere.write("team") as session:
        assert await names(session) == ["held"]


async def test_a_deadline_ends_the_wait_for_the_lock(postgres_url, stores):
    here, elsewhere = stores(postgres_url), stores(postgres_url)
    async with here.write("team"):
        with anyio.move_on_after(0.1) as deadline:
            async with elsewhere.write("team") as session:
                await session.run(ADD, name="late")
    assert deadline.cancelled_caught
    async with elsewhere.write("team") as session:
        assert await names(session) == []


async def test_racing_writers_keep_one_memory_and_one_audit_chain(postgres_url, clients):
    racers = [clients(postgres_url) for _ in range(4)]
    async with anyio.create_task_group() as tasks:
        for racer in racers * 4:
            tasks.start_soon(racer.call, Remember(entity="api", fact="The api listens on port 80"))
    assert (await racers[0].call(Status())).stats.total_memories == 1
    verdict = await racers[0].call(VerifyAudit())
    assert (verdict.valid, verdict.entries) == (True, 16)


async def test_a_read_is_one_view_and_changes_nothing(postgres_url, stores):
    store = stores(postgres_url)
    with pytest.raises(StoreReadOnly):
        async with store.read("team") as reading:
            assert await names(reading) == []
            async with store.write("team") as writing:
                await writing.run(ADD, name="later")
            assert await names(reading) == []
            await reading.run(ADD, name="never")
    assert await committed(store) == ["later"]


async def test_a_swallowed_failure_is_not_reported_as_a_commit(postgres_url, stores):
    store = stores(postgres_url)
    with pytest.raises(Unavailable, match="nothing was changed"):
        async with store.write("team") as session:
            await session.run(ADD, name="lost")
            with pytest.raises(psycopg.Error):
                await session.run("SELECT 1 / 0")
    assert await committed(store) == []


async def test_a_change_that_fails_after_it_was_queued_undoes_the_whole_write(postgres_url, stores):
    store = stores(postgres_url)
    with pytest.raises(Unavailable, match="duplicate key"):
        async with store.write("team") as session:
            await session.run_many(ADD, [{"name": str(number)} for number in range(250)])
            assert len(await names(session)) == 250
            await session.run(ADD, name="7")
    assert await committed(store) == []


async def test_service_resumes_with_the_first_call_after_a_crash(cluster, postgres_url, stores):
    store = stores(postgres_url)
    async with store.write("team") as session:
        await session.run(ADD, name="acknowledged")
    await committed(store)
    with pytest.raises(Unavailable, match="cannot use Postgres"):
        async with store.write("team") as session:
            await session.run(ADD, name="in flight")
            cluster.stop()
    try:
        with pytest.raises(Unavailable, match="cannot use Postgres"):
            async with store.write("team"):
                pass
    finally:
        cluster.start()
    assert await committed(store) == ["acknowledged"]


async def test_portable_statements_mean_what_they_mean_on_sqlite(postgres_url, stores):
    moment = datetime(9999, 12, 31, 23, 59, 59, 999999, tzinfo=UTC)
    async with stores(postgres_url).read("team") as session:
        [row] = await session.run(
            "SELECT '10:30 :x 100%' AS literal, 2 IN :some AS found, 2 NOT IN :some AS absent, 'a' IN :none AS nothing,"
            " :moment AS moment, sum(:big) AS total, avg(:big) AS mean, :x = :x AS same",
            some=(1, 2),
            none=[],
            moment=moment,
            big=2**40,
            x="text",
            unused=object(),
        )
    assert row.pop("moment").isoformat() == moment.isoformat()
    assert row == {
        "literal": "10:30 :x 100%",
        "found": True,
        "absent": False,
        "nothing": False,
        "same": True,
        "total": 2**40,
        "mean": 2**40,
    }
    assert type(row["total"]) is int
    assert type(row["mean"]) is float
