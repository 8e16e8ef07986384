"""Transactions on reused connections.

psycopg's own pool connects in the background with a growing delay, so a wrong password would show only as a timeout,
and service would resume well after a restarted server. Here the caller connects, and meets the real cause at once.
"""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
import psycopg
from psycopg.pq import TransactionStatus

from pensyve.errors import StoreBusy, Unavailable
from pensyve.store.postgres.connection import PostgresConnection
from pensyve.store.postgres.driver import Database
from pensyve.store.protocol import Row

_QUEUE_WAIT = 30.0
_COMMIT_WAIT = 30.0
_ROLLBACK_WAIT = 1.0


class ConnectionPool:
    def __init__(self, database: Database, size: int, *, writes: bool) -> None:
        self._writes = writes
        self._database = database
        self._places = anyio.Semaphore(size, fast_acquire=True)
        self._idle: list[PostgresConnection] = []

    @asynccontextmanager
    async def transaction(self, opening: str) -> AsyncIterator[tuple[PostgresConnection, Row]]:
        """`opening` is BEGIN and then other statements, sent as one; what they select comes with the connection."""
        with anyio.move_on_after(_QUEUE_WAIT) as waiting:
            await self._places.acquire()
        if waiting.cancelled_caught:
            raise StoreBusy("every connection to Postgres is in use; try again, or add a gateway")
        try:
            with self._database.explained():
                connection, row = await self._begin(opening)
                try:
                    yield connection, row
                    await self._commit(connection)
                finally:
                    await self._take_back(connection)
        finally:
            self._places.release()

    async def close(self) -> None:
        while self._idle:
            connection = self._idle.pop()
            # The server would log a connection that closed on an unread answer as lost.
            with anyio.move_on_after(_ROLLBACK_WAIT, shield=True), suppress(psycopg.Error):
                await connection.settle()
            await connection.close()

    async def _begin(self, opening: str) -> tuple[PostgresConnection, Row]:
        while True:
            reused = bool(self._idle)
            connection = self._idle.pop() if reused else await self._database.connect()
            try:
                return connection, await connection.begin(opening)
            except BaseException as error:
                # The server dropped it while it lay idle. Nothing has been done yet, so another can take over.
                stale = reused and connection.broken and isinstance(error, psycopg.Error)
                await self._take_back(connection)
                if not stale:
                    raise

    async def _take_back(self, connection: PostgresConnection) -> None:
        """Only a connection that has ended its transaction, and so has no namespace, is used again."""
        if _status(connection) in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with anyio.move_on_after(_ROLLBACK_WAIT, shield=True), suppress(psycopg.Error):
                await connection.rollback()
        if connection.owes_answer or _status(connection) == TransactionStatus.IDLE:
            self._idle.append(connection)
        else:
            await connection.close()

    async def _commit(self, connection: PostgresConnection) -> None:
        # Postgres answers the COMMIT of a failed transaction with a rollback, and no error.
        if _status(connection) != TransactionStatus.INTRANS:
            raise Unavailable("a statement failed in Postgres, so nothing was changed; try again")
        if not self._writes:
            return connection.end_read()
        with anyio.move_on_after(_COMMIT_WAIT, shield=True):
            return await connection.commit()
        raise Unavailable("Postgres did not confirm the change, which may yet be stored; check the server")


def _status(connection: PostgresConnection) -> int:
    return connection.pgconn.transaction_status
