"""The little that ranking needs to know of the memories that the index offers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pensyve.store.filters import Filter
from pensyve.store.protocol import Row, Session

if TYPE_CHECKING:
    from datetime import datetime

_BESIDE = (
    "(SELECT n.seq FROM memories n WHERE n.namespace = :namespace AND n.episode_id = m.episode_id"
    " AND n.seq {side} m.seq ORDER BY n.seq {order} LIMIT 1 OFFSET {skip})"
)
_BEFORE = [_BESIDE.format(side="<", order="DESC", skip=skip) for skip in (0, 1)]
_AFTER = [_BESIDE.format(side=">", order="ASC", skip=skip) for skip in (0, 1)]


async def neighbours(session: Session, seqs: Sequence[int]) -> list[int]:
    """The two memories before and after each of these in its episode. They may not pass the caller's filter."""
    columns = ", ".join(f"{sql} AS n{number}" for number, sql in enumerate([*_BEFORE, *_AFTER]))
    rows = await session.run(
        f"SELECT {columns} FROM memories m WHERE m.namespace = :namespace AND m.seq IN :seqs", seqs=seqs
    )
    return [seq for row in rows for seq in row.values() if seq is not None]


async def describe(session: Session, where: Filter, seqs: Sequence[int]) -> list[Row]:
    """Those that pass the filter, as plain rows: a model for each would cost more than ranking them does."""
    return await session.run(
        "SELECT m.seq, m.entity_key, m.source_entity, m.source, m.memory_type, m.event_time, m.episode_id, m.strength,"
        f" m.confirmed_at, m.dismissals, CASE WHEN m.episode_id IS NOT NULL THEN {_BEFORE[0]} END AS previous"
        f" FROM memories m WHERE m.seq IN :seqs AND {where.sql}",
        seqs=seqs,
        **where.params,
    )


async def texts(session: Session, seqs: Sequence[int]) -> dict[int, tuple[str, str]]:
    """Each memory's entity and content."""
    sql = "SELECT seq, entity, content FROM memories WHERE namespace = :namespace AND seq IN :seqs"
    return {row["seq"]: (row["entity"], row["content"]) for row in await session.run(sql, seqs=seqs)} if seqs else {}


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
