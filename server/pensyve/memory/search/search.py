"""Finding and ordering memories for a text."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pensyve.memory.operation import Operation
from pensyve.memory.search import gathering
from pensyve.memory.search.query import with_lesson_count
from pensyve.models.tuning import Tuning
from pensyve.ranking import scoring
from pensyve.ranking.candidates import CandidatePool
from pensyve.ranking.query import Query
from pensyve.store.filters import Filter
from pensyve.store.protocol import Session

# The best five are as good from the smaller pool, and most of a recall's time goes with the pool's size.
_FEW_RESULTS, _SMALL_POOL, POOL = 5, 32, 64


@dataclass
class Hit:
    seq: int
    score: float
    explain: dict[str, Any] | None = None
    asked: int | None = None
    """For an earlier answer, the prompt that it answered."""


async def search(
    op: Operation, session: Session, query: Query, where: Filter, limit: int, tuning: Tuning, explain: bool = False
) -> list[Hit]:
    """Best first."""
    size = max(tuning.candidate_limit or (_SMALL_POOL if limit <= _FEW_RESULTS else POOL), limit)
    found, offers = await gathering.gather(op, session, query, where, tuning, size, context=True)
    if not found:
        return []
    pool = CandidatePool(found)
    scored = scoring.score(await with_lesson_count(op, session, query), pool, around=True)
    scores = scored.scores.tolist()
    hits = []
    for at in np.argsort(-scored.logits, kind="stable")[:limit].tolist():
        if scores[at] >= tuning.threshold:
            seq = found[at].seq
            why = {"arms": _places(offers, seq), **scored.explain(at)} if explain else None
            hits.append(Hit(seq, scores[at], why))
    return hits


def _places(offers: gathering.Offers, seq: int) -> dict[str, int]:
    """The best place that each arm gave a memory, from 1."""
    places = sorted(((found.index(seq) + 1, arm) for arm, found in offers if seq in found), reverse=True)
    return {arm: place for place, arm in places}
