"""Transactions that are confined to one namespace."""

from __future__ import annotations

import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import anyio
from psycopg import errors

from pensyve.errors import InvalidInput, StoreBusy, StoreCorrupt, StoreReadOnly
from pensyve.store.postgres import schema
from pensyve.store.postgres.connection import Command
from pensyve.store.postgres.driver import Database
from pensyve.store.postgres.index import KeyCache
from pensyve.store.postgres.pool import ConnectionPool
from pensyve.store.postgres.reader import BEGIN_READ, ServerReader
from pensyve.store.postgres.replicas import Replicas
from pensyve.store.postgres.session import PostgresSession, confined_to
from pensyve.store.protocol import Reader, Session

T = TypeVar("T")

LOCK_WAIT = 15.0
WRITERS = 8

# Each statement takes a new snapshot, so a writer sees what was committed while it waited for the lock.
_FRESH = "BEGIN ISOLATION LEVEL READ COMMITTED", ()
_VERSION = "SELECT count(*) AS version FROM migrations"
_LOCK = f"SELECT pg_advisory_xact_lock($1::bigint), pg_advisory_xact_lock_shared({schema.LOCK})"
_NEWER = "a newer Pensyve has upgraded the database, so this one only reads it; upgrade it"


class PostgresStore:
    def __init__(self, url: str, replica_urls: Sequence[str] = ()) -> None:
        database = Database(url, "PENSYVE_DATABASE_URL")
        # Two pools, so that reads never queue behind writers that wait for a lock.
        self._reader, self._writers = ServerReader(database), ConnectionPool(database, WRITERS, writes=True)
        self._replicas = Replicas(replica_urls)
        self._turns: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()
        self._prepared = False

    @asynccontextmanager
    async def read(self, namespace: str) -> AsyncIterator[Session]:
        await self._prepare()
        async with self._reader.read(namespace) as session:
            yield session

    async def on_replica(self, namespace: str, job: Callable[[Reader], Awaitable[T]]) -> T:
        return await self._replicas.run(namespace, job, self.read)

    def until_changed(self) -> dict[Hashable, Any]:
        return {}

    @asynccontextmanager
    async def write(self, namespace: str) -> AsyncIterator[Session]:
        await self._prepare()
        opening = _FRESH, confined_to(namespace), _patience(), (_LOCK, [str(_lock_key(namespace))])
        async with self._turn(namespace), self._writers.transaction(*opening) as transaction:
            [(version,)] = await transaction.tuples(_VERSION)
            if version > len(schema.MIGRATIONS):
                raise StoreReadOnly(_NEWER)
            # Its keys may yet be rolled back, so no reader gets them.
            session = PostgresSession(transaction, namespace, KeyCache({}, namespace))
            await session.run("UPDATE namespaces SET last_write = DEFAULT WHERE namespace = :namespace")
            yield session
            await session.index.flush()

    async def migrate(self, grant: Sequence[str] = ()) -> list[str]:
        """Apply the missing migrations, whose names it returns, mend the policies, and let these roles serve."""
        async with self._writers.transaction(_FRESH, _patience()) as transaction:
            await transaction.rows(f"SELECT pg_advisory_xact_lock({schema.LOCK})")
            try:
                return await schema.migrate(transaction.connection, grant)
            except (errors.InsufficientPrivilege, errors.InvalidSchemaName) as error:
                raise schema.refused(error) from None

    async def problems(self) -> list[str]:
        await self._prepare()
        async with self._reader.pool.transaction(BEGIN_READ) as transaction:
            [(version, is_replica)] = await transaction.tuples(f"SELECT ({_VERSION}), pg_is_in_recovery()")
            found = await schema.gaps(transaction.connection)
        if version > len(schema.MIGRATIONS):
            found.append(_NEWER)
        if is_replica:
            found.append("this Postgres server is a replica; to write, point PENSYVE_DATABASE_URL at the primary")
        return found

    async def check(self) -> list[str]:
        await self._prepare()
        damage = []
        # With no namespace the policies hide every row, but Postgres still reads and verifies each page.
        opening = BEGIN_READ, ("SET LOCAL enable_indexscan = off", ()), ("SET LOCAL enable_bitmapscan = off", ())
        for table in schema.TABLES:
            try:
                async with self._reader.pool.transaction(*opening) as transaction:
                    await transaction.rows(f"SELECT count(*) FROM {table}")
            except StoreCorrupt as error:
                damage.append(f"{table}: {error}")
        return damage

    async def check_index(self) -> list[str]:
        """The index is in ordinary tables, which `check` has read."""
        return []

    async def repair_index(self) -> list[str] | None:
        return None

    def how_to_recover(self) -> str | None:
        return None

    def free_bytes(self) -> int | None:
        return None

    async def purge(self) -> list[str]:
        return ["Postgres's own (its write-ahead log, replicas, dumps, and table files until VACUUM FULL)"]

    async def backup(self, target: Path) -> None:
        raise InvalidInput(
            "this store is in Postgres; back it up with pg_dump as a BYPASSRLS role, or use `pensyve export`"
        )

    async def restore(self, backup: Path) -> Path | None:
        raise InvalidInput("this store is in Postgres; restore a dump with pg_restore, or use `pensyve import`")

    async def close(self) -> None:
        await self._reader.pool.close()
        await self._writers.close()
        await self._replicas.close()

    async def _prepare(self) -> None:
        if not self._prepared:
            async with self._reader.pool.transaction(_FRESH) as transaction:
                await transaction.rows("SET TRANSACTION READ ONLY")
                pending = await schema.pending(transaction.connection)
            if pending:
                await self.migrate()
            self._prepared = True

    @asynccontextmanager
    async def _turn(self, namespace: str) -> AsyncIterator[None]:
        """This process's writers queue here, so that one busy namespace cannot take every connection."""
        turn = self._turns.setdefault(namespace, anyio.Lock(fast_acquire=True))
        with anyio.move_on_after(LOCK_WAIT) as waiting:
            await turn.acquire()
        if waiting.cancelled_caught:
            raise StoreBusy("another writer has held this namespace for too long; try again")
        try:
            yield
        finally:
            turn.release()


def _patience() -> Command:
    """How long to wait for a lock, and how long a process that froze may keep one."""
    settings = "set_config('lock_timeout', $1, true), set_config('idle_in_transaction_session_timeout', '2min', true)"
    return f"SELECT {settings}", [str(round(LOCK_WAIT * 1000))]


def _lock_key(namespace: str) -> int:
    return int.from_bytes(hashlib.sha256(namespace.encode()).digest()[:8]) >> 1
