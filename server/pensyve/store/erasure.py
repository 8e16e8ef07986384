"""Finding the memories and names that erasure reaches, and deleting them from every table that can hold their text."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncIterator, Sequence

from pensyve.models.fields import normalised
from pensyve.store import decisions, episodes, paths
from pensyve.store.memories import MemoryRow, select
from pensyve.store.protocol import Row, Session

_PAGE = 5000
# Every table but the index's and those of hashes, keys and counts: the audit log, tombstones, leases and limits.
_CONTENT = (
    "memories",
    "episodes",
    "entities",
    "conflicts",
    "decisions",
    "injections",
    "replies",
    "consolidations",
    "extractions",
    "project_marks",
)


async def texts(session: Session) -> AsyncIterator[Row]:
    """The text of every memory in the namespace, whatever its state."""
    after = 0
    while rows := await session.run(
        'SELECT seq, id, user_id, memory_type, source, content, entity, "when", metadata, forget_reason FROM memories'
        " WHERE namespace = :namespace AND seq > :after ORDER BY seq LIMIT :limit",
        after=after,
        limit=_PAGE,
    ):
        for row in rows:
            yield row
        after = rows[-1]["seq"]


async def about_or_by(session: Session, name: str) -> list[MemoryRow]:
    """The memories about this entity, then those that it said, however its name is spelt."""
    about = await select(session, None, "m.entity_key = :key", key=normalised(name))
    rows = await session.run(
        "SELECT DISTINCT source_entity FROM memories WHERE namespace = :namespace AND source_entity IS NOT NULL"
    )
    names = [row["source_entity"] for row in rows if normalised(row["source_entity"]) == normalised(name)]
    return about + (await select(session, None, "m.source_entity IN :names", names=names) if names else [])


async def derived(session: Session) -> list[MemoryRow]:
    """Every memory that names others as its sources."""
    return await select(session, None, "m.sources IS NOT NULL")


async def linked_to(session: Session, ids: Sequence[str]) -> list[MemoryRow]:
    """The memories that replace one of these, or were corrected by one."""
    return await select(session, None, "m.replaces IN :ids OR m.superseded_by IN :ids", ids=ids)


async def delete_memories(session: Session, rows: Sequence[MemoryRow]) -> None:
    seqs, ids = [row.seq for row in rows], [row.id for row in rows]
    await session.index.remove(seqs)
    await paths.remove(session, seqs)
    await decisions.erase(session, set(ids))
    await episodes.erase_work(session, list({row.episode_id for row in rows if row.episode_id}))
    await session.run("DELETE FROM memories WHERE namespace = :namespace AND seq IN :seqs", seqs=seqs)
    await session.run(
        "DELETE FROM conflicts WHERE namespace = :namespace AND (newer IN :ids OR older IN :ids)", ids=ids
    )


async def delete_namespace(session: Session) -> None:
    await session.index.clear()
    await paths.clear(session)
    for table in _CONTENT:
        await session.run(f"DELETE FROM {table} WHERE namespace = :namespace")


async def delete_name(session: Session, name: str, user_id: str | None) -> None:
    """Remove a declared entity, and its name from the episodes that it took part in. With a user, no other user's."""
    seen = "coalesce(user_id, '') IN ('', :user_id)" if user_id else "TRUE"
    key = normalised(name)
    await session.run(
        f"DELETE FROM entities WHERE namespace = :namespace AND entity_key = :key AND {seen}", key=key, user_id=user_id
    )
    rows = await session.run(
        f"SELECT id, participants FROM episodes WHERE namespace = :namespace AND {seen}", user_id=user_id
    )
    await episodes.erase_work(
        session, list({row["id"] for row in rows} & set(await episodes.with_work_naming(session, name)))
    )
    changed = []
    for row in rows:
        names = json.loads(row["participants"])
        if (others := [other for other in names if normalised(other) != key]) != names:
            changed.append({"id": row["id"], "participants": json.dumps(others, ensure_ascii=False)})
    await session.run_many(
        "UPDATE episodes SET participants = :participants WHERE namespace = :namespace AND id = :id", changed
    )


async def delete_replies(session: Session, ids: set[str], name: str | None) -> None:
    """Drop the saved replies that show one of these memories, or this name."""
    quoted = json.dumps(normalised(name), ensure_ascii=False) if name else None
    rows = await session.run("SELECT idempotency_key, reply FROM replies WHERE namespace = :namespace")
    keys = [
        row["idempotency_key"]
        for row in rows
        if ids.intersection(re.findall(r'"([0-9a-f-]{8,36})"', row["reply"]))
        or (quoted and quoted in normalised(row["reply"]))
    ]
    if keys:
        await session.run("DELETE FROM replies WHERE namespace = :namespace AND idempotency_key IN :keys", keys=keys)
