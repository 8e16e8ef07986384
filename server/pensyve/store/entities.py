"""Entities: those that memories are about, and those that were only declared."""

from __future__ import annotations

from dataclasses import replace

from pensyve.models.fields import normalised
from pensyve.models.memory import Entity
from pensyve.store.filters import Filter, like_escaped
from pensyve.store.protocol import Session


def _all(where: Filter) -> str:
    declared = "namespace = :namespace AND user_id IN ('', :user_id)" + (
        " AND entity_key = :entity" if where.entity else ""
    )
    return f"""
        SELECT entity_key, min(name) AS name, coalesce(min(own_kind), min(kind)) AS kind, sum(n) AS memories FROM (
            SELECT m.entity_key, max(m.entity) AS name, NULL AS kind, NULL AS own_kind, count(*) AS n
            FROM memories m WHERE {where.sql} GROUP BY m.entity_key
            UNION ALL SELECT entity_key, name, kind, CASE WHEN user_id <> '' THEN kind END, 0
            FROM entities WHERE {declared}
        ) AS named GROUP BY entity_key"""


async def declare(session: Session, where: Filter, name: str, kind: str | None, owner: str | None) -> Entity:
    await session.run(
        "INSERT INTO entities (namespace, entity_key, name, kind, user_id)"
        " VALUES (:namespace, :key, :name, :kind, :owner)"
        " ON CONFLICT (namespace, entity_key, user_id) DO UPDATE SET kind = coalesce(excluded.kind, entities.kind)",
        key=normalised(name),
        name=name,
        kind=kind,
        owner=owner or "",
    )
    return (await page(session, replace(where, entity=name), offset=0, limit=1))[0]


async def page(session: Session, where: Filter, offset: int, limit: int) -> list[Entity]:
    """Those with the most memories first."""
    sql = f"{_all(where)} ORDER BY memories DESC, entity_key LIMIT :limit OFFSET :offset"
    return [Entity.model_validate(row) for row in await session.run(sql, limit=limit, offset=offset, **where.params)]


async def count(session: Session, where: Filter) -> int:
    return int((await session.run(f"SELECT count(*) AS n FROM ({_all(where)}) AS counted", **where.params))[0]["n"])


async def names(session: Session, where: Filter, prefix: str, limit: int) -> list[str]:
    """The names that start with the prefix, of the entities that memories are about."""
    key = normalised(prefix)
    rows = await session.run(
        f"SELECT max(m.entity) AS name FROM memories m WHERE {where.sql}"
        " AND m.entity_key >= :prefix AND m.entity_key LIKE :pattern ESCAPE '!'"
        " GROUP BY m.entity_key ORDER BY m.entity_key LIMIT :limit",
        prefix=key,
        pattern=f"{like_escaped(key)}%",
        limit=limit,
        **where.params,
    )
    return [row["name"] for row in rows]
