"""The memories that are fixes, and the times that each was seen to work."""

from __future__ import annotations

from pensyve.store.filters import Filter
from pensyve.store.protocol import Session


async def every(session: Session, where: Filter) -> dict[str, tuple[str, str]]:
    """Each fix's text and the signature of its error, by id."""
    sql = f"SELECT m.id, m.content, m.signature FROM memories m WHERE {where.sql} AND m.signature IS NOT NULL"
    return {row["id"]: (row["content"], row["signature"]) for row in await session.run(sql, **where.params)}


async def repeated(session: Session, where: Filter, limit: int) -> dict[str, str]:
    """The text of each fix that has worked more than once, by id, the most frequent first."""
    rows = await session.run(
        f"SELECT m.id, m.content FROM memories m WHERE {where.sql} AND m.signature IS NOT NULL AND m.successes > 1"
        " ORDER BY m.successes DESC, m.seq DESC LIMIT :limit",
        limit=limit,
        **where.params,
    )
    return {row["id"]: row["content"] for row in rows}


async def occurrences(session: Session, seq: int) -> list[str]:
    [row] = await session.run("SELECT occurrences FROM memories WHERE namespace = :namespace AND seq = :seq", seq=seq)
    return str(row["occurrences"] or "").split()


async def set_occurrences(session: Session, seq: int, keys: list[str]) -> None:
    sql = "UPDATE memories SET occurrences = :keys WHERE namespace = :namespace AND seq = :seq"
    await session.run(sql, seq=seq, keys=" ".join(keys))
