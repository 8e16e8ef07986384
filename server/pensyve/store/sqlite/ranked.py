"""Filtering a ranked list in a statement, so that a hidden row never takes a result's place."""

from __future__ import annotations

from pensyve.store.filters import Filter
from pensyve.store.protocol import Session


async def first_passing(session: Session, seqs: list[int] | str, where: Filter, limit: int) -> list[int]:
    """`seqs` may be JSON already. CROSS JOIN keeps it as the outer loop: in its order, and only as far as the limit."""
    rows = await session.run(
        "SELECT m.seq FROM json_each(:seqs) ranked CROSS JOIN memories m ON m.seq = ranked.value"
        f" WHERE {where.sql} LIMIT :limit",
        seqs=seqs,
        limit=limit,
        **where.params,
    )
    return [row["seq"] for row in rows]
