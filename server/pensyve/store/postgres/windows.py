"""A connection for Windows, whose usual event loop cannot watch a socket, and which psycopg therefore refuses.

Its other loop cannot run a program, and a caller of the SDK has chosen its loop already. AnyIO can wait on either.
"""

from __future__ import annotations

from functools import partial
from typing import Any, Self, TypeVar

import anyio
import psycopg
from psycopg.abc import PQGen
from psycopg.waiting import Ready, Wait

from pensyve.store.postgres.connection import PostgresConnection

T = TypeVar("T")


class WindowsConnection(PostgresConnection):
    _opener: psycopg.Connection[Any]
    """Kept, since it would warn of an open connection if it were collected first."""

    @classmethod
    async def connect(cls, conninfo: str = "", **options: Any) -> Self:
        opener = await anyio.to_thread.run_sync(partial(psycopg.Connection.connect, conninfo, **options))
        connection = cls(opener.pgconn, options["row_factory"])
        connection._opener = opener
        connection.cursor_factory = options["cursor_factory"]
        connection.prepare_threshold = opener.prepare_threshold
        await connection.set_autocommit(opener.autocommit)
        return connection

    async def wait(self, gen: PQGen[T], *_: Any, **__: Any) -> T:
        """A statement that is interrupted leaves the connection busy, and the pool then closes it."""
        try:
            wanted = next(gen)
            while True:
                writes = wanted & Wait.W
                await (anyio.wait_writable if writes else anyio.wait_readable)(self.pgconn.socket)
                wanted = gen.send(Ready.W if writes else Ready.R)
        except StopIteration as end:
            result: T = end.value
            return result
