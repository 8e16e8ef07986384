"""What hooks look up around a tool call: fixes, triggers and the memories of a file. None of it needs the model."""

from __future__ import annotations

from functools import partial

from pensyve.memory import pending_review
from pensyve.memory.operation import Operation
from pensyve.memory.operations.fixes import fixes_for
from pensyve.memory.views import view
from pensyve.models.anchor import checkable
from pensyve.models.capture import Fetch, FindFixes, ListTriggers, Triggers
from pensyve.models.memory import Recalled
from pensyve.models.reads import FindTied, Tied
from pensyve.statements.commands import guarded_command
from pensyve.store import fixes, listings, memories, rules
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.fix_text import is_lesson, same_cure

_MOST_FIXES = 2
_MOST_TIED = 40
_MOST_REPEATED = 30


async def find_fixes(op: Operation, request: FindFixes) -> Recalled:
    async with op.read() as session:
        rows = await fixes_for(op, session, request.signature, request.context or "", include_archived=True)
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
    where = op.visible(excluded=await pending_review.suspended_ids(op, session))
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
