"""Transactions on reused connections.

psycopg's own pool connects in the background with a growing delay, so a wrong password would show only as a timeout,
and service would resume well after a restarted server. Here the caller connects, and meets the real cause at once.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import psycopg
from psycopg.pq import TransactionStatus
from psycopg.pq.abc import PGresult

from pensyve.errors import StoreBusy, Unavailable
from pensyve.store.postgres.connection import Command, PostgresConnection
from pensyve.store.postgres.driver import Database
from pensyve.store.protocol import Row

_QUEUE_WAIT = 30.0
_COMMIT_WAIT = 30.0
_ROLLBACK_WAIT = 1.0
_MOST_UNSENT = 200


class Transaction:
    """Its opening goes to the server with its first statement, and a change with the next whose rows are wanted."""

    connection: PostgresConnection

    def __init__(self, pool: ConnectionPool, opening: Sequence[Command]) -> None:
        self._pool, self._opening = pool, opening
        self.writes, self.begun = pool.writes, False
        self._unsent: list[Command] = []

    async def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        self._unsent.append((sql, values))
        result = await self.flush()
        return self.connection.rows(result)

    async def tuples(self, sql: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        self._unsent.append((sql, values))
        result = await self.flush()
        return self.connection.tuples(result)

    async def change(self, sql: str, values: Sequence[Any] = ()) -> None:
        """If it fails, so does a later statement or the commit. Any failure ends the transaction anyway."""
        self._unsent.append((sql, values))
        if len(self._unsent) >= _MOST_UNSENT:
            await self.flush()

    async def finish(self) -> None:
        if self._unsent:
            await self.flush()

    async def flush(self) -> PGresult:
        """Gives the last statement's result."""
        commands, self._unsent = self._unsent, []
        if self.begun:
            return await self.connection.send(commands)
        while True:
            self.connection, reused = await self._pool.checkout()
            self.begun = True
            try:
                return await self.connection.begin(self._opening, commands)
            except psycopg.Error:
                # The server dropped it while it lay idle. Nothing has been done yet, so another can take over.
                if not (reused and self.connection.broken):
                    raise
                self.begun = False
                await self.connection.close()


class ConnectionPool:
    def __init__(self, database: Database, size: int, *, writes: bool) -> None:
        self.writes = writes
        self._database = database
        self._places = anyio.Semaphore(size, fast_acquire=True)
        self._idle: list[PostgresConnection] = []

    @asynccontextmanager
    async def transaction(self, *opening: Command) -> AsyncIterator[Transaction]:
        """`opening` is BEGIN, and then any statements that set the transaction up."""
        try:
            self._places.acquire_nowait()
        except anyio.WouldBlock:
            await self._wait_for_place()
        transaction = Transaction(self, opening)
        try:
            with self._database.explained():
                try:
                    yield transaction
                    await transaction.finish()
                    if transaction.begun:
                        await self._commit(transaction.connection)
                finally:
                    if transaction.begun:
                        await self._take_back(transaction.connection)
        finally:
            self._places.release()

    async def checkout(self) -> tuple[PostgresConnection, bool]:
        """A connection, and whether it was used before."""
        return (self._idle.pop(), True) if self._idle else (await self._database.connect(), False)

    async def close(self) -> None:
        while self._idle:
            connection = self._idle.pop()
            # The server would log a connection that closed on an unread answer as lost.
            with anyio.move_on_after(_ROLLBACK_WAIT, shield=True), suppress(psycopg.Error):
                await connection.settle()
            await connection.close()

    async def _wait_for_place(self) -> None:
        with anyio.move_on_after(_QUEUE_WAIT):
            return await self._places.acquire()
        raise StoreBusy("every connection to Postgres is in use; try again, or add a gateway")

    async def _take_back(self, connection: PostgresConnection) -> None:
        """Only a connection that has ended its transaction, and so has no namespace, is used again."""
        if _status(connection) in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with anyio.move_on_after(_ROLLBACK_WAIT, shield=True), suppress(psycopg.Error):
                await connection.rollback()
        if connection.owes_answer or (
            _status(connection) == TransactionStatus.IDLE and not connection.pgconn.pipeline_status
        ):
            self._idle.append(connection)
        else:
            await connection.close()

    async def _commit(self, connection: PostgresConnection) -> None:
        # Postgres answers the COMMIT of a failed transaction with a rollback, and no error.
        if _status(connection) != TransactionStatus.INTRANS:
            raise Unavailable("a statement failed in Postgres, so nothing was changed; try again")
        if not self.writes:
            return connection.end_read()
        with anyio.move_on_after(_COMMIT_WAIT, shield=True):
            return await connection.commit()
        raise Unavailable("Postgres did not confirm the change, which may yet be stored; check the server")


def _status(connection: PostgresConnection) -> int:
    return connection.pgconn.transaction_status
