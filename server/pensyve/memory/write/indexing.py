"""Putting a memory into the search index: its words at once, its vectors when there is a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pensyve.memory.operation import Operation
from pensyve.models.record import Record, Statement
from pensyve.store import memories, namespaces
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.splitting import titled
from pensyve.text.terms import links, terms

if TYPE_CHECKING:
    from pensyve.ranking.vectors import Vectors


async def encode(op: Operation, statements: Sequence[Statement]) -> list[Vectors]:
    texts = [titled(statement.entity, statement.content) for statement in statements]
    return await op.encoder.memories(texts, [statement.when for statement in statements])


async def insert(
    op: Operation, record: Record, digest: str, vectors: Vectors | None, origin: str | None = None
) -> MemoryRow:
    """Store a new memory, and index it."""
    session = await op.begin()
    vectors = vectors if vectors and await _takes_vectors(op, session) else None
    row = await memories.insert(session, record, digest, origin, embedded=bool(vectors))
    await add_words(session, row)
    if vectors:
        await session.index.add_vectors(row.seq, vectors)
    return row


async def add_words(session: Session, row: MemoryRow) -> None:
    words = [term for text in (row.content, row.entity, *row.when) for term in terms(text)]
    await session.index.add(row.seq, words, links(row.content, row.entity))


async def replace(op: Operation, session: Session, row: MemoryRow, vectors: Vectors | None) -> None:
    """Index a memory anew, since its cues have changed."""
    await session.index.remove([row.seq])
    await memories.update(session, [row.seq], embedded=False)
    await add_words(session, row)
    if vectors:
        await add_vectors(op, session, row.seq, vectors)


async def add_vectors(op: Operation, session: Session, seq: int, vectors: Vectors) -> None:
    if await _takes_vectors(op, session):
        await session.index.add_vectors(seq, vectors)
        await memories.update(session, [seq], embedded=True)


async def _takes_vectors(op: Operation, session: Session) -> bool:
    """They stay pending if another process has meanwhile given the store another model's vectors."""
    stored = await namespaces.model(session)
    if stored is None:
        await namespaces.set_model(session, op.encoder.name)
    return stored in (None, op.encoder.name)
