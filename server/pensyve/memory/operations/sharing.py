"""The memories that may leave the store as files: reviewed ones for `sync`, and proven procedures for skills."""

from __future__ import annotations

from pensyve.memory.operation import Operation, handles
from pensyve.memory.views import view
from pensyve.models.archive import PAGE_ENTRIES, MemoryEntry
from pensyve.models.transfer import ListProven, ListReviewed, Procedures, Reviewed
from pensyve.store import memories
from pensyve.store.filters import Filter

_PROVEN_AFTER = 2


@handles(ListReviewed)
async def list_reviewed(op: Operation, request: ListReviewed) -> Reviewed:
    nobody = op.caller.but(user_id=None, agent_id=None, run_id=None, all_projects=False)
    async with op.read() as session:
        rows = await memories.select(
            session,
            Filter(nobody, any_state=True),
            "m.project IS NOT NULL AND m.review IS NOT NULL AND m.source <> 'captured' AND m.seq > :after",
            limit=PAGE_ENTRIES,
            after=request.after,
        )
    return Reviewed(memories=list(map(MemoryEntry.of, rows)), after=rows[-1].seq if len(rows) == PAGE_ENTRIES else None)


@handles(ListProven)
async def list_proven(op: Operation, request: ListProven) -> Procedures:
    async with op.read() as session:
        rows = await memories.select(
            session, op.visible(types=["procedural"]), "m.successes >= :least", least=_PROVEN_AFTER
        )
    return Procedures(memories=[view(op, row) for row in rows])
