"""Reading whole tables in a stable order for an export, and the rows that only a restore writes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pensyve.models.export import PAGE_ENTRIES, ConflictEntry, EntityEntry, ProjectEntry, TombstoneEntry
from pensyve.models.fields import normalised
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow, select
from pensyve.store.protocol import Row, Session


async def last_seq(session: Session) -> int:
    [row] = await session.run("SELECT max(seq) AS seq FROM memories WHERE namespace = :namespace")
    return int(row["seq"] or 0)


async def ids_after(session: Session, seq: int) -> set[str]:
    rows = await session.run("SELECT id FROM memories WHERE namespace = :namespace AND seq > :seq", seq=seq)
    return {row["id"] for row in rows}


async def has_tombstones(session: Session) -> bool:
    return bool(await session.run("SELECT cause FROM tombstones WHERE namespace = :namespace LIMIT 1"))


async def add_tombstone(session: Session, tombstone: TombstoneEntry) -> bool:
    return bool(
        await session.run(
            "INSERT INTO tombstones (namespace, digest, memory_id, cause, project, user_id, at)"
            " VALUES (:namespace, :digest, :memory_id, :cause, :project, :user_id, :at)"
            " ON CONFLICT DO NOTHING RETURNING cause",
            **tombstone.model_dump(),
        )
    )


async def add_entity(session: Session, entity: EntityEntry) -> bool:
    return bool(
        await session.run(
            "INSERT INTO entities (namespace, entity_key, name, kind, user_id)"
            " VALUES (:namespace, :key, :name, :kind, :user_id) ON CONFLICT DO NOTHING RETURNING name",
            key=normalised(entity.name),
            **entity.model_dump() | {"user_id": entity.user_id or ""},
        )
    )


async def projects(session: Session, where: Filter | None) -> list[ProjectEntry]:
    rows = await session.run(
        f"SELECT t.* FROM project_marks t WHERE t.namespace = :namespace{_seen(where, 'm.project = t.project')}",
        **(where.params if where else {}),
    )
    marks = defaultdict(list)
    for row in rows:
        marks[row["project"]].append(row["mark"])
    return [ProjectEntry(id=project, marks=sorted(marks[project])) for project in sorted(marks)]


async def entities(session: Session, where: Filter | None, after: Sequence[str]) -> list[EntityEntry]:
    seen = " AND t.user_id IN ('', :user_id)" if where else ""
    rows = await _page(session, "entities", ["name", "user_id"], after, where, seen)
    return [EntityEntry.model_validate(row | {"user_id": row["user_id"] or None}) for row in rows]


async def memories(session: Session, where: Filter | None, after: int, last: int) -> list[MemoryRow]:
    return await select(session, where, "m.seq > :after AND m.seq <= :last", limit=PAGE_ENTRIES, after=after, last=last)


async def conflicts(session: Session, where: Filter | None, after: Sequence[str]) -> list[ConflictEntry]:
    seen = _seen(where, "m.id = t.newer") + _seen(where, "m.id = t.older")
    rows = await _page(session, "conflicts", ["newer", "older"], after, where, seen)
    return [ConflictEntry.model_validate(row) for row in rows]


async def tombstones(session: Session, where: Filter | None, after: Sequence[str]) -> list[TombstoneEntry]:
    """With a filter, those of the memories that pass it, without their digests."""
    order = ["memory_id"] if where else ["digest", "memory_id"]
    rows = await _page(session, "tombstones", order, after, where, _seen(where, "m.id = t.memory_id"))
    return [TombstoneEntry.model_validate(row | {"digest": None} if where else row) for row in rows]


async def _page(
    session: Session, table: str, order: Sequence[str], after: Sequence[str], where: Filter | None, seen: str
) -> list[Row]:
    columns = ", ".join(f"t.{column}" for column in order)
    bounds = {f"after_{column}": value for column, value in zip(order, [*after, "", ""], strict=False)}
    return await session.run(
        f"SELECT t.* FROM {table} t WHERE t.namespace = :namespace AND ({columns}) > (:{', :'.join(bounds)})"
        f"{seen} ORDER BY {columns} LIMIT :limit",
        limit=PAGE_ENTRIES,
        **bounds,
        **(where.params if where else {}),
    )


def _seen(where: Filter | None, link: str) -> str:
    return f" AND EXISTS (SELECT 1 FROM memories m WHERE {link} AND {where.sql})" if where else ""
