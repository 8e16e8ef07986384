"""Fixtures on one PostgreSQL server for the whole session. The product connects as a role with only DML grants."""

import re
import sys

import pytest
from anyio.from_thread import start_blocking_portal

from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.store.postgres import PostgresStore, schema
from pensyve.store.postgres.session import PostgresSession
from tests.support.cluster import OWNER, SERVING, Cluster
from tests.support.programs import need

_TABLE = re.compile(rf"\b(?:FROM|JOIN|UPDATE|INTO)\s+(?:{'|'.join(schema.TABLES)})\b")


def unscoped_tables(sql):
    """How many more times the statement names a tenant table than it names the namespace."""
    return max(len(_TABLE.findall(sql)) - sql.count(":namespace"), 0)


def _scoped(method):
    def checked(session, sql, /, *arguments, **params):
        if sys._getframe(1).f_globals["__name__"].startswith("pensyve."):
            assert not unscoped_tables(sql), f"a table has no namespace predicate in: {sql}"
        return method(session, sql, *arguments, **params)

    return checked


async def migrate(cluster, database):
    store = PostgresStore(cluster.url(database, OWNER))
    try:
        await store.migrate([SERVING])
    finally:
        await store.close()


@pytest.fixture(scope="session")
def cluster():
    need("initdb")
    # An odd zone and date style, since nothing may depend on the server's.
    with Cluster(fsync="off", timezone="Asia/Kathmandu", datestyle="German", scram_iterations=1) as running:
        yield running


@pytest.fixture(scope="session")
def shared_database(cluster):
    name = cluster.database()
    # In a thread, since an async test may be the first to ask for this.
    with start_blocking_portal() as portal:
        portal.call(migrate, cluster, name)
    return name


@pytest.fixture
def postgres_url(cluster, shared_database):
    """A migrated database without rows."""
    cluster.sql(shared_database, "; ".join(f"DELETE FROM {table}" for table in schema.TABLES))
    return cluster.url(shared_database)


@pytest.fixture
async def postgres_backend(postgres_url, encoder, clock, monkeypatch):
    """It fails a test whose statement leans on the policies, which would otherwise hide the slip."""
    for name in ("run", "tuples", "run_many"):
        monkeypatch.setattr(PostgresSession, name, _scoped(getattr(PostgresSession, name)))
    backend = LocalMemory(Settings.load(), store=PostgresStore(postgres_url), encoder=encoder, clock=clock)
    yield backend
    await backend.close()
