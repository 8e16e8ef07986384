"""Looking through the store: `inspect`, the lists of memories, projects and entities, and one memory's details."""

from __future__ import annotations

from pensyve.errors import InvalidInput
from pensyve.memory import contradictions, lookup
from pensyve.memory.operation import Operation
from pensyve.memory.operations import review, undoing
from pensyve.memory.views import version, view
from pensyve.models.anchor import checkable
from pensyve.models.browsing import Browse, Browsed, CallerInfo, Detail, Details, EntityNames, GetCallerInfo, Names
from pensyve.models.reads import Inspect, Inspected
from pensyve.store import audit, entities, listings, memories
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_EVENTS = 50
_TO_REVIEW = 10
_WORDS = 8
_NAMES = 30
_PROJECTS = 500
_NEIGHBOURS = 2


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
        needs_review=None if offset else await review.waiting(op, session, _TO_REVIEW) or None,
    )


def _bad_cursor(cursor: str) -> InvalidInput:
    return InvalidInput(f"unknown cursor {cursor!r}; pass the last page's next_cursor, or leave it out")


async def browse(op: Operation, request: Browse) -> Browsed:
    where = op.visible(
        entity=request.entity,
        types=request.types,
        sources=request.sources,
        as_of=request.as_of,
        any_state=request.state not in ("live", "pinned"),
    )
    words = (request.containing or "").split()[:_WORDS]
    async with op.read() as session:
        seqs = await listings.browse(session, where, request.state, words, request.offset, request.limit + 1)
        page = seqs[: request.limit]
        loaded = await memories.by_seq(session, page)
    return Browsed(memories=[view(op, loaded[seq]) for seq in page], more=seqs != page)


async def caller_info(op: Operation, request: GetCallerInfo) -> CallerInfo:
    caller = op.caller
    async with op.read() as session:
        projects = await listings.projects(session, caller, _PROJECTS)
    return CallerInfo(role=caller.role, author=caller.author, project=caller.project, projects=projects)


async def entity_names(op: Operation, request: EntityNames) -> Names:
    async with op.read() as session:
        return Names(
            names=await entities.names(session, op.visible(include_archived=True), request.prefix or "", _NAMES)
        )


async def details(op: Operation, request: Details) -> Detail:
    async with op.read() as session:
        row = await lookup.find(op, session, request.memory_id)
        sources = await memories.by_id(session, op.visible(any_state=True), row.sources)
        pairs = await contradictions.unsettled(session, op.visible(), [row])
        neighbours = await _neighbours(op, session, row)
        undoable = await undoing.open_decision(op, session, row)
    return Detail(
        project=row.project,
        strength=row.strength,
        confirmed_at=row.confirmed_at,
        now=op.now,
        dismissals=row.dismissals,
        source_entity=row.source_entity,
        anchors=checkable(row.anchors),
        sources=[view(op, source) for source in sources.values() if not source.withdrawn],
        neighbours=[view(op, neighbour) for neighbour in neighbours],
        rivals=[view(op, side) for pair in pairs for side in pair if side.id != row.id],
        undoable=undoable,
    )


async def _neighbours(op: Operation, session: Session, row: MemoryRow) -> list[MemoryRow]:
    if not row.episode_id:
        return []
    where = op.visible(include_archived=True)
    before = await listings.turns_before(session, where, row.episode_id, _NEIGHBOURS, row.seq)
    after = await listings.turns_after(session, where, row.episode_id, _NEIGHBOURS, row.seq)
    return [*before, row, *after] if before or after else []
