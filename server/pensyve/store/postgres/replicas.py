"""Reading from streaming replicas, each only while it has every write to the namespace.

Each write gives its namespace a new `last_write`. A request reads that from the primary, and a replica serves the
request only if it has the same. So a caller sees its own writes through any gateway, and sends nothing for it.
"""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar
from uuid import UUID

import anyio

from pensyve.errors import Unavailable
from pensyve.store.postgres.driver import Database
from pensyve.store.postgres.reader import ServerReader
from pensyve.store.protocol import Reader, Session

T = TypeVar("T")

PATIENCE = 2.0
"""For one transaction. A replica that has frozen gives no error."""
REST = 30.0

logger = logging.getLogger("pensyve.store")


class _Unfit(Exception):
    """The replica lags or has failed. This is no `Unavailable`, which a handler may catch and go on."""


class _Replica:
    def __init__(self, number: int, url: str) -> None:
        self.number = number
        self.reader = ServerReader(Database(url, "PENSYVE_REPLICA_URLS"))
        self._failed_at: float | None = None

    @property
    def resting(self) -> bool:
        return self._failed_at is not None and time.monotonic() < self._failed_at + REST

    @asynccontextmanager
    async def read(self, last_write: UUID | None, namespace: str) -> AsyncIterator[Session]:
        try:
            with anyio.fail_after(PATIENCE):
                async with self.reader.read(namespace) as session:
                    # The transaction still ends well, since a rollback would lose the server process's name.
                    if current := await _last_write(session) == last_write:
                        yield session
        except (Unavailable, TimeoutError) as error:
            if not self.resting:
                cause = str(error) or f"no answer in {PATIENCE:g} s"
                logger.warning("replica %d is left out for %g s: %s", self.number, REST, cause)
            self._failed_at = time.monotonic()
            raise _Unfit from None
        if not current:
            raise _Unfit


class Replicas:
    def __init__(self, urls: Sequence[str]) -> None:
        self._turns = deque(_Replica(number, url) for number, url in enumerate(urls, 1))

    async def run(self, namespace: str, job: Callable[[Reader], Awaitable[T]], primary: Reader) -> T:
        self._turns.rotate()
        if replicas := [replica for replica in self._turns if not replica.resting]:
            async with primary(namespace) as session:
                last_write = await _last_write(session)
            for replica in replicas if last_write else []:
                with suppress(_Unfit):
                    return await job(partial(replica.read, last_write))
        return await job(primary)

    async def close(self) -> None:
        for replica in self._turns:
            await replica.reader.pool.close()


async def _last_write(session: Session) -> UUID | None:
    rows = await session.run("SELECT last_write FROM namespaces WHERE namespace = :namespace")
    return rows[0]["last_write"] if rows else None
