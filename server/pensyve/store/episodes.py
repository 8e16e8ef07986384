"""The episodes table."""

from __future__ import annotations

import json
from typing import Any

from pensyve.models.record import Episode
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


async def select(
    session: Session, condition: str, /, *, order: str = "e.id", limit: int = 1, **params: Any
) -> list[Episode]:
    """The episodes that meet an SQL condition on `e`."""
    rows = await session.run(
        f"SELECT e.* FROM episodes e WHERE e.namespace = :namespace AND ({condition}) ORDER BY {order} LIMIT :limit",
        limit=limit,
        **params,
    )
    return [Episode.model_validate(row | {"participants": json.loads(row["participants"])}) for row in rows]
