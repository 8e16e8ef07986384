"""The memories that wait for a person's decision."""

from __future__ import annotations

from dataclasses import replace

from pensyve.memory import pending_review
from pensyve.memory.contradictions import as_last_stated
from pensyve.memory.operation import Operation
from pensyve.memory.views import view
from pensyve.memory.write.changes import offered_for
from pensyve.models.review import ReviewItem, ReviewItems, ReviewQueue
from pensyve.store import conflicts, listings, memories
from pensyve.store.protocol import Session

# The client can tell which of these are stale, so it needs more of them than it will show.
_ANCHORED = 2000


async def review_queue(op: Operation, request: ReviewQueue) -> ReviewItems:
    async with op.read() as session:
        return ReviewItems(items=await waiting(op, session, request.limit))


async def waiting(op: Operation, session: Session, limit: int) -> list[ReviewItem]:
    """Forgotten rules; what is pending, oldest first; conflicts; then each lesson whose code the client can check."""
    where, ever = op.visible(excluded=await pending_review.set_aside(op, session)), op.visible(any_state=True)
    pending = await memories.oldest(session, replace(where, pending=True), limit)
    replaced = {row.id: next(iter(await offered_for(session, row, ever)), None) for row in pending}
    # A plugin of release 1.0.0 refuses a reason that it does not know.
    forgotten = await pending_review.forgotten_by_others(op, session)
    items = [ReviewItem(reason="pending", memory=view(op, row), change="forget") for row in forgotten]
    items += [
        ReviewItem(
            reason="pending",
            memory=view(op, row),
            other=view(op, old) if (old := replaced[row.id]) else None,
            change=row.unreviewed,
        )
        for row in pending
    ]
    offers = {(memory_id, old.id) for memory_id, old in replaced.items() if old}
    pairs = await conflicts.unsettled(session, where, limit + len(offers))
    sides = await memories.by_id(session, None, [side for pair in pairs for side in (pair.newer, pair.older)])
    items += [
        ReviewItem(reason="conflict", memory=view(op, newer), other=view(op, older))
        for newer, older in (as_last_stated(sides[pair.newer], sides[pair.older]) for pair in pairs)
        if offers.isdisjoint({(newer.id, older.id), (older.id, newer.id)})
    ]
    anchored = await listings.anchored(session, where, _ANCHORED)
    checkable = [memory for memory in (view(op, row) for row in anchored if row.id not in replaced) if memory.anchors]
    return items[:limit] + [ReviewItem(reason="stale", memory=memory) for memory in checkable]
