"""The search index: postings ranked by BM25, and sign bits under pgvector's Hamming distance."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pensyve.store.filters import Filter
from pensyve.store.index import Frequencies
from pensyve.store.protocol import Session

if TYPE_CHECKING:
    from pensyve.ranking.vectors import Vectors

EXACT_UP_TO = 10_000
"""Up to this many memories, comparing with each is quicker than walking a graph that all tenants share."""

_EVERY_MEMORY = ""
"""The term that every memory holds, as often as the memory is long."""
_LINK = "@"
_KEY_BYTES = 128
_HELD_POSTINGS = 20_000
_LOOK_AHEAD = 20
"""How many of the best are tried against the filter, for each one wanted, before the filter is applied first."""

_ADD = """
    WITH added AS (
        INSERT INTO search_postings (namespace, term, seq, occurrences, length)
        SELECT :namespace, * FROM unnest(:terms::text[], :seqs::bigint[], :occurrences::int[], :lengths::int[])
        RETURNING term, occurrences)
    INSERT INTO search_terms AS t (namespace, term, memories, occurrences)
    SELECT :namespace, term, count(*), sum(occurrences) FROM added GROUP BY term
    ON CONFLICT (namespace, term) DO UPDATE
    SET memories = t.memories + excluded.memories, occurrences = t.occurrences + excluded.occurrences"""
_REMOVE = """
    WITH removed AS (
        DELETE FROM search_postings WHERE namespace = :namespace AND seq IN :seqs RETURNING term, occurrences)
    UPDATE search_terms t SET memories = t.memories - r.memories, occurrences = t.occurrences - r.occurrences
    FROM (SELECT term, count(*) AS memories, sum(occurrences) AS occurrences FROM removed GROUP BY term) r
    WHERE t.namespace = :namespace AND t.term = r.term"""

# A ranking gives (seq, rank), lowest first. BM25 has the constants of SQLite's, so that both offer the same memories.
_BM25 = """
    SELECT seq, -sum(q.idf * p.occurrences / (p.occurrences + 0.3::float8 + :per_length * p.length)) AS rank
    FROM unnest(:terms::text[], :idfs::float8[]) AS q (term, idf) CROSS JOIN LATERAL (
        SELECT seq, occurrences, length FROM search_postings WHERE namespace = :namespace AND term = q.term OFFSET 0) p
    WHERE {among} GROUP BY seq ORDER BY rank, seq"""
# The session hides :namespace from the planner, which here must know that the tenant is a large one.
_HNSW = """
    SELECT seq, bits <~> :key::bit(1024) AS rank FROM search_keys
    WHERE namespace = :namespace AND namespace = :large ORDER BY rank"""
_EXACT = """
    SELECT seq, min(hamming_distance(bits, :key::bit(1024))) AS rank FROM search_keys
    WHERE namespace = :namespace AND {among} GROUP BY seq ORDER BY rank, seq"""
_SCANNED = "SELECT * FROM unnest(:scan::bigint[]) WITH ORDINALITY AS scanned (seq, rank)"

# HNSW answers only the operator, so the function makes a scan exact.
_SCAN = """
    SELECT array(
        SELECT seq FROM search_keys WHERE namespace = :namespace
        ORDER BY hamming_distance(bits, :key::bit(1024)), seq LIMIT :ahead)::text AS seqs"""
_WIDEN_HNSW = (
    "SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', '200', true)"
)


class _Count(NamedTuple):
    memories: int = 0
    occurrences: int = 0


class PostgresIndex:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._held: list[tuple[str, int, int, int]] = []
        self._counts: dict[str, _Count] = {}
        self._scans: dict[tuple[str, int], str] = {}

    async def add(self, seq: int, terms: Sequence[str], links: Sequence[str]) -> None:
        length = len(terms) + len(links)
        occurrences = {**Counter([*terms, *(_LINK + link for link in links)]), _EVERY_MEMORY: length}
        self._held += [(term, seq, count, length) for term, count in occurrences.items()]
        if len(self._held) >= _HELD_POSTINGS:
            await self.flush()

    async def flush(self) -> None:
        """Write the postings that `add` held back. Each change of a count leaves a row version until the commit."""
        if self._held:
            terms, seqs, occurrences, lengths = zip(*self._held, strict=True)
            self._held, self._counts = [], {}
            await self._session.run(_ADD, terms=terms, seqs=seqs, occurrences=occurrences, lengths=lengths)

    async def add_vectors(self, seq: int, vectors: Vectors) -> None:
        self._scans = {}
        await self._session.run(
            "WITH kept AS (INSERT INTO search_payloads (namespace, seq, payload) VALUES (:namespace, :seq, :payload))"
            " INSERT INTO search_keys (namespace, seq, passage, bits) SELECT :namespace, :seq, passage, key::bit(1024)"
            " FROM unnest(:keys::text[]) WITH ORDINALITY AS given (key, passage)",
            seq=seq,
            payload=vectors.payload,
            keys=[_bits(key) for key in vectors.keys],
        )

    async def remove(self, seqs: Sequence[int]) -> None:
        await self.flush()
        self._counts = {}
        await self._session.run(_REMOVE, seqs=seqs)
        await self._session.run("DELETE FROM search_terms WHERE namespace = :namespace AND memories <= 0")
        for table in ("search_payloads", "search_keys"):
            await self._session.run(f"DELETE FROM {table} WHERE namespace = :namespace AND seq IN :seqs", seqs=seqs)

    async def clear(self) -> None:
        self._held, self._counts = [], {}
        for table in ("search_postings", "search_terms", "search_payloads", "search_keys"):
            await self._session.run(f"DELETE FROM {table} WHERE namespace = :namespace")

    async def frequencies(self, terms: Sequence[str]) -> Frequencies:
        total, counts = await self._counted(terms)
        return Frequencies(total.memories, {term: count.memories for term, count in counts.items()})

    async def by_terms(self, terms: Sequence[str], where: Filter, limit: int) -> list[int]:
        total, counts = await self._counted(terms)
        if not counts or not total.occurrences:
            return []
        params = {
            "terms": list(counts),
            "idfs": [_idf(count.memories, total.memories) for count in counts.values()],
            "per_length": 0.9 * total.memories / total.occurrences,
        }
        found = await self._best_that_pass(_BM25.format(among="TRUE"), where, limit, params)
        if len(found) == limit or sum(count.memories for count in counts.values()) <= limit * _LOOK_AHEAD:
            return found
        return await self._best_among(_BM25, where, limit, params)

    async def by_links(self, links: Sequence[str], where: Filter, limit: int) -> list[int]:
        return await self.by_terms([_LINK + link for link in links], where, limit)

    async def by_vector(self, key: bytes, where: Filter, limit: int) -> list[int]:
        total, _ = await self._counted([])
        params = {"key": _bits(key)}
        if total.memories > EXACT_UP_TO:
            await self._session.run(_WIDEN_HNSW)
            found = await self._best_that_pass(_HNSW, where, limit, params | {"large": self._session.namespace})
        else:
            scan = {"scan": await self._scan(params["key"], limit * _LOOK_AHEAD)}
            found = await self._best_that_pass(_SCANNED, where, limit, scan)
        return found if len(found) == limit else await self._best_among(_EXACT, where, limit, params)

    async def payloads(self, seqs: Sequence[int]) -> dict[int, bytes]:
        rows = await self._session.run(
            "SELECT seq, payload FROM search_payloads WHERE namespace = :namespace AND seq IN :seqs", seqs=seqs
        )
        return {row["seq"]: row["payload"] for row in rows}

    async def _counted(self, terms: Iterable[str]) -> tuple[_Count, dict[str, _Count]]:
        """The namespace's totals, and the counts of those terms that some memory holds."""
        await self.flush()
        if unknown := {_EVERY_MEMORY, *terms} - self._counts.keys():
            rows = await self._session.run(
                "SELECT term, memories, occurrences FROM search_terms WHERE namespace = :namespace AND term IN :terms",
                terms=list(unknown),
            )
            self._counts |= dict.fromkeys(unknown, _Count())
            self._counts |= {row["term"]: _Count(row["memories"], row["occurrences"]) for row in rows}
        held = {term: self._counts[term] for term in terms if term != _EVERY_MEMORY and self._counts[term].memories}
        return self._counts[_EVERY_MEMORY], held

    async def _scan(self, key: str, ahead: int) -> str:
        """The nearest seqs as an array's text. It is kept, since a recall asks again under another filter."""
        if (key, ahead) not in self._scans:
            [row] = await self._session.run(_SCAN, key=key, ahead=ahead)
            self._scans[key, ahead] = row["seqs"]
        return self._scans[key, ahead]

    async def _best_that_pass(self, ranking: str, where: Filter, limit: int, params: dict[str, Any]) -> list[int]:
        """Rank first, and look up only as many memories as it takes. This falls short under a narrow filter."""
        # OFFSET keeps the lookup from becoming a join, which could reorder the rows.
        [row] = await self._session.run(
            f"SELECT array_agg(seq ORDER BY rank, seq) AS seqs FROM (SELECT * FROM ({ranking} LIMIT :ahead) r WHERE"
            f" EXISTS (SELECT 1 FROM memories m WHERE m.seq = r.seq AND {where.sql} OFFSET 0) LIMIT :spare) passed",
            ahead=limit * _LOOK_AHEAD,
            # A long memory comes once for each of its passages.
            spare=limit + limit // 2,
            **params | where.params,
        )
        return list(dict.fromkeys(row["seqs"] or []))[:limit]

    async def _best_among(self, ranking: str, where: Filter, limit: int, params: dict[str, Any]) -> list[int]:
        """Filter first, which always fills the limit."""
        among = f"seq IN (SELECT m.seq FROM memories m WHERE {where.sql})"
        rows = await self._session.run(
            f"{ranking.format(among=among)} LIMIT :limit", limit=limit, **params | where.params
        )
        return [row["seq"] for row in rows]


def _idf(holders: int, memories: int) -> float:
    return max(math.log(max(memories - holders + 0.5, 0.5) / (holders + 0.5)), 1e-6)


def _bits(key: bytes) -> str:
    """HNSW takes one width. Padding changes no distance, and a wider model's first 1,024 signs pick well enough."""
    return "x" + key[:_KEY_BYTES].ljust(_KEY_BYTES, b"\0").hex()
