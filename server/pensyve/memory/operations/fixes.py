"""Look-ups around a tool call, and merging the repeats of a fix. None of this needs the model."""

from __future__ import annotations

from functools import partial

from pensyve.memory import standing
from pensyve.memory.operation import Operation
from pensyve.memory.views import view
from pensyve.memory.write.changes import change
from pensyve.models.anchor import checkable
from pensyve.models.capture import Fetch, FindFixes, ListTriggers, Note, Triggers
from pensyve.models.fix_text import is_for, is_lesson, same_cure, signature_today
from pensyve.models.reads import FindTied, Recalled, Tied
from pensyve.models.writes import Draft
from pensyve.statements.commands import guarded_command
from pensyve.store import fixes, listings, memories, rules
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_MOST_FIXES = 2
_MOST_TIED = 40
_MOST_REPEATED = 30
_MOST_OCCURRENCES = 200


async def find_fixes(op: Operation, request: FindFixes) -> Recalled:
    async with op.read() as session:
        rows = await _fixes(op, session, request.signature, request.context or "", include_archived=True)
    rows = [row for row in rows if row.review == "approved" or is_lesson(row.content)]
    rows.sort(key=lambda row: (row.signature == request.signature, row.successes, row.confirmed_at), reverse=True)
    kept: list[MemoryRow] = []
    for row in rows:
        # Release 1.0.0 stored each repeat by itself.
        if len(kept) < _MOST_FIXES and not any(same_cure(row.content, other.content) for other in kept):
            kept.append(row)
    return Recalled(memories=[view(op, row) for row in kept])


async def list_triggers(op: Operation, request: ListTriggers) -> Triggers:
    """Asked before each command."""
    where = op.visible()
    return await op.read_once(("triggers", where.sql, repr(where.params)), partial(_triggers, op))


async def _triggers(op: Operation, session: Session) -> Triggers:
    where = op.visible(excluded=await standing.suspended_ids(op, session))
    given, approved = await listings.triggers(session, where), await rules.approved_without_trigger(session, where)
    repeated = await fixes.repeated(session, where, _MOST_REPEATED)
    triggers = given | {row.id: command for row in approved if (command := guarded_command(row.content))}
    return Triggers(by_id=triggers, repeated_fixes={key: text for key, text in repeated.items() if is_lesson(text)})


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
    if earlier := await _repeated_by(op, session, note, any_state=True):
        return draft.but(content=earlier.content, entity=earlier.entity, signature=earlier.signature)
    return draft


async def count(op: Operation, episode_id: str, notes: list[Note]) -> None:
    """Count each stored fix's repeats once, though a conversation is seen both as it happens and in its transcript."""
    for note in (note for note in notes if note.kind == "fix"):
        session = await op.begin()
        if not (row := await _repeated_by(op, session, note, include_archived=True)):
            continue
        known = await fixes.occurrences(session, row.seq) or [_occurrence(row.episode_id or "", 1)]
        if (key := _occurrence(episode_id, note.repeat)) not in known:
            await fixes.set_occurrences(session, row.seq, [*known, key][-_MOST_OCCURRENCES:])
            await change(op, row, "succeed", successes=max(row.successes, 1) + 1)


def _occurrence(episode_id: str, repeat: int) -> str:
    return f"{episode_id[:8]}:{repeat}"


async def _repeated_by(op: Operation, session: Session, note: Note, **states: bool) -> MemoryRow | None:
    rows = await _fixes(op, session, note.signature or "", "", **states)
    same = (row for row in rows if same_cure(row.content, note.text) and is_lesson(row.content) == is_lesson(note.text))
    return min(same, key=lambda row: row.seq, default=None)


async def _fixes(op: Operation, session: Session, signature: str, context: str, **states: bool) -> list[MemoryRow]:
    where = op.visible(**states)
    ids = [
        memory_id
        for memory_id, (text, stored) in (await fixes.every(session, where)).items()
        if is_for(stored, signature, context) or is_for(signature_today(text, stored), signature, context)
    ]
    return list((await memories.by_id(session, where, ids)).values())
