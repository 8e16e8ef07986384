"""The decisions table: what each decision changed, so that it can be undone."""

from __future__ import annotations

import json
from typing import Any

from pensyve.models.base import Model
from pensyve.store.protocol import Session


class Step(Model):
    memory_id: str
    before: dict[str, Any] | None
    """The fields that changed, as they were. None for a memory that the decision made."""
    state: dict[str, Any]
    """How the decision left the memory. Once that no longer holds, it cannot be undone."""


class Decision(Model):
    action: str
    made_by: str
    steps: list[Step]
    settled: list[tuple[str, str]]
    """The conflicts that it ended."""


async def add(session: Session, decision: Decision, owner: str | None) -> None:
    await session.run(
        "INSERT INTO decisions (namespace, user_id, memory_ids, decision) VALUES (:namespace, :owner, :ids, :decision)",
        owner=owner,
        ids=json.dumps([step.memory_id for step in decision.steps]),
        decision=decision.model_dump_json(),
    )


async def latest(session: Session, user_id: str | None, memory_id: str) -> tuple[int, Decision] | None:
    """The last on this memory that the user can see, with its `seq`."""
    rows = await session.run(
        "SELECT seq, decision FROM decisions WHERE namespace = :namespace AND memory_ids LIKE :holding"
        " AND (user_id IS NULL OR user_id = :user_id) ORDER BY seq DESC LIMIT 1",
        holding=f"%{memory_id}%",
        user_id=user_id,
    )
    return (rows[0]["seq"], Decision.model_validate_json(rows[0]["decision"])) if rows else None


async def remove(session: Session, seqs: list[int]) -> None:
    await session.run("DELETE FROM decisions WHERE namespace = :namespace AND seq IN :seqs", seqs=seqs)


async def erase(session: Session, memory_ids: set[str]) -> None:
    """A decision can hold a memory's earlier trigger and paths."""
    rows = await session.run("SELECT seq, memory_ids FROM decisions WHERE namespace = :namespace")
    if seqs := [row["seq"] for row in rows if not memory_ids.isdisjoint(json.loads(row["memory_ids"]))]:
        await remove(session, seqs)
