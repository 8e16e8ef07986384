"""Forgetting, which hides memories under a snapshot's id, and restoring, which undoes a forget or a reject."""

from __future__ import annotations

import uuid

from pensyve.errors import NotFound, StateConflict
from pensyve.memory import lookup
from pensyve.memory.operation import Operation, handles
from pensyve.memory.write import repeats
from pensyve.memory.write.changes import change, offered_for
from pensyve.models.trust import Forget, Forgotten, Restore, Restored
from pensyve.store import conflicts, memories, tombstones
from pensyve.store.memories import MemoryRow, prefix_range
from pensyve.store.protocol import Session


@handles(Forget)
async def forget(op: Operation, request: Forget) -> Forgotten:
    session = await op.begin()
    if request.memory_id:
        rows = [await lookup.find(op, session, request.memory_id)]
        if rows[0].withdrawn:
            raise NotFound(f"memory {request.memory_id} is forgotten or rejected already; there is nothing to do")
    else:
        # Corrected versions go too, or `as_of` would still tell of the entity.
        rows = await memories.select(session, op.visible(entity=request.entity, any_state=True))
        rows = [row for row in rows if not row.withdrawn]
    if not rows:
        return Forgotten(forgotten_count=0)
    snapshot_id = str(uuid.uuid4())
    await memories.update(
        session, [row.seq for row in rows], forgotten_at=op.now, snapshot_id=snapshot_id, forget_reason=request.reason
    )
    await tombstones.add(session, rows, "forgotten", op.now)
    for row in rows:
        op.audit("forget", row.id, row.digest)
    return Forgotten(forgotten_count=_counted(rows), snapshot_id=snapshot_id)


@handles(Restore)
async def restore(op: Operation, request: Restore) -> Restored:
    session = await op.begin()
    rows = await _restorable(op, session, request.id)
    await tombstones.lift(session, [row.id for row in rows])
    for row in rows:
        review = "pending" if row.review == "rejected" else row.review
        back = await change(op, row, "restore", forgotten_at=None, snapshot_id=None, forget_reason=None, review=review)
        if back.live and back.review == "pending":
            await conflicts.add(session, back, await offered_for(session, back))
        if back.live:
            await repeats.absorb_twins(op, back)
    return Restored(restored_count=_counted(rows))


async def _restorable(op: Operation, session: Session, prefix: str) -> list[MemoryRow]:
    rows = await memories.select(
        session, op.visible(any_state=True), "m.snapshot_id BETWEEN :first AND :last", **prefix_range(prefix)
    )
    if rows:
        lookup.only(list({row.snapshot_id for row in rows}), "snapshot", prefix, "")
        return rows
    try:
        row = await lookup.find(op, session, prefix)
    except NotFound:
        raise NotFound(
            f"no snapshot or memory has the id {prefix}; give a forget's snapshot_id or a rejected memory's id."
            " What was erased cannot be restored"
        ) from None
    if not row.withdrawn:
        raise StateConflict(f"memory {prefix} is neither forgotten nor rejected; there is nothing to restore")
    return [row]


def _counted(rows: list[MemoryRow]) -> int:
    """Corrected versions are not counted beside the memory that they led to."""
    return sum(row.superseded_by is None for row in rows) or len(rows)
