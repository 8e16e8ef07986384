"""Reading a namespace out, a page at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

from pensyve.errors import InvalidInput
from pensyve.memory.operation import Operation, handles
from pensyve.models.archive import (
    PAGE_ENTRIES,
    Bookmark,
    EpisodeEntry,
    Export,
    Exported,
    MemoryEntry,
    Origin,
    Page,
    Section,
)
from pensyve.models.base import Model
from pensyve.store import archive, episodes, memories, namespaces
from pensyve.store.filters import Filter, scope_sql
from pensyve.store.protocol import Session

_SECTIONS: tuple[Section, ...] = get_args(Section)
_UNCORRECTED = {"superseded_by": None, "superseded_at": None, "valid_until": None}


@handles(Export)
async def export(op: Operation, request: Export) -> Exported:
    where = None if op.caller.role == "admin" else Filter(op.caller.but(all_projects=True), any_state=True)
    async with op.read() as session:
        place = request.bookmark or Bookmark(section="projects", last_seq=await archive.last_seq(session))
        keys = await namespaces.hash_keys(session) if where is None and await archive.has_tombstones(session) else []
        entries, after = await _read(session, where, place)
    later = _SECTIONS[_SECTIONS.index(place.section) + 1 :]
    following = place.but(section=later[0], after=[]) if later else None
    return Exported(
        origin=Origin(namespace=op.caller.namespace, user_id=op.caller.user_id, hash_keys=keys),
        page=Page().but(**{place.section: list(entries)}),
        next=place.but(after=after) if after and len(entries) == PAGE_ENTRIES else following,
    )


async def _read(session: Session, where: Filter | None, place: Bookmark) -> tuple[Sequence[Model], list[str]]:
    """One page of a section, and the sort key of its last entry."""
    match place.section:
        case "projects":
            return await archive.projects(session, where), []
        case "entities":
            declared = await archive.entities(session, place.after)
            return declared, [entity.name for entity in declared[-1:]]
        case "episodes":
            found = await episodes.select(
                session,
                f"e.id > :after AND {scope_sql(where.caller, 'e') if where else 'TRUE'}",
                limit=PAGE_ENTRIES,
                after="".join(place.after),
                **(where.params if where else {}),
            )
            return [EpisodeEntry.model_construct(**vars(episode)) for episode in found], [e.id for e in found[-1:]]
        case "memories":
            return await _memories(session, where, place)
        case "conflicts":
            pairs = await archive.conflicts(session, where, place.after)
            return pairs, [side for pair in pairs[-1:] for side in (pair.newer, pair.older)]
        case "tombstones":
            stones = await archive.tombstones(session, where, place.after)
            return stones, [key for stone in stones[-1:] for key in (stone.digest, stone.memory_id) if key]


async def _memories(session: Session, where: Filter | None, place: Bookmark) -> tuple[list[MemoryEntry], list[str]]:
    after = "".join(place.after) or "0"
    if not after.isdecimal() or int(after) > place.last_seq:
        raise InvalidInput("this bookmark is not one that an export gave; start the export again")
    rows = await memories.select(
        session, where, "m.seq > :after AND m.seq <= :last", limit=PAGE_ENTRIES, after=int(after), last=place.last_seq
    )
    too_new = await archive.ids_after(session, place.last_seq)
    entries = [MemoryEntry.of(row) for row in rows]
    entries = [entry.but(**_UNCORRECTED) if entry.superseded_by in too_new else entry for entry in entries]
    return entries, [str(row.seq) for row in rows[-1:]]
