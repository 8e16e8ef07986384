"""Consolidation: promote what recurs across episodes, and archive old turns. It destroys nothing."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import get_args

from pensyve import retention
from pensyve.memory import rights
from pensyve.memory.operation import Operation
from pensyve.memory.operations import promotion
from pensyve.models.fields import MemoryType
from pensyve.models.trust import Consolidate, Consolidated
from pensyve.problems import Problems
from pensyve.store import consolidations, memories
from pensyve.store.consolidations import Fading
from pensyve.store.memories import MemoryRow

_BATCH = 500
_CLOCKS_DIFFER_BY = timedelta(days=1)


async def consolidate(op: Operation, request: Consolidate) -> Consolidated:
    now = op.now
    async with op.read() as session:
        last_run = await consolidations.last(session)
        newest = await memories.newest(session, None, 1)
    if not newest:
        return Consolidated(promoted=0, decayed=0, archived=0)
    if last_run and last_run.at > now + _CLOCKS_DIFFER_BY:
        await _undo_early_archiving(op, last_run.at)
    promoted = 0
    async for group in promotion.recurring(op, last_run.last_seq if last_run else 0, newest[0].seq):
        promoted += await promotion.promote(op, group) and _counts(op, group[0])
    faded = await _faded(op, now)
    decayed = sum(
        not (last_run and retention.should_forget(_retention(memory, last_run.at)))
        for memory in faded
        if _counts(op, memory)
    )
    archived = await _archive(op, [memory.seq for memory in faded if _is_due(memory, now)])
    await consolidations.save(await op.begin(), consolidations.LastRun(last_seq=newest[0].seq, at=now))
    return Consolidated(promoted=promoted, decayed=decayed, archived=archived)


def _counts(op: Operation, memory: Fading | MemoryRow) -> bool:
    """A run covers everyone's memories, and tells only an admin how many of other users' it changed."""
    return op.caller.has("admin") or rights.sees(op.caller, memory.user_id)


async def _undo_early_archiving(op: Operation, last_run_at: datetime) -> None:
    """The last run had a later date than today's. Those that are old by this clock too are archived again."""
    while rows := await consolidations.archived_after(session := await op.begin(), op.now, _BATCH):
        await memories.update(session, [row.seq for row in rows], archived_at=None)
        for row in rows:
            op.audit("unarchive", row.id, row.digest)
        await op.commit()
    await op.commit()
    Problems(op.settings.path).record(
        f"the clock has gone back from {last_run_at:%Y-%m-%d}; events that were archived too early are recalled again."
        " If today's date is wrong, set the clock"
    )


async def _faded(op: Operation, now: datetime) -> list[Fading]:
    """The live memories that are under the forget threshold and not archived yet."""
    faded = []
    for memory_type in get_args(MemoryType):
        since, after = now - retention.soonest_fading(memory_type), 0
        while True:
            async with op.read() as session:
                page = await consolidations.unconfirmed(session, memory_type, since, after, _BATCH)
            faded += [memory for memory in page if retention.should_forget(_retention(memory, now))]
            if len(page) < _BATCH:
                break
            after = page[-1].seq
    return faded


async def _archive(op: Operation, seqs: list[int]) -> int:
    archived = 0
    for start in range(0, len(seqs), _BATCH):
        session = await op.begin()
        rows = (await memories.by_seq(session, seqs[start : start + _BATCH])).values()
        # Decided again under the lock, since one may just have been confirmed.
        due = [row for row in rows if not row.archived_at and _is_due(row, op.now)]
        if due:
            await memories.update(session, [row.seq for row in due], archived_at=op.now)
        for row in due:
            op.audit("archive", row.id, row.digest)
        archived += sum(_counts(op, row) for row in due)
        await op.commit()
    return archived


def _retention(memory: Fading | MemoryRow, at: datetime) -> float:
    return retention.retention(memory.memory_type, memory.strength, memory.confirmed_at, at)


def _is_due(memory: Fading | MemoryRow, at: datetime) -> bool:
    return retention.should_archive(
        memory.memory_type, _retention(memory, at), memory.pinned or memory.review == "approved"
    )
