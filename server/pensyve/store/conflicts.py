"""The conflicts table: pairs of memories that may disagree. A pair counts while both are live."""

from __future__ import annotations

from collections.abc import Sequence

from pensyve.models.memory import Contradiction
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session


async def add(session: Session, memory: MemoryRow, rivals: Sequence[MemoryRow]) -> None:
    pairs = [sorted((memory, rival), key=lambda row: (row.event_time, row.seq)) for rival in rivals]
    await session.run_many(
        "INSERT INTO conflicts (namespace, newer, older) VALUES (:namespace, :newer, :older) ON CONFLICT DO NOTHING",
        [{"newer": newer.id, "older": older.id} for older, newer in pairs],
    )


async def touching(session: Session, ids: Sequence[str]) -> list[Contradiction]:
    """The recorded pairs that hold one of these memories, whatever has become of either."""
    rows = await session.run(
        "SELECT newer, older FROM conflicts WHERE namespace = :namespace AND newer IN :ids"
        " UNION SELECT newer, older FROM conflicts WHERE namespace = :namespace AND older IN :ids",
        ids=ids,
    )
    return [Contradiction.model_validate(row) for row in rows]
