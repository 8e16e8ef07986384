"""Finding and ordering memories for a text."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from pensyve.memory.operation import Operation
from pensyve.models.record import Statement
from pensyve.models.tuning import Tuning
from pensyve.ranking.terms import query_terms
from pensyve.ranking.vectors import Vectors
from pensyve.store.filters import Filter
from pensyve.store.protocol import Session

MOST_CONFLICTS = 3


@dataclass
class Hit:
    seq: int
    score: float
    explain: dict[str, Any] | None = None


@dataclass
class Found:
    hits: list[Hit]
    """Best first."""
    notice: str | None = None
    """Why the search went by words only."""


@dataclass
class Comparison:
    """How a new statement stands to what is stored."""

    surprise: float | None = None
    conflicts: list[int] = field(default_factory=list)


async def search(
    op: Operation, session: Session, query: str, where: Filter, limit: int, tuning: Tuning, explain: bool = False
) -> Found:
    notice = await op.encoder.problem(session)
    depth = max(limit, tuning.candidate_limit)
    arms = [await session.index.by_terms(query_terms(query), where, depth)]
    if not notice:
        arms.append(await session.index.by_vector((await op.encoder.query(query)).keys[0], where, depth))
    fused: Counter[int] = Counter()
    for arm, weight in zip(arms, (0.7, 0.3), strict=False):
        fused.update({seq: weight * tuning.rrf_k / (tuning.rrf_k + rank) for rank, seq in enumerate(arm)})
    return Found([Hit(seq, score) for seq, score in fused.most_common(limit)], notice)


async def worth_injecting(op: Operation, session: Session, prompt: str, where: Filter) -> Found:
    """The hits that pass the gate, best first. The caller drops those already shown and applies its limit."""
    found = await search(op, session, prompt, where, 3, Tuning())
    return Found([hit for hit in found.hits if hit.score > 0.99], found.notice)


async def compare(op: Operation, statement: Statement, vectors: Vectors | None) -> Comparison:
    """Runs before the write's transaction. The statement's own twin may be among the conflicts; the caller drops it."""
    return Comparison()
