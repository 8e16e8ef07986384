"""Forgetting hides memories under a snapshot's id, by which they can be restored."""

from __future__ import annotations

import difflib
import uuid
from collections.abc import Sequence

from pensyve.errors import NotFound
from pensyve.memory import lookup, rights
from pensyve.memory.operation import Operation
from pensyve.memory.write import quotes
from pensyve.memory.write.changes import change
from pensyve.models.fields import normalised
from pensyve.models.trust import Forget, Forgotten
from pensyve.store import entities, memories, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_NAMES_COMPARED = 5_000


async def forget(op: Operation, request: Forget) -> Forgotten:
    session = await op.begin()
    if request.memory_id:
        rows = [row := await lookup.find(op, session, request.memory_id)]
        if row.unreviewed == "forget" and rights.may(op.caller, "forget", row):
            await change(op, row, "accept_forget", unreviewed=None)
            return Forgotten(forgotten_count=1, snapshot_id=row.snapshot_id)
        if row.withdrawn:
            raise NotFound(f"memory {request.memory_id} is forgotten or rejected already; there is nothing to do")
    else:
        # Corrected versions go too, or `as_of` would still tell of the entity.
        rows = await memories.oldest(session, op.visible(entity=request.entity, any_state=True))
        rows = [row for row in rows if not row.withdrawn]
    if not rows:
        return Forgotten(forgotten_count=0, notice=await _unknown_entity(op, session, request.entity or ""))
    snapshot_id = str(uuid.uuid4())
    await memories.update(
        session, [row.seq for row in rows], forgotten_at=op.now, snapshot_id=snapshot_id, forget_reason=request.reason
    )
    rules = [
        row.seq for row in rows if row.live and row.review == "approved" and not rights.may(op.caller, "forget", row)
    ]
    if rules:
        await memories.update(session, rules, unreviewed="forget")
    for row in rows:
        op.audit("forget", row.id, row.digest)
    # The team's and the caller's own memories of an entity must not become one decision.
    if request.memory_id:
        op.touch(rows[0])
    await bar(op, rows)
    notice = "what was approved is forgotten too, and now waits in an admin's review" if rules else None
    return Forgotten(forgotten_count=counted(rows), snapshot_id=snapshot_id, notice=notice)


async def bar(op: Operation, rows: Sequence[MemoryRow]) -> None:
    """Keep forgotten texts from being captured, imported or quoted again."""
    await tombstones.add(await op.begin(), rows, "forgotten", op.now)
    for row in rows:
        await quotes.cut_from_prompts(op, row)


def counted(rows: Sequence[MemoryRow]) -> int:
    """Corrected versions are not counted beside the memory that they led to."""
    return sum(row.superseded_by is None for row in rows) or len(rows)


async def _unknown_entity(op: Operation, session: Session, name: str) -> str:
    """A misspelt name must not look like a forget that worked."""
    known = {normalised(each): each for each in await entities.names(session, op.visible(), "", _NAMES_COMPARED)}
    near = difflib.get_close_matches(normalised(name), known, cutoff=0.7)
    near += [key for key in known if normalised(name) in key and key not in near]
    offered = " or ".join(f'"{known[key]}"' for key in near[:3])
    return f'nothing was forgotten: no memory here is about "{name}"' + (f". Did you mean {offered}?" if near else "")
