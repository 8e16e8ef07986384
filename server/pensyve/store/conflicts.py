"""The conflicts table: pairs of memories that may disagree. A pair counts while both are live."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pensyve.models.memory import Contradiction
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session


async def add(session: Session, memory: MemoryRow, rivals: Sequence[MemoryRow]) -> None:
    pairs = [sorted((memory, rival), key=lambda row: (row.event_time, row.seq)) for rival in rivals]
    await session.run_many(
        "INSERT INTO conflicts (namespace, newer, older) VALUES (:namespace, :newer, :older) ON CONFLICT DO NOTHING",
        [{"newer": newer.id, "older": older.id} for older, newer in pairs],
    )


async def keep(session: Session, one: str, other: str, kept: str | None) -> None:
    """Record which of a pair a user has chosen for themselves, or that nobody has."""
    await session.run(
        "UPDATE conflicts SET kept = :kept WHERE namespace = :namespace AND newer IN :ids AND older IN :ids",
        ids=[one, other],
        kept=kept,
    )


async def touching(session: Session, ids: Sequence[str]) -> list[Contradiction]:
    """The recorded pairs that hold one of these memories, whatever has become of either."""
    rows = await session.run(
        "SELECT newer, older FROM conflicts WHERE namespace = :namespace AND newer IN :ids"
        " UNION SELECT newer, older FROM conflicts WHERE namespace = :namespace AND older IN :ids",
        ids=ids,
    )
    return [Contradiction.model_validate(row) for row in rows]


async def unsettled(session: Session, where: Filter, limit: int) -> list[Contradiction]:
    """The pairs whose two sides both pass the filter, the latest first."""
    # Release 1.0.0 also recorded pairs with a raw turn.
    where = replace(where, lessons=True)
    rows = await session.run(
        "SELECT c.newer, c.older FROM conflicts c JOIN memories n ON n.namespace = :namespace AND n.id = c.newer"
        " WHERE c.namespace = :namespace"
        f" AND EXISTS (SELECT 1 FROM memories m WHERE m.id = c.newer AND {where.sql})"
        f" AND EXISTS (SELECT 1 FROM memories m WHERE m.id = c.older AND {where.sql})"
        " ORDER BY n.seq DESC, c.older LIMIT :limit",
        limit=limit,
        **where.params,
    )
    return [Contradiction.model_validate(row) for row in rows]


async def remove(session: Session, one: str, other: str) -> bool:
    """Whether there was such a pair, in either order."""
    rows = await session.run(
        "DELETE FROM conflicts WHERE namespace = :namespace AND newer IN :ids AND older IN :ids RETURNING newer",
        ids=[one, other],
    )
    return bool(rows)
