"""BM25 over a namespace's postings. Summing and sorting them takes Postgres several times as long as sending them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pensyve.store.protocol import Session

# The row of the empty term has the namespace's totals. A planner that could count the terms would plan each time.
_READ = """
    SELECT q.term, p.seqs, p.occurrences, p.lengths, total.memories, total.occurrences AS words
    FROM search_terms total, unnest((SELECT :terms::text[])) AS q (term), LATERAL (
        SELECT array_agg(seq) AS seqs, array_agg(occurrences) AS occurrences, array_agg(length) AS lengths
        FROM search_postings WHERE namespace = :namespace AND term = q.term) p
    WHERE total.namespace = :namespace AND total.term = '' AND total.occurrences > 0 AND p.seqs IS NOT NULL"""


class PostingsView:
    """One view of the index. A recall asks again under another filter, and its parts share terms."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._asked: set[str] = set()
        self._scores: dict[str, tuple[NDArray[np.int64], NDArray[np.float64]]] = {}

    async def ranked(self, terms: Sequence[str]) -> list[int]:
        """Every memory that holds one of the terms, best first, and the older of two that are as good."""
        if unread := set(terms) - self._asked:
            await self._read(list(unread))
            self._asked |= unread
        held = [self._scores[term] for term in dict.fromkeys(terms) if term in self._scores]
        if not held:
            return []
        seqs, place = np.unique(np.concatenate([seqs for seqs, _ in held]), return_inverse=True)
        totals = np.bincount(place, np.concatenate([scores for _, scores in held]))
        return list(seqs[np.argsort(-totals, kind="stable")].tolist())

    async def _read(self, terms: list[str]) -> None:
        """The constants are those of SQLite's BM25, so that both offer the same memories."""
        for row in await self._session.run(_READ, terms=terms):
            seqs, times, lengths = np.array([row["seqs"], row["occurrences"], row["lengths"]], dtype=np.int64)
            per_length = 0.9 * row["memories"] / row["words"]
            scores = _idf(len(seqs), row["memories"]) * times / (times + 0.3 + per_length * lengths)
            self._scores[row["term"]] = seqs, scores


def _idf(holders: int, memories: int) -> float:
    return max(math.log(max(memories - holders + 0.5, 0.5) / (holders + 0.5)), 1e-6)
