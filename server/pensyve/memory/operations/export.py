"""What leaves the store: a namespace a page at a time, reviewed memories for `sync`, and proven procedures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

from pensyve.errors import InvalidInput
from pensyve.memory.operation import Operation
from pensyve.memory.views import view
from pensyve.models.base import Model
from pensyve.models.export import (
    PAGE_ENTRIES,
    EpisodeEntry,
    Export,
    ExportCursor,
    Exported,
    ExportSection,
    MemoryEntry,
    Origin,
    Page,
)
from pensyve.models.transfer import ListProven, ListReviewed, Procedures, Reviewed
from pensyve.store import episodes, export, listings, namespaces
from pensyve.store.filters import Filter
from pensyve.store.protocol import Session

_SECTIONS: tuple[ExportSection, ...] = get_args(ExportSection)
_UNCORRECTED = {"superseded_by": None, "superseded_at": None, "valid_until": None}
_PROVEN_AFTER = 2


async def export_page(op: Operation, request: Export) -> Exported:
    anywhere = op.caller.but(all_projects=True, all_runs=op.caller.user_id is not None)
    where = None if op.caller.role == "admin" else Filter(anywhere, any_state=True)
    async with op.read() as session:
        place = request.bookmark or ExportCursor(section="projects", last_seq=await export.last_seq(session))
        keys = await namespaces.hash_keys(session) if where is None and await export.has_tombstones(session) else []
        entries, after = await _read(session, where, place)
    later = _SECTIONS[_SECTIONS.index(place.section) + 1 :]
    following = place.but(section=later[0], after=[]) if later else None
    return Exported(
        origin=Origin(namespace=op.caller.namespace, user_id=op.caller.user_id, hash_keys=keys),
        page=Page().but(**{place.section: list(entries)}),
        next=place.but(after=after) if after and len(entries) == PAGE_ENTRIES else following,
    )


async def _read(session: Session, where: Filter | None, place: ExportCursor) -> tuple[Sequence[Model], list[str]]:
    """One page of a section, and the sort key of its last entry."""
    match place.section:
        case "projects":
            return await export.projects(session, where), []
        case "entities":
            declared = await export.entities(session, where, place.after)
            return declared, [key for entity in declared[-1:] for key in (entity.name, entity.user_id) if key]
        case "episodes":
            found = await episodes.page(session, where, "".join(place.after), PAGE_ENTRIES)
            return [EpisodeEntry.model_construct(**vars(episode)) for episode in found], [e.id for e in found[-1:]]
        case "memories":
            return await _memories(session, where, place)
        case "conflicts":
            pairs = await export.conflicts(session, where, place.after)
            return pairs, [side for pair in pairs[-1:] for side in (pair.newer, pair.older)]
        case "tombstones":
            stones = await export.tombstones(session, where, place.after)
            return stones, [key for stone in stones[-1:] for key in (stone.digest, stone.memory_id) if key]


async def _memories(session: Session, where: Filter | None, place: ExportCursor) -> tuple[list[MemoryEntry], list[str]]:
    after = "".join(place.after) or "0"
    if not after.isdecimal() or int(after) > place.last_seq:
        raise InvalidInput("this bookmark is not one that an export gave; start the export again")
    rows = await export.memories(session, where, int(after), place.last_seq)
    too_new = await export.ids_after(session, place.last_seq)
    entries = [MemoryEntry.of(row) for row in rows]
    entries = [entry.but(**_UNCORRECTED) if entry.superseded_by in too_new else entry for entry in entries]
    return entries, [str(row.seq) for row in rows[-1:]]


async def list_reviewed(op: Operation, request: ListReviewed) -> Reviewed:
    nobody = op.caller.but(user_id=None, agent_id=None, run_id=None, all_projects=False)
    async with op.read() as session:
        rows = await listings.reviewed(session, Filter(nobody, any_state=True), request.after, PAGE_ENTRIES)
    return Reviewed(memories=list(map(MemoryEntry.of, rows)), after=rows[-1].seq if len(rows) == PAGE_ENTRIES else None)


async def list_proven(op: Operation, request: ListProven) -> Procedures:
    async with op.read() as session:
        rows = await listings.proven(session, op.visible(types=["procedural"]), _PROVEN_AFTER)
    return Procedures(memories=[view(op, row) for row in rows])
