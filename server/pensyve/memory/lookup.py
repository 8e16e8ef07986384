"""Finding a memory by its id, or by a unique start of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from pensyve.errors import InvalidInput, NotFound, StateConflict
from pensyve.memory.operation import Operation
from pensyve.models.fields import NO_SUCCESSOR
from pensyve.store import memories
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

T = TypeVar("T")


async def find(op: Operation, session: Session, prefix: str) -> MemoryRow:
    """A memory that the caller can see, in whatever state."""
    rows = await memories.by_id_prefix(session, op.visible(any_state=True), prefix)
    return only(rows, "memory", prefix, "take an id from a recall or an inspect in this project")


async def find_live(op: Operation, session: Session, prefix: str) -> MemoryRow:
    row = await find(op, session, prefix)
    if row.review == "rejected" and op.caller.source != "user":
        raise StateConflict(f"memory {prefix} was rejected, and only the user can restore it")
    if row.withdrawn:
        raise StateConflict(
            f"memory {prefix} was {'forgotten' if row.forgotten_at else 'rejected'};"
            f" `pensyve restore {row.snapshot_id or row.id}` brings it back"
        )
    if row.superseded_by == NO_SUCCESSOR:
        raise StateConflict(f"memory {prefix} was retired before it was imported; store a new one in its place")
    if row.superseded_by:
        raise StateConflict(f"memory {prefix} has been corrected already; use its successor {row.superseded_by}")
    return row


def only(matches: Sequence[T], kind: str, prefix: str, remedy: str) -> T:
    if not matches:
        raise NotFound(f"no {kind} has the id {prefix}; {remedy}")
    if len(matches) > 1:
        raise InvalidInput(f"more than one {kind} has an id that starts with {prefix}; give more of it")
    return matches[0]
