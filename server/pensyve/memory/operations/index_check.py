"""Whether the search index still matches the rows."""

from __future__ import annotations

from pensyve.memory.operation import Operation, handles
from pensyve.models.upkeep import CheckIndex, IndexHealth
from pensyve.store.protocol import Session

_BATCH = 1000


@handles(CheckIndex)
async def check_index(op: Operation, request: CheckIndex) -> IndexHealth:
    async with op.read() as session:
        rows = await session.run("SELECT seq, embedded FROM memories WHERE namespace = :namespace")
        embedded = [row["seq"] for row in rows if row["embedded"]]
        faults = await _faults(session, len(rows), embedded)
    return IndexHealth(memories=len(rows), pending_vectors=len(rows) - len(embedded), faults=faults)


async def _faults(session: Session, memories: int, embedded: list[int]) -> list[str]:
    faults = []
    indexed = (await session.index.frequencies([])).memories
    if indexed != memories:
        faults.append(f"the word index counts {indexed:,} memories, and the store has {memories:,}")
    found = 0
    for start in range(0, len(embedded), _BATCH):
        found += len(await session.index.payloads(embedded[start : start + _BATCH]))
    if found != len(embedded):
        faults.append(f"{len(embedded) - found:,} memories have lost their vectors")
    return faults
