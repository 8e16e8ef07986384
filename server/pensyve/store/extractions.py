"""Which episodes the language model has read, which wait for another try, and how many calls were made today."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from pensyve.models.base import Model
from pensyve.models.fields import Outcome, Time
from pensyve.store.filters import LIVE, Filter
from pensyve.store.memories import MemoryRow, select
from pensyve.store.protocol import Session

# Imported facts and procedures are lessons already; imported turns are not.
_SAID = (
    "((m.memory_type = 'episodic' AND m.source <> 'extracted')"
    f" OR (m.memory_type = 'procedural' AND m.source IN ('user', 'agent', 'captured'))) AND {LIVE}"
)
_PROGRESS = "LEFT JOIN extractions x ON x.namespace = :namespace AND x.episode_id = e.id"
_UNREAD = "m.seq > coalesce(x.last_seq, 0)"


class Extraction(Model):
    episode_id: str
    last_seq: int = 0
    """The newest memory that has been read."""
    outcome: Outcome | None = None
    """The outcome that the model has been told."""
    failures: int = 0
    retry_at: Time | None = None
    """None after a failure means that it is tried again only when asked."""
    problem: str | None = None


@dataclass(frozen=True)
class Wanted:
    """The episodes `e` that are over, with their progress `x`, and their memories `m` that the model may be shown."""

    where: Filter | None
    now: datetime
    active_since: datetime | None
    """None takes the whole backlog, with the imported conversations."""
    idle_since: datetime
    finished_before: datetime | None
    retry: bool

    @property
    def messages(self) -> str:
        imported = " AND m.source <> 'imported'" if self.active_since else ""
        return f"{_SAID}{imported} AND {self.where.sql if self.where else 'm.namespace = :namespace'}"

    @property
    def episodes(self) -> str:
        clauses = ["e.namespace = :namespace"]
        if self.active_since:
            clauses.append("e.active_at >= :active_since")
        if not self.retry:
            clauses.append("(x.problem IS NULL OR x.retry_at <= :now)")
        return " AND ".join(clauses)

    @property
    def over(self) -> str:
        finished = "m.source IN ('captured', 'imported') AND e.active_at <= :finished_before"
        return f"(e.ended_at IS NOT NULL OR e.active_at <= :idle_since OR ({finished}))"

    @property
    def params(self) -> dict[str, Any]:
        times = {"now": self.now, "active_since": self.active_since, "idle_since": self.idle_since}
        finished = {"finished_before": self.finished_before or self.idle_since}
        return (self.where.params if self.where else {}) | times | finished


class Unread(NamedTuple):
    turns: int
    characters: int


async def next_due(session: Session, wanted: Wanted, but_not: list[str]) -> str | None:
    """The episode that was active last, of those that have something unread and have failed least."""
    rows = await session.run(
        f"SELECT e.id FROM episodes e {_PROGRESS} WHERE {wanted.episodes} AND NOT (e.id IN :but_not)"
        f" AND EXISTS (SELECT 1 FROM memories m WHERE m.episode_id = e.id AND {wanted.messages} AND {wanted.over}"
        f" AND ({_UNREAD} OR (e.outcome IS NOT NULL AND x.outcome IS NULL)))"
        " ORDER BY coalesce(x.failures, 0), e.active_at DESC LIMIT 1",
        but_not=[*but_not, ""],
        **wanted.params,
    )
    return str(rows[0]["id"]) if rows else None


async def backlog(session: Session, wanted: Wanted, longest: int) -> list[Unread]:
    """For each episode with unread messages. A message counts as at most `longest` characters."""
    rows = await session.run(
        "SELECT count(*) AS turns,"
        " sum(CASE WHEN length(m.content) > :longest THEN :longest ELSE length(m.content) END) AS characters"
        f" FROM episodes e {_PROGRESS} JOIN memories m ON m.episode_id = e.id"
        f" WHERE {wanted.episodes} AND {wanted.messages} AND {wanted.over} AND {_UNREAD} GROUP BY e.id",
        longest=longest,
        **wanted.params,
    )
    return [Unread(row["turns"], int(row["characters"])) for row in rows]


async def progress(session: Session, episode_id: str) -> Extraction:
    sql = "SELECT * FROM extractions WHERE namespace = :namespace AND episode_id = :id"
    rows = await session.run(sql, id=episode_id)
    return Extraction.parse(rows[0]) if rows else Extraction(episode_id=episode_id)


async def unread(session: Session, wanted: Wanted, done: Extraction, limit: int) -> list[MemoryRow]:
    condition = f"m.episode_id = :id AND {wanted.messages} AND m.seq > :after"
    return await select(session, wanted.where, condition, limit=limit, id=done.episode_id, after=done.last_seq)


async def last_messages(session: Session, wanted: Wanted, episode_id: str, limit: int) -> list[MemoryRow]:
    """The newest first."""
    condition = f"m.episode_id = :id AND {wanted.messages}"
    return await select(session, wanted.where, condition, order="m.seq DESC", limit=limit, id=episode_id)


async def drawn_from(session: Session, where: Filter, episode_id: str, limit: int) -> list[MemoryRow]:
    """What has been made of the episode's messages so far, the newest first."""
    condition = "m.episode_id = :id AND m.memory_type <> 'episodic'"
    return await select(session, where, condition, order="m.seq DESC", limit=limit, id=episode_id)


async def save(session: Session, extraction: Extraction) -> None:
    values = extraction.model_dump()
    updates = ", ".join(f"{name} = excluded.{name}" for name in values)
    await session.run(
        f"INSERT INTO extractions (namespace, {', '.join(values)}) VALUES (:namespace, :{', :'.join(values)})"
        f" ON CONFLICT (namespace, episode_id) DO UPDATE SET {updates}",
        **values,
    )


async def failing(session: Session, where: Filter | None, active_since: datetime) -> dict[str, int]:
    """How many episodes that could still be read have failed, for each cause."""
    rows = await session.run(
        "SELECT x.problem, count(*) AS n FROM extractions x"
        " JOIN episodes e ON e.namespace = :namespace AND e.id = x.episode_id"
        " WHERE x.namespace = :namespace AND x.problem IS NOT NULL AND e.active_at >= :active_since"
        f" AND EXISTS (SELECT 1 FROM memories m WHERE m.episode_id = e.id AND {_SAID} AND m.source <> 'imported'"
        f" AND {where.sql if where else 'm.namespace = :namespace'}) GROUP BY x.problem ORDER BY x.problem",
        active_since=active_since,
        **(where.params if where else {}),
    )
    return {row["problem"]: row["n"] for row in rows}


async def calls_on(session: Session, day: date, spenders: list[str]) -> int:
    sql = "SELECT calls FROM extractor_calls WHERE namespace = :namespace AND day = :day AND spender IN :spenders"
    return sum(row["calls"] for row in await session.run(sql, day=day.isoformat(), spenders=spenders))


async def count_call(session: Session, day: date, spender: str, most: int) -> bool:
    """Whether the day had a call left. The session holds the write lock, so no other process can take the same one."""
    calls = await calls_on(session, day, [spender])
    if calls < most:
        await session.run(
            "INSERT INTO extractor_calls (namespace, spender, day, calls) VALUES (:namespace, :spender, :day, :calls)"
            " ON CONFLICT (namespace, spender) DO UPDATE SET day = excluded.day, calls = excluded.calls",
            spender=spender,
            day=day.isoformat(),
            calls=calls + 1,
        )
    return calls < most
