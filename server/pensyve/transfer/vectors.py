"""Embedding an import's turns while the next ones are read, so that no core waits for the reading or the writing."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio

from pensyve.client import Client
from pensyve.errors import Unavailable
from pensyve.models.upkeep import Progress


class VectorFiller:
    def __init__(self, client: Client, progress: Callable[[int, int], None]) -> None:
        """Once the reading has ended, `progress` is told how many memories are embedded, and of how many."""
        self._client, self._progress = client.acting(checkout=None), progress
        self._due = anyio.Event()
        self._pending, self._reading, self._done = False, True, 0

    def wake(self) -> None:
        """Turns have been stored without their vectors."""
        self._pending = True
        self._due.set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """It ends when no vector is left to make. After a failure, the next server or command makes the rest."""
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(self._fill)
                yield
                self._reading = False
                self._due.set()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _fill(self) -> None:
        # With no model, the turns are found by their words, and `status` says why.
        with suppress(Unavailable):
            while self._reading or self._pending:
                await self._due.wait()
                pending, self._pending, self._due = self._pending, False, anyio.Event()
                if pending:
                    await self._client.backend.fill_vectors(self._client.caller, self._report)

    def _report(self, batch: Progress) -> None:
        self._done += batch.done
        if not self._reading:
            self._progress(self._done, self._done + batch.remaining)
