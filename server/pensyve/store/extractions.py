"""The extractions table: which episodes the language model has read, and which wait for another try."""

from __future__ import annotations

from datetime import datetime

from pensyve.models.base import Model
from pensyve.models.fields import Outcome, Time
from pensyve.store.filters import LIVE
from pensyve.store.memories import MemoryRow, select
from pensyve.store.protocol import Session

# The memories `m` of an episode that the model may be shown. Imported history would be a bill that nobody expects.
_READABLE = f"m.source IN ('user', 'agent', 'captured') AND m.memory_type IN ('episodic', 'procedural') AND {LIVE}"


class Extraction(Model):
    episode_id: str
    last_seq: int = 0
    """The newest memory that has been read."""
    outcome: Outcome | None = None
    """The outcome that a lesson has been drawn from."""
    failures: int = 0
    retry_at: Time | None = None
    """None after a failure means that it is tried again only when asked."""
    problem: str | None = None


async def next_due(
    session: Session, *, active_since: datetime, idle_since: datetime, now: datetime, retry: bool, but_not: list[str]
) -> Extraction | None:
    """The episode that was active last, of those that are over and have something unread."""
    ready = "TRUE" if retry else "(x.problem IS NULL OR x.retry_at <= :now)"
    rows = await session.run(
        "SELECT e.id AS episode_id, x.last_seq, x.outcome, x.failures FROM episodes e"
        " LEFT JOIN extractions x ON x.namespace = :namespace AND x.episode_id = e.id"
        " WHERE e.namespace = :namespace AND e.active_at >= :active_since AND NOT (e.id IN :but_not)"
        f" AND (e.ended_at IS NOT NULL OR e.active_at <= :idle_since) AND {ready}"
        f" AND EXISTS (SELECT 1 FROM memories m WHERE m.namespace = :namespace AND m.episode_id = e.id AND {_READABLE}"
        " AND (m.seq > coalesce(x.last_seq, 0) OR (e.outcome IS NOT NULL AND x.outcome IS NULL)))"
        " ORDER BY coalesce(x.failures, 0), e.active_at DESC LIMIT 1",
        active_since=active_since,
        idle_since=idle_since,
        now=now,
        but_not=[*but_not, ""],
    )
    return Extraction.parse({name: value for name, value in rows[0].items() if value is not None}) if rows else None


async def unread(session: Session, due: Extraction, limit: int) -> list[MemoryRow]:
    condition = f"m.episode_id = :id AND {_READABLE} AND m.seq > :after"
    return await select(session, None, condition, limit=limit, id=due.episode_id, after=due.last_seq)


async def last_messages(session: Session, episode_id: str, limit: int) -> list[MemoryRow]:
    """The newest first."""
    return await select(
        session, None, f"m.episode_id = :id AND {_READABLE}", order="m.seq DESC", limit=limit, id=episode_id
    )


async def save(session: Session, extraction: Extraction) -> None:
    values = extraction.model_dump()
    updates = ", ".join(f"{name} = excluded.{name}" for name in values)
    await session.run(
        f"INSERT INTO extractions (namespace, {', '.join(values)}) VALUES (:namespace, :{', :'.join(values)})"
        f" ON CONFLICT (namespace, episode_id) DO UPDATE SET {updates}",
        **values,
    )


async def failing(session: Session, active_since: datetime) -> dict[str, int]:
    """How many episodes that could still be read have failed, for each cause."""
    rows = await session.run(
        "SELECT x.problem, count(*) AS n FROM extractions x"
        " JOIN episodes e ON e.namespace = :namespace AND e.id = x.episode_id"
        " WHERE x.namespace = :namespace AND x.problem IS NOT NULL AND e.active_at >= :active_since"
        f" AND EXISTS (SELECT 1 FROM memories m WHERE m.namespace = :namespace AND m.episode_id = e.id AND {_READABLE})"
        " GROUP BY x.problem ORDER BY x.problem",
        active_since=active_since,
    )
    return {row["problem"]: row["n"] for row in rows}
