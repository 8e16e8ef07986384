"""Taking things back: a decision by what was recorded of it, and a forget or a reject by restoring."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from pensyve.errors import NotAllowed, NotFound, StateConflict
from pensyve.memory import lookup, rights
from pensyve.memory.operation import Journal, Operation
from pensyve.memory.operations import forgetting, namespace, review
from pensyve.memory.views import view
from pensyve.memory.write import repeats
from pensyve.memory.write.changes import change, offered_for
from pensyve.models.base import R
from pensyve.models.caller import Caller
from pensyve.models.fields import ID_PREFIX
from pensyve.models.record import Record
from pensyve.models.trust import Restore, Restored, Undo, Undone
from pensyve.store import conflicts, decisions, memories, tombstones
from pensyve.store.decisions import Decision, Step
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

Q = TypeVar("Q")

_STATE = {"review", "unreviewed", "pinned", "trigger", "superseded_by", "forgotten_at", "user_id"}
_MOST_STEPS = 100


def undoable(action: str, handler: Callable[[Operation, Q], Awaitable[R]]) -> Callable[[Operation, Q], Awaitable[R]]:
    """The handler, with what it changes recorded as one decision."""

    async def recording(op: Operation, request: Q) -> R:
        op.journal = Journal()
        reply = await handler(op, request)
        if op.journal and 0 < len(op.journal.before) <= _MOST_STEPS:
            await _record(op, action, op.journal)
        return reply

    return recording


async def _record(op: Operation, action: str, journal: Journal) -> None:
    session = await op.begin()
    rows = await memories.by_id(session, None, list(journal.before))
    steps = [
        Step(memory_id=memory_id, before=was and _changed(action, was, rows[memory_id]), state=_state(rows[memory_id]))
        for memory_id, was in journal.before.items()
    ]
    decision = Decision(action=action, made_by=_maker(op.caller), steps=steps, settled=journal.settled)
    is_own = any(row.user_id == op.caller.user_id for row in rows.values())
    await decisions.add(session, decision, op.caller.user_id if is_own else None)


def _changed(action: str, was: MemoryRow, now: MemoryRow) -> dict[str, Any]:
    # Cues are in the search index too, and a reason is text that erasure must be able to find.
    names = {name for name in Record.model_fields if getattr(was, name) != getattr(now, name)} - {"when"}
    names -= {"forget_reason"} if was.forget_reason else set()
    # After a confirmation, the client moves the anchors in a request of its own.
    return was.model_dump(mode="json", include=names | {"anchors"} if action == "confirm" else names)


def _state(row: MemoryRow) -> dict[str, Any]:
    return row.model_dump(mode="json", include=_STATE)


def _maker(caller: Caller) -> str:
    return f"{caller.role}:{caller.user_id or ''}"


class _Last(NamedTuple):
    """The last decision on a memory, with the memories that it touched as they are now."""

    seq: int
    decision: Decision
    rows: dict[str, MemoryRow]

    @property
    def holds(self) -> bool:
        return all(_state(self.rows[step.memory_id]) == step.state for step in self.decision.steps)

    def is_open_to(self, caller: Caller) -> bool:
        """Whoever made a decision may take it back, since that only returns to how things stood."""
        return self.decision.made_by == _maker(caller) or all(
            rights.may(caller, "undo", self.rows[step.memory_id])
            for step in self.decision.steps
            if "approved" in (step.state["review"], (step.before or {}).get("review"))
        )


async def _last(op: Operation, session: Session, row: MemoryRow) -> _Last | None:
    if not (found := await decisions.latest(session, op.caller.user_id, row.id)):
        return None
    return _Last(*found, await memories.by_id(session, None, [step.memory_id for step in found[1].steps]))


async def open_decision(op: Operation, session: Session, row: MemoryRow) -> str | None:
    """The action that `undo` would take back for this caller."""
    last = await _last(op, session, row)
    return last.decision.action if last and last.holds and last.is_open_to(op.caller) else None


async def undo(op: Operation, request: Undo) -> Undone:
    session = await op.begin()
    row = await lookup.find(op, session, request.memory_id)
    if row.withdrawn and not await open_decision(op, session, row):
        action, changed = "forget" if row.forgotten_at else "reject", await _bring_back(op, [row])
    else:
        action, changed = await _take_back(op, row)
    return Undone(action=action, memories=[view(op, row) for row in changed if rights.sees(op.caller, row.user_id)])


async def _take_back(op: Operation, row: MemoryRow) -> tuple[str, list[MemoryRow]]:
    session, short = await op.begin(), row.id[:ID_PREFIX]
    if not (last := await _last(op, session, row)):
        raise StateConflict(f"no decision on memory {short} is left to undo; reject a correction to take that back")
    if not last.holds:
        raise StateConflict(
            f"memory {short}, or another that was decided with it, has changed since; undo the later change first."
            f" `pensyve inspect --memory-id {short}` shows its history"
        )
    if not last.is_open_to(op.caller):
        raise NotAllowed(f"that decision on memory {short} touched an approved memory; ask someone who may approve")
    op.journal = None
    rows = {step.memory_id: await _revert(op, last, step) for step in last.decision.steps}
    for one, other in last.decision.settled:
        await conflicts.add(session, rows[one], [rows[other]])
        await conflicts.keep(session, one, other, None)
    for back in rows.values():
        if back.live and not last.rows[back.id].live:
            await repeats.absorb_twins(op, back, but_not=rows.keys())
    await decisions.remove(session, [last.seq])
    return last.decision.action, list(rows.values())


async def _revert(op: Operation, last: _Last, step: Step) -> MemoryRow:
    row = last.rows[step.memory_id]
    if step.before is None:
        # It gets no tombstone, since nobody has said that it is wrong.
        return await change(op, row, "undo", forgotten_at=op.now)
    if not step.before:
        personal = any(other.user_id == op.caller.user_id for other in last.rows.values())
        op.audit("undo", row.id, row.digest, owner=op.caller.user_id if personal else None)
        return row
    was = MemoryRow.model_validate(dict(row) | step.before)
    back = await change(op, row, "undo", **{name: getattr(was, name) for name in step.before})
    if (back.withdrawn, back.forgotten_at) != (row.withdrawn, row.forgotten_at):
        await tombstones.lift(await op.begin(), [row.id])
        if back.forgotten_at:
            await forgetting.bar(op, [back])
        elif back.withdrawn:
            await review.bar(op, back)
    return back


async def restore(op: Operation, request: Restore) -> Restored:
    session = await op.begin()
    if rows := await namespace.snapshot(op, session, request.id):
        # Many users' memories must not become one decision, which any of them could undo.
        op.journal = None
    rows = rows or await _restorable(op, session, request.id)
    if rows[0].withdrawn:
        return Restored(restored_count=forgetting.counted(await _bring_back(op, rows)))
    if not await review.reinstate(op, rows[0]):
        in_force = await memories.by_id(session, op.visible(include_archived=True), [rows[0].id])
        last = None if in_force else await _last(op, session, rows[0])
        if not (last and _retired(last.decision, rows[0].id)):
            raise StateConflict(
                f"memory {request.id} is not forgotten, rejected or taken back, nor retired by a decision;"
                " there is nothing to restore"
            )
        await _take_back(op, rows[0])
    return Restored(restored_count=1)


def _retired(decision: Decision, memory_id: str) -> bool:
    superseded = [step.memory_id for step in decision.steps if "superseded_by" in (step.before or {})]
    return memory_id in superseded or any(memory_id in pair for pair in decision.settled)


async def _bring_back(op: Operation, rows: list[MemoryRow]) -> list[MemoryRow]:
    session, restored = await op.begin(), []
    await tombstones.lift(session, [row.id for row in rows])
    for row in rows:
        reviewed = "pending" if row.review == "rejected" else rights.review_on_return(op.caller, row)
        cleared = dict.fromkeys(["forgotten_at", "snapshot_id", "forget_reason"])
        unreviewed = None if row.unreviewed == "forget" else row.unreviewed
        back = await change(op, row, "restore", **cleared, review=reviewed, unreviewed=unreviewed)
        if back.live and back.review == "pending":
            await conflicts.add(session, back, await offered_for(session, back))
        if back.live:
            await repeats.absorb_twins(op, back)
        restored.append(back)
    return restored


async def _restorable(op: Operation, session: Session, prefix: str) -> list[MemoryRow]:
    rows = await memories.by_snapshot_prefix(session, op.visible(any_state=True), prefix)
    if rows:
        lookup.only(list({row.snapshot_id for row in rows}), "snapshot", prefix, "")
        return rows
    try:
        row = await lookup.find(op, session, prefix)
    except NotFound:
        raise NotFound(
            f"no snapshot or memory has the id {prefix}; give a forget's snapshot_id or a rejected memory's id."
            " What was erased cannot be restored"
        ) from None
    return [row]
