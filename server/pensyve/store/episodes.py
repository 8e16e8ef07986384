"""The episodes table."""

from __future__ import annotations

import json
from typing import Any

from pensyve.models.caller import Keys
from pensyve.models.record import Episode
from pensyve.store.filters import Filter, scope_sql
from pensyve.store.memories import prefix_range
from pensyve.store.protocol import Session


async def save(session: Session, episode: Episode) -> None:
    """Insert the episode, or bring its times and outcome up to date."""
    values = episode.model_dump() | {"participants": json.dumps(episode.participants, ensure_ascii=False)}
    await session.run(
        f"INSERT INTO episodes (namespace, {', '.join(values)}) VALUES (:namespace, :{', :'.join(values)})"
        " ON CONFLICT (namespace, id) DO UPDATE"
        " SET active_at = excluded.active_at, ended_at = excluded.ended_at, outcome = excluded.outcome",
        **values,
    )


async def by_id(session: Session, episode_id: str) -> Episode | None:
    return next(iter(await _select(session, "e.id = :id", id=episode_id)), None)


async def by_id_prefix(session: Session, prefix: str) -> list[Episode]:
    """At most two, which is enough to tell that the prefix is ambiguous."""
    return await _select(session, "e.id BETWEEN :first AND :last", limit=2, **prefix_range(prefix))


async def open_in(session: Session, session_name: str, keys: Keys) -> Episode | None:
    """The session's episode that was active last, of those that have not ended and have exactly these keys."""
    given: dict[str, Any] = {name: value or "" for name, value in keys}
    same_keys = " AND ".join(f"coalesce(e.{name}, '') = :{name}" for name in given)
    condition = f"e.ended_at IS NULL AND e.session = :session_name AND {same_keys}"
    return next(
        iter(await _select(session, condition, order="e.active_at DESC", session_name=session_name, **given)), None
    )


async def latest_with(session: Session, turns: Filter) -> Episode | None:
    """The caller's episode that was active last, of those with a memory that passes the filter."""
    has_turn = f"EXISTS (SELECT 1 FROM memories m WHERE m.episode_id = e.id AND {turns.sql})"
    condition = f"{scope_sql(turns.caller, 'e')} AND {has_turn}"
    return next(iter(await _select(session, condition, order="e.active_at DESC", **turns.params)), None)


async def page(session: Session, where: Filter | None, after: str, limit: int) -> list[Episode]:
    """In the order of their ids. With a filter, only those that its caller can see."""
    condition = f"e.id > :after AND {scope_sql(where.caller, 'e') if where else 'TRUE'}"
    return await _select(session, condition, limit=limit, after=after, **(where.params if where else {}))


async def count_memories(session: Session, episode_id: str) -> int:
    """Corrections are not counted."""
    sql = "SELECT count(*) AS n FROM memories WHERE namespace = :namespace AND episode_id = :id AND replaces IS NULL"
    return int((await session.run(sql, id=episode_id))[0]["n"])


async def _select(
    session: Session, condition: str, /, *, order: str = "e.id", limit: int = 1, **params: Any
) -> list[Episode]:
    """The episodes that meet an SQL condition on `e`."""
    rows = await session.run(
        f"SELECT e.* FROM episodes e WHERE e.namespace = :namespace AND ({condition}) ORDER BY {order} LIMIT :limit",
        limit=limit,
        **params,
    )
    return [Episode.model_validate(row | {"participants": json.loads(row["participants"])}) for row in rows]
