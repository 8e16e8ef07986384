"""Lists and counts of memories, for browsing, review, briefings, hooks and status."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Literal

from pensyve.models.caller import Caller
from pensyve.models.fields import normalised
from pensyve.store.filters import LIVE, NOT_WITHDRAWN, Filter, like_escaped, scope_params, scope_sql
from pensyve.store.memories import MemoryRow, select
from pensyve.store.protocol import Row, Session

if TYPE_CHECKING:
    from pensyve.models.browsing import State

_STATES: dict[State, str] = {
    "live": "TRUE",
    "pinned": "m.pinned",
    "archived": f"m.archived_at IS NOT NULL AND {LIVE}",
    "corrected": f"m.superseded_by IS NOT NULL AND {NOT_WITHDRAWN}",
    "forgotten": "m.forgotten_at IS NOT NULL",
    "rejected": "m.review = 'rejected'",
}
# For each count, the column that dates it and a condition that only leads to a partial index.
_CHANGES = {
    "stored": ("recorded_at", "m.digest <> ''"),
    "corrected": ("superseded_at", "m.superseded_by > ''"),
    "forgotten": ("forgotten_at", "m.snapshot_id > ''"),
}


async def browse(
    session: Session, where: Filter, state: State, words: Sequence[str], offset: int, limit: int
) -> list[int]:
    """The `seq` of each memory in this state that contains all the words, the latest event first."""
    # SQLite's `lower` knows only ASCII, and Postgres's only what its locale does. So other letters are compared here.
    loose = ["".join(map(_pattern, unicodedata.normalize("NFC", word))) for word in words]
    is_exact = all(pattern == like_escaped(word) for pattern, word in zip(loose, words, strict=True))
    patterns = {f"word{number}": f"%{pattern}%" for number, pattern in enumerate(loose)}
    contains = [f"lower(m.entity || ' ' || m.content) LIKE lower(:{name}) ESCAPE '!'" for name in patterns]
    rows = await session.run(
        f"SELECT m.seq{'' if is_exact else ', m.entity, m.content'} FROM memories m"
        f" WHERE {' AND '.join([where.sql, _STATES[state], *contains])} ORDER BY m.event_time DESC, m.seq DESC"
        + (" LIMIT :limit OFFSET :offset" if is_exact else ""),
        limit=limit,
        offset=offset,
        **where.params | patterns,
    )
    if not is_exact:
        texts = ((row, normalised(f"{row['entity']} {row['content']}")) for row in rows)
        holding = (row for row, text in texts if all(normalised(word) in text for word in words))
        rows = list(islice(holding, offset, offset + limit))
    return [row["seq"] for row in rows]


def _pattern(character: str) -> str:
    return like_escaped(character) if character.isascii() or character.lower() == character.upper() else "%"


async def forgotten_unreviewed(session: Session, where: Filter) -> list[MemoryRow]:
    """The approved memories that someone who may not approve has forgotten."""
    return await select(session, where, "m.unreviewed = 'forget' AND m.forgotten_at IS NOT NULL")


async def projects(session: Session, caller: Caller, limit: int) -> list[str]:
    """The projects in which the caller has a memory to see."""
    anywhere = caller.but(all_projects=True)
    # Each step seeks the next project in the index, where DISTINCT would read every memory.
    after = (
        f"SELECT m.project FROM memories m WHERE {scope_sql(anywhere, 'm')}"
        " AND m.project <> '' AND m.project > found.project"
    )
    rows = await session.run(
        f"""WITH RECURSIVE found (project) AS (
            SELECT CAST('' AS TEXT)
            UNION ALL SELECT ({after} ORDER BY m.project LIMIT 1) FROM found WHERE found.project IS NOT NULL)
        SELECT project FROM found WHERE project <> '' LIMIT :limit""",
        limit=limit,
        **scope_params(anywhere),
    )
    return [row["project"] for row in rows]


async def turns_before(
    session: Session, where: Filter, episode_id: str, limit: int, seq: int = 2**62
) -> list[MemoryRow]:
    """The episode's last memories before this `seq`, in the order that they were stored."""
    condition = "m.episode_id = :episode AND m.seq < :seq"
    return (await select(session, where, condition, order="m.seq DESC", limit=limit, episode=episode_id, seq=seq))[::-1]


async def turns_after(session: Session, where: Filter, episode_id: str, limit: int, seq: int) -> list[MemoryRow]:
    return await select(
        session, where, "m.episode_id = :episode AND m.seq > :seq", limit=limit, episode=episode_id, seq=seq
    )


