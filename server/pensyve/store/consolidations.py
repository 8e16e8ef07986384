"""The consolidations table, which says where and when the last run ended, and the memories that a run looks at."""

from __future__ import annotations

from datetime import datetime

from pensyve.models.base import Model
from pensyve.models.fields import MemoryType, Time
from pensyve.store.filters import LIVE
from pensyve.store.memories import MemoryRow, select
from pensyve.store.protocol import Session


class LastRun(Model):
    last_seq: int
    at: Time


class Fading(Model):
    """The little of a memory that its forgetting curve needs."""

    seq: int
    user_id: str | None
    memory_type: MemoryType
    strength: float
    confirmed_at: Time
    pinned: bool
    review: str | None


async def last(session: Session) -> LastRun | None:
    rows = await session.run("SELECT last_seq, at FROM consolidations WHERE namespace = :namespace")
    return LastRun.model_validate(rows[0]) if rows else None


async def save(session: Session, run: LastRun) -> None:
    await session.run(
        "INSERT INTO consolidations (namespace, last_seq, at) VALUES (:namespace, :last_seq, :at)"
        " ON CONFLICT (namespace) DO UPDATE SET last_seq = excluded.last_seq, at = excluded.at",
        **dict(run),
    )


async def unconfirmed(
    session: Session, memory_type: MemoryType, since: datetime, after: int, limit: int
) -> list[Fading]:
    """Live memories that are not archived and have not been confirmed since that time, from the `seq` given on."""
    rows = await session.run(
        f"SELECT {', '.join(Fading.model_fields)} FROM memories m WHERE m.namespace = :namespace AND m.seq > :after"
        f" AND m.memory_type = :memory_type AND m.confirmed_at < :since AND m.archived_at IS NULL AND {LIVE}"
        " ORDER BY m.seq LIMIT :limit",
        after=after,
        memory_type=memory_type,
        since=since,
        limit=limit,
    )
    return [Fading.model_validate(row) for row in rows]


async def archived_after(session: Session, at: datetime, limit: int) -> list[MemoryRow]:
    """Events, since only those are archived for their age."""
    return await select(session, None, "m.memory_type = 'episodic' AND m.archived_at > :at", limit=limit, at=at)


async def new_turns(session: Session, after: int, until: int, newest: int) -> list[MemoryRow]:
    """The newest turns in a range of `seq`, then those older ones whose very text is in another episode too."""
    new = "m.memory_type = 'episodic' AND m.episode_id IS NOT NULL AND m.seq > :after AND m.seq <= :until"
    repeated = (
        "EXISTS (SELECT 1 FROM memories o WHERE o.namespace = :namespace AND o.digest = m.digest"
        " AND o.episode_id <> m.episode_id)"
    )
    rows = await select(session, None, new, order="m.seq DESC", limit=newest, after=after, until=until)
    if len(rows) == newest:
        rows += await select(session, None, f"{new} AND {repeated}", after=after, until=rows[-1].seq - 1)
    return rows
