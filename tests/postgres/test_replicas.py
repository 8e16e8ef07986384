"""A real streaming replica: in step, lagging, frozen and dead."""

import os
import signal
import time

import anyio
import pytest

from pensyve.client import Client
from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.memory.handlers import HANDLERS
from pensyve.models.caller import Caller
from pensyve.models.reads import Recall, Relevant
from pensyve.models.status import Brief
from pensyve.models.trust import Forget
from pensyve.models.writes import Remember
from pensyve.store.postgres import replicas
from pensyve.store.postgres.session import PostgresSession
from tests.support.cluster import Cluster, free_port
from tests.support.postgres import migrate
from tests.support.programs import need

FACT = Remember(entity="api", fact="The api listens on port 80")
LATER = Remember(entity="metrics", fact="Metrics are served on port 9090")
PORT = Recall(query="port")


@pytest.fixture(scope="module")
def servers():
    """A primary of its own, since the session's has too many databases to copy."""
    need("initdb")
    with Cluster(fsync="off", scram_iterations=1) as primary, primary.replica() as standby:
        yield primary, standby


class Site:
    def __init__(self, primary, standby, encoder, clock):
        self.primary, self.standby, self._encoder, self._clock = primary, standby, encoder, clock
        self.database, self.backends = primary.database(), []
        self.searched = []
        """For each search, whether it ran on the replica."""

    def client(self, namespace="team", replica_urls=None):
        """Each is as separate as another gateway."""
        urls = self.standby.url(self.database) if replica_urls is None else replica_urls
        settings = Settings.load(database_url=self.primary.url(self.database), replica_urls=urls)
        self.backends.append(LocalMemory(settings, encoder=self._encoder, clock=self._clock))
        return Client(self.backends[-1], Caller(namespace=namespace, project="app", user_id="local"), settings)

    def catch_up(self):
        [(position,)] = self.primary.sql("postgres", "SELECT pg_current_wal_flush_lsn()")
        self.until(f"pg_last_wal_replay_lsn() >= '{position}'")

    def until(self, condition):
        deadline = time.monotonic() + 60
        while self.standby.sql("postgres", f"SELECT {condition}") != [(True,)]:
            assert time.monotonic() < deadline, condition
            time.sleep(0.02)

    async def recall(self, client):
        """The ids, and whether the replica gave them."""
        found = await client.call(PORT)
        return {memory.id for memory in found.memories}, self.searched[-1]


@pytest.fixture
async def site(servers, encoder, clock, monkeypatch):
    site, run = Site(*servers, encoder, clock), PostgresSession.run
    await migrate(site.primary, site.database)

    async def noting(session, sql, /, **params):
        rows = await run(session, sql, **params)
        if "FROM memories" in sql:
            site.searched.append(session._transaction.connection.info.port == site.standby.port)
        return rows

    monkeypatch.setattr(PostgresSession, "run", noting)
    monkeypatch.setattr(replicas, "PATIENCE", 30)
    yield site
    for backend in site.backends:
        await backend.close()


def test_only_reads_go_to_a_replica():
    assert {request.needs for request in HANDLERS if request.on_replicas} == {"read"}


async def test_a_replica_serves_recall_and_the_hooks_and_keeps_tenants_apart(site):
    client, stranger = site.client(), site.client("others")
    await client.call(FACT.but(pinned=True))
    theirs = await stranger.call(LATER)
    site.catch_up()
    for request in (PORT, Relevant(prompt="Which port does the api listen on?"), Brief()):
        expected = await site.client(replica_urls="").call(request)
        site.searched.clear()
        assert await client.call(request) == expected
        assert set(site.searched) == {True}
    assert await site.recall(stranger) == ({theirs.id}, True)
    assert site.standby.sql(site.database, "SELECT count(*) FROM memories", role="pensyve") == [(0,)]


async def test_a_caller_sees_its_writes_through_any_gateway_while_the_replica_lags(site):
    writer, reader, quiet = site.client(), site.client(), site.client("quiet")
    first, theirs = await writer.call(FACT), await quiet.call(FACT)
    site.catch_up()
    site.standby.sql("postgres", "SELECT pg_wal_replay_pause()")
    try:
        site.until("pg_get_wal_replay_pause_state() = 'paused'")
        assert await site.recall(reader) == ({first.id}, True)
        later = await writer.call(LATER)
        assert await site.recall(reader) == ({first.id, later.id}, False)
        await writer.call(Forget(entity="api"))
        assert await site.recall(reader) == ({later.id}, False)
        assert await site.recall(quiet) == ({theirs.id}, True)
        newcomer = site.client("new")
        own = await newcomer.call(FACT)
        assert await site.recall(newcomer) == ({own.id}, False)
    finally:
        site.standby.sql("postgres", "SELECT pg_wal_replay_resume()")
    site.catch_up()
    assert await site.recall(reader) == ({later.id}, True)


async def test_a_replica_that_dies_in_a_request_is_left_out_and_taken_back(site, monkeypatch, caplog):
    client = site.client()
    stored = await client.call(FACT)
    site.catch_up()
    run, site.searched = PostgresSession.run, []

    async def dying(session, sql, /, **params):
        transaction = session._transaction
        if site.searched == [True] and transaction.begun and transaction.connection.info.port == site.standby.port:
            site.standby.stop()
        return await run(session, sql, **params)

    monkeypatch.setattr(PostgresSession, "run", dying)
    try:
        assert await site.recall(client) == ({stored.id}, False)
        assert site.searched[0]
        later = await client.call(LATER)
        assert await site.recall(client) == ({stored.id, later.id}, False)
    finally:
        site.standby.start()
    [warning] = caplog.messages
    assert "replica 1" in warning
    site.catch_up()
    monkeypatch.setattr(replicas, "REST", 0)
    assert await site.recall(client) == ({stored.id, later.id}, True)


async def test_a_replica_that_freezes_holds_up_one_request(site, monkeypatch, caplog):
    client = site.client()
    stored = await client.call(FACT)
    site.catch_up()
    assert await site.recall(client) == ({stored.id}, True)
    [(pid,)] = site.standby.sql("postgres", "SELECT pid FROM pg_stat_activity WHERE datname = %s", [site.database])
    monkeypatch.setattr(replicas, "PATIENCE", 0.2)
    os.kill(pid, signal.SIGSTOP)
    try:
        with anyio.fail_after(20):
            for _ in range(2):
                assert await site.recall(client) == ({stored.id}, False)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert caplog.messages.count("replica 1 is left out for 30 s: no answer in 0.2 s") == 1


async def test_bad_entries_in_the_list_are_named_without_their_password_and_passed_over(site, caplog):
    good, closed = site.standby.url(site.database), site.standby.url(site.database, port=free_port())
    client = site.client(replica_urls=f" {closed}, {good.replace('@', '@x@')}\n{good},")
    stored = await client.call(FACT)
    site.catch_up()
    for _ in range(3):
        assert await site.recall(client) == ({stored.id}, True)
    refused, malformed = sorted(caplog.messages)
    assert "refused" in refused
    assert "PENSYVE_REPLICA_URLS is malformed" in malformed
    assert site.primary.password not in caplog.text
