"""The jobs that a server does once it is answering."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from pensyve.client import Client
from pensyve.errors import Unavailable
from pensyve.memory import LocalMemory
from pensyve.models.upkeep import DailyUpkeep, Extract, FillVectors, Progress


async def keep_up(client: Client) -> None:
    """A gateway keeps its own store in order, so a remote memory has only its queued writes to send."""
    if not isinstance(client.backend, LocalMemory):
        from pensyve.remote import RemoteMemory

        if isinstance(client.backend, RemoteMemory):
            await client.backend.deliver()
        return
    # Why vectors cannot be filled is in `status` already, and the other jobs do not need them.
    with suppress(Unavailable):
        if await client.fetch_model():
            await fill_vectors(client)
    await client.backend.call(DailyUpkeep(), client.caller)
    await extract(client)


async def extract(client: Client) -> None:
    """For the background, once an episode has ended. Nothing happens unless a model is named."""
    if isinstance(client.backend, LocalMemory) and client.backend.settings.extractor_model:
        await client.backend.call(Extract(), client.caller.but(checkout=None, idempotency_key=None))


async def fill_vectors(client: Client, report: Callable[[Progress], None] = lambda _: None) -> None:
    while (progress := await client.backend.call(FillVectors(), client.caller)).done:
        report(progress)
