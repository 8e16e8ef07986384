"""Work that nobody waits for: pending vectors, the daily consolidation, and checking and rebuilding the index."""

from __future__ import annotations

from datetime import timedelta

from pensyve.errors import Unavailable
from pensyve.memory.operation import Operation
from pensyve.memory.operations import consolidation
from pensyve.memory.write import indexing
from pensyve.models.base import Done
from pensyve.models.trust import Consolidate
from pensyve.models.upkeep import CheckIndex, DailyUpkeep, FillVectors, IndexHealth, Progress, RebuildWords
from pensyve.store import candidates, consolidations, injections, leases, memories, namespaces, paths, replies

_BATCH = 32
_INDEX_BATCH = 1000
_TIME_TO_FINISH = timedelta(minutes=10)
_LOGS_KEPT = timedelta(days=90)


async def fill_vectors(op: Operation, request: FillVectors) -> Progress:
    if problem := await op.model_problem():
        raise Unavailable(problem)
    async with op.read() as session:
        rows = await memories.unembedded(session, _BATCH)
    if not rows:
        return Progress(done=0, remaining=0)
    encoded = await indexing.encode(op, rows)
    session = await op.begin()
    # Meanwhile another process may have filled or erased some of them, cut a prompt or changed a memory's cues.
    current = await memories.by_seq(session, [row.seq for row in rows])
    for row, vectors in zip(rows, encoded, strict=True):
        now = current.get(row.seq)
        if now and not now.embedded and (now.content, now.when) == (row.content, row.when):
            await indexing.add_vectors(op, session, row.seq, vectors)
    return Progress(done=len(rows), remaining=await memories.count_unembedded(session))


async def rebuild_words(op: Operation, request: RebuildWords) -> Progress:
    session = await op.begin()
    await session.index.clear()
    await paths.clear(session)
    await namespaces.set_model(session, None)
    done = after = 0
    while rows := await memories.oldest(session, None, _INDEX_BATCH, after):
        for row in rows:
            await indexing.add_words(session, row)
            await paths.add(session, row.seq, row.anchors)
        await memories.update(session, [row.seq for row in rows], embedded=False)
        done, after = done + len(rows), rows[-1].seq
    op.audit("reindex")
    return Progress(done=done, remaining=done)


async def daily_upkeep(op: Operation, request: DailyUpkeep) -> Done:
    # The lease is short until the work is done, so that a process which dies halfway does not cost a day.
    taken = await leases.take(await op.begin(), "daily", op.now, op.now + _TIME_TO_FINISH)
    await op.commit()
    if taken:
        async with op.read() as session:
            previous = await consolidations.last(session)
        # Counted from the run before, so that one run under a wrong clock drops nothing recent.
        expired = min(op.now, previous.at if previous else op.now) - _LOGS_KEPT
        await consolidation.consolidate(op, Consolidate())
        session = await op.begin()
        await injections.drop_before(session, expired)
        await replies.drop_before(session, expired)
        await leases.hold(session, "daily", op.now + timedelta(days=1))
    return Done()


async def check_index(op: Operation, request: CheckIndex) -> IndexHealth:
    faults = []
    async with op.read() as session:
        stored, pending = await memories.count(session, None), await memories.count_unembedded(session)
        if (indexed := (await session.index.frequencies([])).memories) != stored:
            faults.append(f"the word index counts {indexed:,} memories, and the store has {stored:,}")
        if lost := await candidates.count_lost_payloads(session):
            faults.append(f"{lost:,} memories have lost their vectors")
    return IndexHealth(memories=stored, pending_vectors=pending, faults=faults)
