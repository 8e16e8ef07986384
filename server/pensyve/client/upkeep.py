"""The jobs that a server does for a local memory once it is answering."""

from __future__ import annotations

from collections.abc import Callable

from pensyve.client import Client
from pensyve.memory import LocalMemory
from pensyve.models.upkeep import DailyUpkeep, FillVectors, Progress


async def keep_up(client: Client) -> None:
    """A gateway does this for its own store, so a remote memory needs nothing here."""
    if isinstance(client.backend, LocalMemory):
        if await client.fetch_model():
            await fill_vectors(client)
        await client.backend.call(DailyUpkeep(), client.caller)


async def fill_vectors(client: Client, report: Callable[[Progress], None] = lambda _: None) -> None:
    while (progress := await client.backend.call(FillVectors(), client.caller)).done:
        report(progress)
