"""When two memories with one text are one memory."""

from __future__ import annotations

from collections.abc import Container

from pensyve.memory.operation import Operation
from pensyve.memory.write.changes import supersede
from pensyve.models import metadata
from pensyve.models.caller import Keys
from pensyve.models.fields import normalised
from pensyve.models.record import Statement
from pensyve.models.writes import Draft
from pensyve.store import memories
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session


def is_deliberate(draft: Statement) -> bool:
    """Whether someone states it now, rather than a program reading what was stated before."""
    return draft.source in ("user", "agent")


def identity(memory: Draft | MemoryRow, keys: Keys) -> tuple[object, ...]:
    """What two memories with one text must share to be one memory."""
    turn = (memory.episode_id, memory.source_entity) if memory.memory_type == "episodic" else None
    scope = (keys.project, keys.user_id, keys.agent_id, keys.run_id)
    labels = {metadata.pair(key, value) for key, value in memory.metadata.items()}
    return memory.memory_type, normalised(memory.entity), memory.signature, turn, scope, labels


async def live_twins(session: Session, row: MemoryRow) -> list[MemoryRow]:
    """The other live memories that are repeats of this one."""
    rows = await memories.with_text(session, None, [row.content])
    return [twin for twin in rows if twin.live and twin.id != row.id and identity(twin, twin) == identity(row, row)]


async def absorb_twins(op: Operation, row: MemoryRow, but_not: Container[str] = ()) -> None:
    """A memory that was just restored or approved must not now be there twice."""
    for twin in await live_twins(await op.begin(), row):
        if twin.replaces != row.id and row.replaces != twin.id and twin.id not in but_not:
            kept, dropped = (twin, row) if twin.review == "approved" != row.review else (row, twin)
            await supersede(op, dropped, kept, max(dropped.event_time, kept.event_time))
            return
