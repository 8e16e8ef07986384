"""`inspect`: the entities, the memories of one, or one memory's history."""

from __future__ import annotations

from pensyve.errors import InvalidInput
from pensyve.memory import contradictions, lookup
from pensyve.memory.operation import Operation
from pensyve.memory.operations.review_queue import waiting
from pensyve.memory.views import version, view
from pensyve.models.reads import Inspect, Inspected
from pensyve.store import audit, entities, listings, memories
from pensyve.store.protocol import Session

_EVENTS = 50


_TO_REVIEW = 10


async def inspect(op: Operation, request: Inspect) -> Inspected:
    if request.entity and request.memory_id:
        raise InvalidInput("give entity or memory_id, not both")
    async with op.read() as session:
        if request.memory_id:
            return await _history(op, session, request.memory_id)
        if request.entity or request.memory_type or request.filters or request.everything:
            return await _listing(op, session, request)
        return await _overview(op, session, request)


async def _history(op: Operation, session: Session, memory_id: str) -> Inspected:
    row = await lookup.find(op, session, memory_id)
    chain = await memories.chain(session, op.visible(any_state=True), row)
    events = await audit.about(session, op.caller, [link.id for link in chain], _EVENTS)
    pairs = await contradictions.unsettled(session, op.visible(), [row])
    return Inspected(
        memories=[view(op, row)],
        history=[version(op, link) for link in chain],
        events=events[::-1],
        contradictions=contradictions.among([row], pairs) or None,
    )


async def _listing(op: Operation, session: Session, request: Inspect) -> Inspected:
    """Newest first. The cursor is the last memory's id, so a page that was cut short can be continued anywhere."""
    where = op.visible(
        entity=request.entity,
        types=[request.memory_type] if request.memory_type else None,
        metadata=request.filters,
        include_archived=True,
        include_superseded=request.include_superseded,
    )
    before = None
    if request.cursor:
        last = await memories.by_id(session, op.visible(any_state=True), [request.cursor])
        if not last:
            raise _bad_cursor(request.cursor)
        before = last[request.cursor]
    rows = await listings.last_stated(session, where, request.limit + 1, "recorded_at", before)
    page = rows[: request.limit]
    return Inspected(memories=[view(op, row) for row in page], next_cursor=page[-1].id if rows != page else None)


async def _overview(op: Operation, session: Session, request: Inspect) -> Inspected:
    cursor = request.cursor or "0"
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise _bad_cursor(cursor)
    offset = int(cursor)
    found = await entities.page(session, op.visible(include_archived=True), offset, request.limit + 1)
    more = len(found) > request.limit
    return Inspected(
        entities=found[: request.limit],
        next_cursor=str(offset + request.limit) if more else None,
        needs_review=None if offset else await waiting(op, session, _TO_REVIEW) or None,
    )


def _bad_cursor(cursor: str) -> InvalidInput:
    return InvalidInput(f"unknown cursor {cursor!r}; pass the last page's next_cursor, or leave it out")
