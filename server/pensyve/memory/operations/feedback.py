"""What users say of the memories that hooks injected."""

from __future__ import annotations

from collections import defaultdict

from pensyve.errors import NotFound
from pensyve.memory import lookup
from pensyve.memory.operation import Operation
from pensyve.memory.views import view
from pensyve.memory.write.changes import change, strengthened
from pensyve.models.fields import ID_PREFIX
from pensyve.models.memory import Memory
from pensyve.models.trust import Feedback, UndoDismissal
from pensyve.models.usage import (
    Cause,
    Dismissals,
    ListDismissals,
)
from pensyve.store import injections
from pensyve.store.injections import InjectionRow
from pensyve.store.memories import MemoryRow


async def list_dismissals(op: Operation, request: ListDismissals) -> Dismissals:
    causes: dict[str, list[Cause]] = defaultdict(list)
    async with op.read() as session:
        for row in await injections.with_dismissals(session, op.caller):
            for memory_id in set(row.dismissed).intersection(request.memory_ids):
                causes[memory_id] += [row.cause] if row.cause else []
    return Dismissals(causes=causes)


async def feedback(op: Operation, request: Feedback) -> Memory:
    row = await lookup.find_live(op, await op.begin(), request.memory_id)
    injection = await _injection_of(op, row, request.injection)
    marked = injection if injection and row.id in injection.dismissed else None
    if request.relevant:
        row = await _unmark(op, row, marked) if marked else row
        return view(op, await change(op, row, "relevant", **strengthened(op, row, "feedback")))
    if marked:
        return view(op, row)
    if injection:
        await injections.set_dismissed(await op.begin(), injection.number, [*injection.dismissed, row.id])
    return view(op, await change(op, row, "not_relevant", dismissals=row.dismissals + 1))


async def undo_dismissal(op: Operation, request: UndoDismissal) -> Memory:
    session = await op.begin()
    row = await lookup.find(op, session, request.memory_id)
    for injection in await injections.with_dismissals(session, op.caller):
        if row.id in injection.dismissed and request.injection in (None, injection.number):
            return view(op, await _unmark(op, row, injection))
    there = f" in injection {request.injection}" if request.injection else ""
    raise NotFound(f"memory {row.id[:ID_PREFIX]} is not marked as not relevant{there}; there is nothing to undo")


async def _injection_of(op: Operation, row: MemoryRow, number: int | None) -> InjectionRow | None:
    """The injection with this number, or else the caller's latest of this memory."""
    found = await injections.newest(await op.begin(), op.caller, 1, number and number + 1, holding=row.id)
    if number and not (found and found[0].number == number):
        short = row.id[:ID_PREFIX]
        raise NotFound(f"you have no injection {number} of memory {short}; `pensyve injections {short}` lists yours")
    return found[0] if found else None


async def _unmark(op: Operation, row: MemoryRow, injection: InjectionRow) -> MemoryRow:
    others = [memory_id for memory_id in injection.dismissed if memory_id != row.id]
    await injections.set_dismissed(await op.begin(), injection.number, others)
    return await change(op, row, "undo_not_relevant", dismissals=max(row.dismissals - 1, 0))
