"""The little that ranking needs to know of the memories that the index offers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from pensyve.models.rules import STATEMENT_ENTITIES
from pensyve.store.filters import LESSON, Filter
from pensyve.store.protocol import Session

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
# Only in Postgres do payloads have a namespace. In SQLite the name means the memory's.
_PAYLOAD = "(SELECT p.payload FROM search_payloads p WHERE p.seq = m.seq AND namespace = :namespace)"
_LIFTED = "m.source IN ('captured', 'imported') AND m.entity_key IN :statements"


class Description(NamedTuple):
    """A plain row: a model for each would cost more than ranking them does."""

    seq: int
    payload: bytes | None
    """None while its vectors are pending."""
    speaker: str | None
    episode: str | None
    previous: int | None
    event_time: datetime | str
    memory_type: str
    strength: float
    confirmed_at: datetime | str
    lesson: bool
    fix: bool
    lifted: bool


async def neighbours(session: Session, seqs: Sequence[int]) -> list[int]:
    """The two memories before and after each of these in its episode. They may not pass the caller's filter."""
    columns = ", ".join([*_BEFORE, *_AFTER])
    rows = await session.tuples(
        f"SELECT {columns} FROM memories m WHERE m.namespace = :namespace AND m.seq IN :seqs", seqs=seqs
    )
    return [seq for row in rows for seq in row if seq is not None]


async def exchanges(session: Session, seqs: Sequence[int]) -> list[tuple[int | None, int | None]]:
    """For each of these turns, its exchange's prompt and answer. The other side may not pass the caller's filter."""
    if not seqs:
        return []
    prompt = _OTHER_SIDE.format(speaker="=", side="<", order="DESC")
    answer = _OTHER_SIDE.format(speaker="<>", side=">", order="ASC")
    rows = await session.tuples(
        f"SELECT CASE WHEN m.source_entity = 'user' THEN m.seq ELSE {prompt} END,"
        f" CASE WHEN m.source_entity = 'user' THEN {answer} ELSE m.seq END"
        " FROM memories m WHERE m.namespace = :namespace AND m.seq IN :seqs ORDER BY m.seq DESC",
        seqs=seqs,
    )
    return [(prompt, answer) for prompt, answer in rows]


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


async def describe(session: Session, where: Filter, seqs: Sequence[int]) -> list[Description]:
    """Those that pass the filter, in the order given."""
    rows = await session.tuples(
        f"SELECT m.seq, {_PAYLOAD}, m.source_entity, m.episode_id,"
        f" CASE WHEN m.episode_id IS NOT NULL THEN {_BEFORE[0]} END, m.event_time, m.memory_type, m.strength,"
        f" m.confirmed_at, {LESSON}, m.signature IS NOT NULL, {_LIFTED}"
        f" FROM memories m WHERE m.seq IN :seqs AND {where.sql}",
        seqs=seqs,
        statements=STATEMENT_ENTITIES,
        **where.params,
    )
    by_seq = {row[0]: row for row in rows}
    return [Description._make(by_seq[seq]) for seq in seqs if seq in by_seq]


async def count_lost_payloads(session: Session) -> int:
    [[lost]] = await session.tuples(
        f"SELECT count(*) FROM memories m WHERE m.namespace = :namespace AND m.embedded AND NOT EXISTS {_PAYLOAD}"
    )
    return int(lost)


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
