"""Changes to a stored memory. Each goes through `change`, so none can miss the audit log."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from pensyve import retention
from pensyve.memory import rights
from pensyve.memory.operation import Operation
from pensyve.store import conflicts, memories
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session


async def change(op: Operation, row: MemoryRow, action: str, **values: Any) -> MemoryRow:
    await memories.update(await op.begin(), [row.seq], **values)
    op.audit(action, row.id, row.digest)
    op.touch(row)
    return row.but(**values)


async def supersede(op: Operation, old: MemoryRow, new: MemoryRow, valid_until: datetime | None = None) -> MemoryRow:
    """End the old memory's validity where the new one's begins. A personal memory does so for its owner alone."""
    if rights.overrides(op.caller, new, old):
        await conflicts.add(await op.begin(), new, [old])
        await conflicts.keep(await op.begin(), new.id, old.id, new.id)
        op.audit("override", new.id, new.digest)
        op.settled(new, old)
        return old
    # It is slow to import, and logging a briefing comes through this module.
    from pensyve.memory.write import quotes

    await quotes.cut_from_prompts(op, old)
    return await change(
        op, old, "supersede", superseded_by=new.id, superseded_at=op.now, valid_until=valid_until or new.event_time
    )


async def offered_for(session: Session, offer: MemoryRow, where: Filter | None = None) -> list[MemoryRow]:
    """The live memories that this one waits to replace. Either side may have been corrected since it was offered.

    Give `where` when they are to be shown: an offer that the team sees may stand for a personal memory.
    """
    if offer.replaces is None:
        return []
    chain = {row.id: row for row in await memories.chain(session, where, offer)}
    heads = [_follow(chain, row, "superseded_by")[-1] for row in _follow(chain, offer, "replaces")[1:]]
    return list({row.id: row for row in heads if row.live and row.id != offer.id}.values())


async def retire_replaced(op: Operation, approved: MemoryRow) -> None:
    for old in await offered_for(await op.begin(), approved):
        await supersede(op, old, approved)


def _follow(chain: dict[str, MemoryRow], start: MemoryRow, link: str) -> list[MemoryRow]:
    path = [start]
    while (following := chain.get(getattr(path[-1], link))) and len(path) <= len(chain):
        path.append(following)
    return path


def strengthened(op: Operation, row: MemoryRow, evidence: retention.Evidence) -> dict[str, Any]:
    """The values that new evidence gives a memory."""
    left = retention.retention(row.memory_type, row.strength, row.confirmed_at, op.now)
    return {"strength": retention.reinforced(row.strength, left, evidence), "confirmed_at": op.now, "archived_at": None}
