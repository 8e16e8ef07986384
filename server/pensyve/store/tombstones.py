"""The tombstones table: hashes of texts that must not come back."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from pensyve.models.caller import Keys
from pensyve.models.fields import Removal
from pensyve.store import namespaces
from pensyve.store.memories import MemoryRow, prefix_range
from pensyve.store.protocol import Session


async def add(session: Session, rows: Sequence[MemoryRow], cause: Removal, at: datetime) -> None:
    """A forgotten text is barred in its own project; a rejected or erased one in all.

    A personal memory's text is barred for its owner alone.
    """
    await session.run_many(
        "INSERT INTO tombstones (namespace, digest, memory_id, cause, project, user_id, at)"
        " VALUES (:namespace, :digest, :memory_id, :cause, :project, :user_id, :at)"
        " ON CONFLICT (namespace, digest, memory_id) DO UPDATE"
        " SET cause = excluded.cause, project = excluded.project, user_id = excluded.user_id, at = excluded.at",
        [
            {
                "digest": row.digest,
                "memory_id": row.id,
                "cause": cause,
                "project": row.project if cause == "forgotten" else None,
                "user_id": row.user_id,
                "at": at,
            }
            for row in rows
        ],
    )


async def lift(session: Session, memory_ids: Sequence[str]) -> None:
    await session.run("DELETE FROM tombstones WHERE namespace = :namespace AND memory_id IN :ids", ids=memory_ids)


async def exists(session: Session, memory_id: str) -> bool:
    sql = "SELECT 1 FROM tombstones WHERE namespace = :namespace AND memory_id = :id"
    return bool(await session.run(sql, id=memory_id))


async def was_erased(session: Session, prefix: str) -> bool:
    rows = await session.run(
        "SELECT memory_id FROM tombstones"
        " WHERE namespace = :namespace AND cause = 'erased' AND memory_id BETWEEN :first AND :last LIMIT 1",
        **prefix_range(prefix),
    )
    return bool(rows)


async def find(session: Session, keys: Sequence[str], texts: Sequence[str], writer: Keys) -> dict[Removal, str]:
    """For each cause that bars one of these texts, the id of a memory that left the tombstone."""
    if not keys:
        return {}
    rows = await session.run(
        "SELECT cause, memory_id FROM tombstones"
        " WHERE namespace = :namespace AND digest IN :digests AND (project IS NULL OR project = :project)"
        " AND (user_id IS NULL OR user_id = :user_id)",
        digests=[digest for key in keys for text in texts for digest in namespaces.digests(key, text)],
        project=writer.project,
        user_id=writer.user_id,
    )
    return {row["cause"]: row["memory_id"] for row in rows}
