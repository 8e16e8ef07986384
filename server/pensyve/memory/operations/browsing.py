"""Looking through the store: the lists of memories, projects and entities, and one memory's details."""

from __future__ import annotations

from pensyve.memory import contradictions, lookup
from pensyve.memory.operation import Operation
from pensyve.memory.operations import undoing
from pensyve.memory.views import view
from pensyve.models.anchor import checkable
from pensyve.models.browsing import Browse, Browsed, CallerInfo, Detail, Details, EntityNames, GetCallerInfo, Names
from pensyve.store import entities, listings, memories
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_WORDS = 8
_NAMES = 30
_PROJECTS = 500
_NEIGHBOURS = 2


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
