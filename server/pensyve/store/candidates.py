"""The little that ranking needs to know of the memories that the index offers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from pensyve.store.filters import LESSON, Filter
from pensyve.store.protocol import Row, Session

if TYPE_CHECKING:
    from datetime import datetime

_BESIDE = (
    "(SELECT n.seq FROM memories n WHERE n.namespace = :namespace AND n.episode_id = m.episode_id"
    " AND n.seq {side} m.seq ORDER BY n.seq {order} LIMIT 1 OFFSET {skip})"
)
_BEFORE = [_BESIDE.format(side="<", order="DESC", skip=skip) for skip in (0, 1)]
_AFTER = [_BESIDE.format(side=">", order="ASC", skip=skip) for skip in (0, 1)]
_OTHER_SIDE = (
    "(SELECT CASE WHEN n.source_entity {speaker} 'user' THEN n.seq END FROM memories n WHERE n.namespace = :namespace"
    " AND n.episode_id = m.episode_id AND n.memory_type = 'episodic' AND n.seq {side} m.seq"
    " ORDER BY n.seq {order} LIMIT 1)"
)


async def neighbours(session: Session, seqs: Sequence[int]) -> list[int]:
    """The two memories before and after each of these in its episode. They may not pass the caller's filter."""
    columns = ", ".join(f"{sql} AS n{number}" for number, sql in enumerate([*_BEFORE, *_AFTER]))
    rows = await session.run(
        f"SELECT {columns} FROM memories m WHERE m.namespace = :namespace AND m.seq IN :seqs", seqs=seqs
    )
    return [seq for row in rows for seq in row.values() if seq is not None]


async def exchanges(session: Session, seqs: Sequence[int]) -> list[tuple[int | None, int | None]]:
    """For each of these turns, its exchange's prompt and answer. The other side may not pass the caller's filter."""
    if not seqs:
        return []
    prompt = _OTHER_SIDE.format(speaker="=", side="<", order="DESC")
    answer = _OTHER_SIDE.format(speaker="<>", side=">", order="ASC")
    rows = await session.run(
        f"SELECT CASE WHEN m.source_entity = 'user' THEN m.seq ELSE {prompt} END AS prompt,"
        f" CASE WHEN m.source_entity = 'user' THEN {answer} ELSE m.seq END AS answer"
        " FROM memories m WHERE m.namespace = :namespace AND m.seq IN :seqs ORDER BY m.seq DESC",
        seqs=seqs,
    )
    return [(row["prompt"], row["answer"]) for row in rows]


async def has_turns(session: Session, episode_id: str) -> bool:
    sql = "SELECT seq FROM memories WHERE namespace = :namespace AND episode_id = :id LIMIT 1"
    return bool(await session.run(sql, id=episode_id))


async def newest_ids(session: Session, where: Filter, limit: int) -> dict[int, str]:
    """By `seq`, the newest lessons first and then the newest turns."""
    rows = await session.run(
        f"SELECT m.seq, m.id FROM memories m WHERE {where.sql} ORDER BY ({LESSON}) DESC, m.seq DESC LIMIT :limit",
        limit=limit,
        **where.params,
    )
    return {row["seq"]: row["id"] for row in rows}


async def describe(session: Session, where: Filter, seqs: Sequence[int]) -> list[Row]:
    """Those that pass the filter, as plain rows: a model for each would cost more than ranking them does."""
    return await session.run(
        "SELECT m.seq, m.entity_key, m.source_entity, m.source, m.memory_type, m.event_time, m.episode_id, m.strength,"
        " m.confirmed_at, m.signature IS NOT NULL AS fix,"
        f" CASE WHEN m.episode_id IS NOT NULL THEN {_BEFORE[0]} END AS previous"
        f" FROM memories m WHERE m.seq IN :seqs AND {where.sql}",
        seqs=seqs,
        **where.params,
    )


class Wording(NamedTuple):
    entity: str
    content: str
    when: list[str]


async def texts(session: Session, seqs: Sequence[int]) -> dict[int, Wording]:
    sql = 'SELECT seq, entity, content, "when" FROM memories WHERE namespace = :namespace AND seq IN :seqs'
    rows = await session.run(sql, seqs=seqs) if seqs else []
    return {row["seq"]: Wording(row["entity"], row["content"], json.loads(row["when"] or "[]")) for row in rows}


async def during(session: Session, where: Filter, start: datetime, end: datetime, limit: int) -> list[int]:
    rows = await session.run(
        f"SELECT m.seq FROM memories m WHERE {where.sql} AND m.event_time >= :start AND m.event_time < :end"
        " ORDER BY m.event_time LIMIT :limit",
        start=start,
        end=end,
        limit=limit,
        **where.params,
    )
    return [row["seq"] for row in rows]


async def terms_starting(session: Session, prefix: str, limit: int) -> list[str]:
    """Both databases order terms by code point, so those with one beginning are a range of the key."""
    rows = await session.run(
        "SELECT term FROM search_terms WHERE namespace = :namespace AND term >= :first AND term < :after"
        " ORDER BY term LIMIT :limit",
        first=prefix,
        after=f"{prefix}\U0010ffff",
        limit=limit,
    )
    return [row["term"] for row in rows]
