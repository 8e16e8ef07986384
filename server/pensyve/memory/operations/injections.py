"""The log of what hooks injected."""

from __future__ import annotations

from pensyve.memory import lookup
from pensyve.memory.operation import Operation
from pensyve.memory.views import view
from pensyve.models.base import Done
from pensyve.models.usage import (
    Injection,
    Injections,
    LogInjection,
    RecentInjections,
)
from pensyve.store import injections, memories


async def log_injection(op: Operation, request: LogInjection) -> Done:
    # An entry with no user is seen by everyone, and a prompt is its user's alone.
    entry = request if op.caller.user_id else request.but(cause=None)
    await injections.add(await op.begin(), op.caller, entry, op.now)
    return Done()


async def recent_injections(op: Operation, request: RecentInjections) -> Injections:
    async with op.read() as session:
        held = (await lookup.find(op, session, request.memory_id)).id if request.memory_id else None
        rows = await injections.newest(session, op.caller, request.limit, request.before, holding=held)
        ids = {memory_id for row in rows for memory_id in row.memory_ids}
        found = await memories.by_id(session, op.visible(any_state=True), list(ids))
    views = {memory_id: view(op, row) for memory_id, row in found.items() if not row.withdrawn}
    told = []
    for row in rows:
        shown = [views[memory_id] for memory_id in row.memory_ids if memory_id in views]
        fields = dict(row) | {"dismissed": [memory_id for memory_id in row.dismissed if memory_id in views]}
        told.append(Injection(**fields, memories=shown, withdrawn=len(row.memory_ids) - len(shown)))
    return Injections(injections=told)
