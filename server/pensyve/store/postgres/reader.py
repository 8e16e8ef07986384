"""Transactions that only read, on one server: the primary or a replica."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from pensyve.store.postgres.driver import Database
from pensyve.store.postgres.index import KeyCache
from pensyve.store.postgres.pool import ConnectionPool
from pensyve.store.postgres.session import PostgresSession, confined_to
from pensyve.store.protocol import Session

if TYPE_CHECKING:
    from pensyve.store.postgres.keys import HeldKeys

READERS = 8
BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", ()


class ServerReader:
    def __init__(self, database: Database) -> None:
        self.pool = ConnectionPool(database, READERS, writes=False)
        self.keys: dict[str, HeldKeys] = {}

    @asynccontextmanager
    async def read(self, namespace: str) -> AsyncIterator[Session]:
        keys = KeyCache(self.keys, namespace)
        async with self.pool.transaction(BEGIN_READ, confined_to(namespace)) as transaction:
            yield PostgresSession(transaction, namespace, keys)
