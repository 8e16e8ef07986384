"""Look-ups around a tool call: fixes, triggers and what is tied to a file. None of them needs the model."""

from __future__ import annotations

from pensyve.memory.operation import Operation
from pensyve.memory.views import view
from pensyve.models.anchor import checkable
from pensyve.models.capture import CURE, Fetch, FindFixes, ListTriggers, Note, Triggers
from pensyve.models.reads import FindTied, Recalled, Tied
from pensyve.models.writes import Draft
from pensyve.store import listings, memories
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_MOST_FIXES = 2
_MOST_TIED = 40


async def find_fixes(op: Operation, request: FindFixes) -> Recalled:
    async with op.read() as session:
        rows = await _fixes(op, session, request.signature, include_archived=True)
    rows.sort(key=lambda row: (row.signature == request.signature, row.confirmed_at, row.event_time), reverse=True)
    return Recalled(memories=[view(op, row) for row in rows[:_MOST_FIXES]])


async def list_triggers(op: Operation, request: ListTriggers) -> Triggers:
    async with op.read() as session:
        return Triggers(by_id=await listings.triggers(session, op.visible()))


async def find_tied(op: Operation, request: FindTied) -> Tied:
    async with op.read() as session:
        rows = await memories.lessons_first(session, op.visible(files=request.files), _MOST_TIED)
    return Tied(anything=bool(rows), fingerprinted=[view(op, row) for row in rows if checkable(row.anchors)])


async def fetch(op: Operation, request: Fetch) -> Recalled:
    async with op.read() as session:
        rows = await memories.by_id(session, op.visible(), request.ids)
    return Recalled(memories=[view(op, rows[memory_id]) for memory_id in request.ids if memory_id in rows])


async def drafted(op: Operation, session: Session, draft: Draft, note: Note) -> Draft:
    """The draft of a fix. One that repeats a stored fix takes its words, and so confirms it."""
    draft = draft.but(memory_type="procedural", entity=note.program or "shell", signature=note.signature)
    for earlier in await _fixes(op, session, note.signature or "", any_state=True):
        if earlier.content.partition(CURE)[2] == note.text.partition(CURE)[2]:
            return draft.but(content=earlier.content, entity=earlier.entity, signature=earlier.signature)
    return draft


async def _fixes(op: Operation, session: Session, signature: str, **states: bool) -> list[MemoryRow]:
    """One error is the other if all its lines are among the other's: some of several errors may have gone."""
    lines = set(signature.split())
    where = op.visible(**states)
    known = {id_: set(theirs.split()) for id_, theirs in (await listings.signatures(session, where)).items()}
    ids = [memory_id for memory_id, theirs in known.items() if theirs <= lines or lines <= theirs]
    return list((await memories.by_id(session, where, ids)).values())
