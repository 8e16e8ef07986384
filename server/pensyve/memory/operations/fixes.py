"""Knowing a fix again: the stored ones for an error, and merging and counting their repeats."""

from __future__ import annotations

from pensyve.memory.operation import Operation
from pensyve.memory.write.changes import change
from pensyve.models.capture import Note
from pensyve.models.writes import Draft
from pensyve.store import fixes, memories
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.fix_text import is_for, is_lesson, same_cure, signature_today

_MOST_OCCURRENCES = 200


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
    rows = await fixes_for(op, session, note.signature or "", "", **states)
    same = (row for row in rows if same_cure(row.content, note.text) and is_lesson(row.content) == is_lesson(note.text))
    return min(same, key=lambda row: row.seq, default=None)


async def fixes_for(op: Operation, session: Session, signature: str, context: str, **states: bool) -> list[MemoryRow]:
    where = op.visible(**states)
    ids = [
        memory_id
        for memory_id, (text, stored) in (await fixes.every(session, where)).items()
        if is_for(stored, signature, context) or is_for(signature_today(text, stored), signature, context)
    ]
    return list((await memories.by_id(session, where, ids)).values())
