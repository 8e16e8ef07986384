"""Forgetting or erasing a whole namespace: every project, and every user's personal memories."""

from __future__ import annotations

import uuid
from collections.abc import AsyncIterator

from pensyve.errors import InvalidInput, NotAllowed
from pensyve.memory.operation import Operation
from pensyve.models.trust import Erased, EraseNamespace, ForgetNamespace, Forgotten
from pensyve.store import audit, erasure, memories, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_PAGE = 2000
_FORGET = "forget_namespace"


async def forget(op: Operation, request: ForgetNamespace) -> Forgotten:
    _require_whole(op)
    session, snapshot_id = await op.begin(), str(uuid.uuid4())
    live = total = 0
    async for page in _pages(session):
        rows = [row for row in page if not row.withdrawn]
        await memories.update(session, [row.seq for row in rows], forgotten_at=op.now, snapshot_id=snapshot_id)
        await tombstones.add(session, rows, "forgotten", op.now)
        for row in rows:
            op.audit("forget", row.id, row.digest)
        live, total = live + sum(row.live for row in rows), total + len(rows)
    if not total:
        return Forgotten(forgotten_count=0)
    op.audit(_FORGET, snapshot_id)
    return Forgotten(forgotten_count=live or total, snapshot_id=snapshot_id)


async def snapshot(op: Operation, session: Session, prefix: str) -> list[MemoryRow]:
    """All that such a forget took, if this is its snapshot and the caller could have made it."""
    if op.caller.role != "admin" or op.caller.private:
        return []
    rows = await memories.by_snapshot_prefix(session, None, prefix)
    ids = list({row.snapshot_id or "" for row in rows})
    entries = await audit.about(session, op.caller, ids, limit=1) if len(ids) == 1 else []
    return rows if entries and entries[0].action == _FORGET else []


async def erase(op: Operation, request: EraseNamespace) -> Erased:
    _require_whole(op)
    if request.name not in (None, op.caller.namespace):
        raise InvalidInput(f"this key is for the namespace {op.caller.namespace}; use an admin key of {request.name}")
    session, count = await op.begin(), 0
    async for rows in _pages(session):
        await tombstones.add(session, rows, "erased", op.now)
        for row in rows:
            op.audit("erase", row.id, row.digest)
        count += len(rows)
    await audit.keep_episodes_owners(session)
    await erasure.delete_namespace(session)
    op.audit("erase_namespace")
    await op.commit()
    return Erased(erased_count=count, backups_not_reached=await op.store.purge())


def _require_whole(op: Operation) -> None:
    if op.caller.private:
        raise NotAllowed("a program that names a user acts for that user alone; leave out user_id")


async def _pages(session: Session) -> AsyncIterator[list[MemoryRow]]:
    after = 0
    while rows := await memories.oldest(session, None, _PAGE, after):
        yield rows
        after = rows[-1].seq