async def latest(session: Session, where: Filter, limit: int) -> list[MemoryRow]:
    """By event time. In a timeline, and at an earlier time, it does not matter what was stated again."""
    if where.since or where.until or where.as_of or where.known_at:
        return await select(session, where, order="m.event_time DESC, m.seq DESC", limit=limit)
    return await last_stated(session, where, limit, "event_time")


async def last_stated(
    session: Session,
    where: Filter,
    limit: int,
    clock: Literal["event_time", "recorded_at"],
    before: MemoryRow | None = None,
) -> list[MemoryRow]:
    """The newest by this clock, where one that was stated again counts from then. Each kind has its own index."""

    def place(row: MemoryRow) -> tuple[datetime, int]:
        return row.restated_at or getattr(row, clock), row.seq

    once = "m.restated_at IS NULL" + (
        f" AND {_CHANGES['stored'][1]}" if clock == "recorded_at" and not where.entity else ""
    )
    time, seq = place(before) if before else (None, None)
    rows = []
    for column, condition in ((clock, once), ("restated_at", "m.restated_at IS NOT NULL")):
        earlier = f" AND (m.{column}, m.seq) < (:time, :seq)" if before else ""
        order = f"m.{column} DESC, m.seq DESC"
        rows += await select(session, where, condition + earlier, order=order, limit=limit, time=time, seq=seq)
    return sorted(rows, key=place, reverse=True)[:limit]


async def for_briefing(session: Session, where: Filter, limit: int) -> list[MemoryRow]:
    """Approved memories first and captured ones last, and otherwise the newest first."""
    order = "coalesce(m.review = 'approved', FALSE) DESC, m.source = 'captured', m.seq DESC"
    return await select(session, where, order=order, limit=limit)


async def anchored(session: Session, where: Filter, limit: int) -> list[MemoryRow]:
    """Lessons that are tied to code, the longest unconfirmed first."""
    condition = "m.anchors IS NOT NULL AND m.memory_type <> 'episodic'"
    return await select(session, where, condition, order="m.confirmed_at", limit=limit)


async def reviewed(session: Session, where: Filter, after: int, limit: int) -> list[MemoryRow]:
    """A project's memories that have or await a review, except captured ones."""
    condition = "m.project IS NOT NULL AND m.review IS NOT NULL AND m.source <> 'captured' AND m.seq > :after"
    return await select(session, where, condition, limit=limit, after=after)


async def proven(session: Session, where: Filter, successes: int) -> list[MemoryRow]:
    return await select(session, where, "m.successes >= :least", least=successes)


async def documents(session: Session, where: Filter, prefix: str) -> dict[str, list[str]]:
    """The ids of the lessons, by the name of the document that they came from."""
    rows = await session.run(
        f"SELECT m.id, m.source_entity FROM memories m WHERE {where.sql} AND m.memory_type <> 'episodic'"
        " AND substr(m.source_entity, 1, length(:prefix)) = :prefix",
        prefix=prefix,
        **where.params,
    )
    found: dict[str, list[str]] = {}
    for row in rows:
        found.setdefault(row["source_entity"], []).append(row["id"])
    return found


async def of_document(session: Session, where: Filter, name: str, ids: Sequence[str]) -> list[MemoryRow]:
    """The lessons that were imported from the document, or that have one of these ids."""
    condition = "m.memory_type <> 'episodic' AND (m.source_entity = :name OR m.id IN :ids)"
    return await select(session, where, condition, name=name, ids=ids)


async def triggers(session: Session, where: Filter) -> dict[str, str]:
    """By the memory's id, the newest first."""
    sql = f"SELECT m.id, m.trigger FROM memories m WHERE {where.sql} AND m.trigger IS NOT NULL ORDER BY m.seq DESC"
    return {row["id"]: row["trigger"] for row in await session.run(sql, **where.params)}


async def counts_by_type(session: Session, where: Filter) -> list[Row]:
    return await session.run(
        "SELECT m.memory_type, count(*) AS total_memories, count(m.archived_at) AS archived,"
        " count(*) FILTER (WHERE NOT m.embedded) AS pending_vectors"
        f" FROM memories m WHERE {where.sql} GROUP BY m.memory_type",
        **where.params,
    )


async def changes_by_day(session: Session, caller: Caller, start: datetime) -> list[Row]:
    """Each row has a `day` and one count: `stored`, `corrected` or `forgotten`."""
    rows = []
    for name, (column, condition) in _CHANGES.items():
        rows += await session.run(
            f"SELECT date(m.{column}) AS day, count(*) AS {name} FROM memories m"
            f" WHERE {scope_sql(caller, 'm')} AND {condition} AND m.{column} >= :start GROUP BY 1",
            start=start,
            **scope_params(caller),
        )
    return rows
