"""The episodes table."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pensyve.models.caller import Keys
from pensyve.models.fields import normalised
from pensyve.models.record import Episode
from pensyve.models.work import Work
from pensyve.store.filters import NOT_WITHDRAWN, Filter, scope_sql
from pensyve.store.memories import prefix_range
from pensyve.store.protocol import Row, Session

_SELECTED = ", ".join(f'e."{name}"' for name in (*Episode.model_fields, "branch"))


async def save(session: Session, episode: Episode) -> None:
    """Insert the episode, or bring its times, outcome and work up to date."""
    values = episode.model_dump() | {
        "participants": json.dumps(episode.participants, ensure_ascii=False),
        "branch": episode.work.branch if episode.work else None,
        "work": episode.work.model_dump_json(exclude={"branch"}) if episode.work else None,
        "ending": json.dumps(episode.ending),
    }
    await session.run(
        f"INSERT INTO episodes (namespace, {', '.join(values)}) VALUES (:namespace, :{', :'.join(values)})"
        " ON CONFLICT (namespace, id) DO UPDATE"
        " SET active_at = excluded.active_at, ended_at = excluded.ended_at, outcome = excluded.outcome,"
        " branch = excluded.branch, work = excluded.work, ending = excluded.ending",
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


async def latest(
    session: Session,
    turns: Filter,
    limit: int,
    *,
    branch: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> list[Episode]:
    """The caller's episodes that have a memory that passes the filter, the last active first.

    An empty `branch` asks for those whose branch is not known.
    """
    conditions = [
        scope_sql(turns.caller, "e"),
        "TRUE" if branch is None else "coalesce(e.branch, '') = :branch",
        "e.active_at >= :active_since" if since else "TRUE",
        "e.active_at <= :active_until" if until else "TRUE",
        f"EXISTS (SELECT 1 FROM memories m WHERE m.episode_id = e.id AND {turns.sql})",
    ]
    params = turns.params | {"branch": branch, "active_since": since, "active_until": until}
    return await _select(session, " AND ".join(conditions), order="e.active_at DESC", limit=limit, **params)


async def has_withdrawn(session: Session, episode_id: str) -> bool:
    sql = f"SELECT 1 FROM memories m WHERE m.namespace = :namespace AND m.episode_id = :id AND NOT ({NOT_WITHDRAWN})"
    return bool(await session.run(f"{sql} AND m.memory_type = 'episodic' LIMIT 1", id=episode_id))


async def with_work_naming(session: Session, name: str) -> list[str]:
    """The ids of the episodes whose branch or files hold this name, whatever joins its words there."""
    words = ".?".join(map(re.escape, normalised(name).split()))
    named = re.compile(rf"(?<![^\W_]){words}(?![^\W_])")
    rows = await session.run("SELECT * FROM episodes WHERE namespace = :namespace AND work IS NOT NULL")
    works = {row["id"]: _load(row).work or Work() for row in rows}
    return [id_ for id_, work in works.items() if named.search(normalised(" ".join([work.branch or "", *work.files])))]


async def erase_work(session: Session, ids: Sequence[str]) -> None:
    if ids:
        sql = "UPDATE episodes SET branch = NULL, work = NULL WHERE namespace = :namespace AND id IN :ids"
        await session.run(sql, ids=ids)


async def page(session: Session, where: Filter | None, after: str, limit: int) -> list[Episode]:
    """In the order of their ids. With a filter, only those that its caller can see."""
    condition = f"e.id > :after AND {scope_sql(where.caller, 'e') if where else 'TRUE'}"
    return await _select(session, condition, limit=limit, after=after, **(where.params if where else {}))


async def count_memories(session: Session, episode_id: str, user_id: str | None) -> int:
    """Corrections are not counted, nor other users' own messages."""
    [row] = await session.run(
        "SELECT count(*) AS n FROM memories WHERE namespace = :namespace AND episode_id = :id AND replaces IS NULL"
        " AND (user_id IS NULL OR user_id = :user_id)",
        id=episode_id,
        user_id=user_id,
    )
    return int(row["n"])


async def _select(
    session: Session, condition: str, /, *, order: str = "e.id", limit: int = 1, **params: Any
) -> list[Episode]:
    """The episodes that meet an SQL condition on `e`."""
    rows = await session.run(
        f"SELECT {_SELECTED} FROM episodes e WHERE e.namespace = :namespace AND ({condition}) ORDER BY {order}"
        + (" LIMIT 1" if limit == 1 else " LIMIT :limit"),
        limit=limit,
        **params,
    )
    return [_load(row) for row in rows]


def _load(row: Row) -> Episode:
    work = json.loads(row["work"]) | {"branch": row["branch"]} if row["work"] else None
    lists = {name: json.loads(row[name] or "[]") for name in ("participants", "ending")}
    return Episode.model_validate(row | lists | {"work": work})
