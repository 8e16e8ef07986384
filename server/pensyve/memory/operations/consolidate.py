"""Consolidation: promote what recurs across episodes, and archive old turns. It destroys nothing."""

from __future__ import annotations

from datetime import datetime
from typing import get_args

from pensyve import retention
from pensyve.memory.operation import Operation, handles
from pensyve.memory.operations import recurrence
from pensyve.memory.write import writing
from pensyve.models.base import Model
from pensyve.models.fields import MemoryType, Time
from pensyve.models.trust import Consolidate, Consolidated
from pensyve.models.writes import Draft
from pensyve.store import consolidations, memories
from pensyve.store.memories import MemoryRow

_BATCH = 500
_MOST_SOURCES = 50


class _Trace(Model):
    """The little of a memory that its forgetting curve needs."""

    seq: int
    memory_type: MemoryType
    strength: float
    confirmed_at: Time
    pinned: bool
    review: str | None

    def left(self, at: datetime) -> float:
        return retention.retention(self.memory_type, self.strength, self.confirmed_at, at)

    def is_due(self, at: datetime) -> bool:
        return retention.should_archive(self.memory_type, self.left(at), self.pinned or self.review == "approved")


@handles(Consolidate)
async def consolidate(op: Operation, request: Consolidate) -> Consolidated:
    now = op.now
    async with op.read() as session:
        mark = await consolidations.last(session)
        newest = await memories.select(session, None, order="m.seq DESC", limit=1)
    if not newest:
        return Consolidated(promoted=0, decayed=0, archived=0)
    promoted = 0
    async for group in recurrence.groups(op, mark.last_seq if mark else 0, newest[0].seq):
        promoted += await _promote(op, group)
    faded = await _faded(op, now)
    decayed = sum(not (mark and retention.should_forget(trace.left(mark.at))) for trace in faded)
    archived = await _archive(op, [trace.seq for trace in faded if trace.is_due(now)])
    await consolidations.save(await op.begin(), consolidations.Mark(last_seq=newest[0].seq, at=now))
    return Consolidated(promoted=promoted, decayed=decayed, archived=archived)


async def _promote(op: Operation, group: list[MemoryRow]) -> bool:
    """Offer the latest wording as a fact, in the scope of its sources and to nobody else."""
    latest = max(group, key=lambda row: (row.event_time, row.seq))
    draft = Draft.model_construct(
        content=latest.content,
        entity=latest.entity,
        source="extracted",
        confidence=min(0.9, round(0.5 + 0.1 * len({row.episode_id for row in group}), 1)),
        event_time=latest.event_time,
        anchors=latest.anchors,
        sources=list(dict.fromkeys([latest.id, *(row.id for row in group)]))[:_MOST_SOURCES],
    )
    scoped = op.deriving(latest)
    async with scoped.running():
        [prepared] = await writing.prepare(scoped, [draft])
        return await writing.write_derived(scoped, prepared, latest)


async def _faded(op: Operation, now: datetime) -> list[_Trace]:
    """The live memories that are under the forget threshold and not archived yet."""
    faded = []
    for memory_type in get_args(MemoryType):
        after = 0
        while True:
            async with op.read() as session:
                rows = await session.run(
                    f"SELECT {', '.join(_Trace.model_fields)} FROM memories WHERE namespace = :namespace"
                    " AND seq > :after AND memory_type = :memory_type AND confirmed_at < :before"
                    " AND archived_at IS NULL AND superseded_by IS NULL AND forgotten_at IS NULL"
                    " AND (review IS NULL OR review <> 'rejected') ORDER BY seq LIMIT :limit",
                    after=after,
                    memory_type=memory_type,
                    before=now - retention.soonest_fading(memory_type),
                    limit=_BATCH,
                )
            faded += [trace for trace in map(_Trace.model_validate, rows) if retention.should_forget(trace.left(now))]
            if len(rows) < _BATCH:
                break
            after = rows[-1]["seq"]
    return faded


async def _archive(op: Operation, seqs: list[int]) -> int:
    archived = 0
    for start in range(0, len(seqs), _BATCH):
        session = await op.begin()
        rows = (await memories.by_seq(session, seqs[start : start + _BATCH])).values()
        # Decided again under the lock, since one may just have been confirmed.
        due = [row for row in rows if not row.archived_at and _Trace.model_validate(dict(row)).is_due(op.now)]
        if due:
            await memories.update(session, [row.seq for row in due], archived_at=op.now)
        for row in due:
            op.audit("archive", row.id, row.digest)
        archived += len(due)
        await op.commit()
    return archived
