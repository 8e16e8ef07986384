"""Work that nobody waits for: pending vectors, the daily consolidation, and rebuilding the index."""

from __future__ import annotations

from datetime import timedelta

from pensyve.errors import Unavailable
from pensyve.memory.operation import Operation, handlers, handles
from pensyve.memory.write import indexing
from pensyve.models.base import Done
from pensyve.models.trust import Consolidate
from pensyve.models.upkeep import DailyUpkeep, FillVectors, Progress, RebuildWords
from pensyve.store import injections, leases, memories, namespaces, replies
from pensyve.store.protocol import Session

_BATCH = 32
_REBUILD_BATCH = 1000
_TIME_TO_FINISH = timedelta(minutes=10)
_LOGS_KEPT = timedelta(days=90)


@handles(FillVectors)
async def fill_vectors(op: Operation, request: FillVectors) -> Progress:
    async with op.read() as session:
        if problem := await op.encoder.problem(session):
            raise Unavailable(problem)
        rows = await memories.select(session, None, "NOT m.embedded", limit=_BATCH)
    if not rows:
        return Progress(done=0, remaining=0)
    encoded = await indexing.encode(op, rows)
    session = await op.begin()
    # Another process may have filled or erased some of them meanwhile.
    current = await memories.by_seq(session, [row.seq for row in rows])
    for row, vectors in zip(rows, encoded, strict=True):
        if row.seq in current and not current[row.seq].embedded:
            await indexing.add_vectors(op, session, row.seq, vectors)
    return Progress(done=len(rows), remaining=await _unembedded(session))


@handles(RebuildWords)
async def rebuild_words(op: Operation, request: RebuildWords) -> Progress:
    session = await op.begin()
    await session.index.clear()
    await namespaces.set_model(session, None)
    done = after = 0
    while rows := await memories.select(session, None, "m.seq > :after", limit=_REBUILD_BATCH, after=after):
        for row in rows:
            await indexing.add_words(session, row)
        await memories.update(session, [row.seq for row in rows], embedded=False)
        done, after = done + len(rows), rows[-1].seq
    op.audit("reindex")
    return Progress(done=done, remaining=done)


@handles(DailyUpkeep)
async def daily_upkeep(op: Operation, request: DailyUpkeep) -> Done:
    # The lease is short until the work is done, so that a process which dies halfway does not cost a day.
    taken = await leases.take(await op.begin(), "daily", op.now, op.now + _TIME_TO_FINISH)
    await op.commit()
    if taken:
        await handlers()[Consolidate](op, Consolidate())
        session = await op.begin()
        await injections.drop_before(session, op.now - _LOGS_KEPT)
        await replies.drop_before(session, op.now - _LOGS_KEPT)
        await leases.hold(session, "daily", op.now + timedelta(days=1))
    return Done()


async def _unembedded(session: Session) -> int:
    [row] = await session.run("SELECT count(*) AS n FROM memories WHERE namespace = :namespace AND NOT embedded")
    return int(row["n"])
