"""The search index: postings ranked by BM25, and sign bits under the Hamming distance."""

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
    from pensyve.store.key_table import Scan
    from pensyve.store.postgres.keys import HeldKeys

_EVERY_MEMORY = ""
"""The term that every memory holds, as often as the memory is long."""
_LINK = "@"
_KEY_BYTES = 128
_HELD_POSTINGS = 20_000
_LOOK_AHEAD = 20
"""How many of the best are tried against the filter, for each one wanted, before the filter is applied first."""
_WIDENINGS = (6, 48)
"""The same for vectors, whose ranking is sent to the database, and so is tried in two steps."""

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
_EXACT = """
    SELECT seq, min(hamming_distance(bits, :key::bit(1024))) AS rank FROM search_keys
    WHERE namespace = :namespace AND {among} GROUP BY seq ORDER BY rank, seq"""
# OFFSET keeps the lookup from becoming a join, which could reorder the rows.
_PASSING = """array(
    SELECT r.seq FROM unnest({ranked}) AS r (seq)
    WHERE EXISTS (SELECT 1 FROM memories m WHERE m.seq = r.seq AND {where} OFFSET 0) LIMIT :limit) AS seqs"""


class _Count(NamedTuple):
    memories: int = 0
    occurrences: int = 0


class KeyCache:
    """One session's use of the keys that its process holds. Make it before the transaction begins."""

    def __init__(self, held: dict[str, HeldKeys], namespace: str) -> None:
        self._held = held
        self._keys = held.get(namespace)
        self._known = self._keys.newest if self._keys else b""

    async def scan(self, session: Session, key: bytes) -> Scan:
        # Imported here because it needs numpy, which a briefing has no use for.
        from pensyve.store.postgres.keys import HeldKeys

        keys = self._keys
        if not (keys and keys.width == len(key) and await keys.catch_up(session, self._known)):
            keys = HeldKeys(len(key))
            await keys.catch_up(session, b"")
            self._keys, self._known, self._held[session.namespace] = keys, keys.newest, keys
        return keys.table.scan(key)


class PostgresIndex:
    def __init__(self, session: Session, keys: KeyCache) -> None:
        self._session = session
        self._keys = keys
        self._held: list[tuple[str, int, int, int]] = []
        self._counts: dict[str, _Count] = {}
        # Both are kept because a recall asks again under another filter.
        self._scans: dict[bytes, Scan] = {}
        self._ranked: dict[tuple[object, ...], str] = {}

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
            self._held, self._counts, self._ranked = [], {}, {}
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
        self._counts, self._ranked = {}, {}
        await self._session.run(_REMOVE, seqs=seqs)
        await self._session.run("DELETE FROM search_terms WHERE namespace = :namespace AND memories <= 0")
        for table in ("search_payloads", "search_keys"):
            await self._session.run(f"DELETE FROM {table} WHERE namespace = :namespace AND seq IN :seqs", seqs=seqs)

    async def clear(self) -> None:
        self._held, self._counts, self._ranked = [], {}, {}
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
        if ranked := self._ranked.get((limit, *counts)):
            found = await self._first_passing(ranked, where, limit)
        else:
            [row] = await self._session.run(
                f"SELECT ranked::text, {_PASSING.format(ranked='ranked', where=where.sql)} FROM (SELECT array("
                f"SELECT seq FROM ({_BM25.format(among='TRUE')} LIMIT :ahead) best) AS ranked OFFSET 0) ranking",
                ahead=limit * _LOOK_AHEAD,
                limit=limit,
                **params | where.params,
            )
            found, self._ranked[limit, *counts] = row["seqs"], row["ranked"]
        if len(found) == limit or sum(count.memories for count in counts.values()) <= limit * _LOOK_AHEAD:
            return found
        return await self._best_among(_BM25, where, limit, params)

    async def by_links(self, links: Sequence[str], where: Filter, limit: int) -> list[int]:
        return await self.by_terms([_LINK + link for link in links], where, limit)

    async def by_vector(self, key: bytes, where: Filter, limit: int) -> list[int]:
        if key not in self._scans:
            self._scans[key] = await self._keys.scan(self._session, key[:_KEY_BYTES])
        scan = self._scans[key]
        for factor in _WIDENINGS:
            found = await self._first_passing(scan.closest(limit * factor, newer_first=False), where, limit)
            if len(found) == limit or limit * factor >= scan.passages:
                return found
        return await self._best_among(_EXACT, where, limit, {"key": _bits(key)})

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

    async def _first_passing(self, seqs: list[int] | str, where: Filter, limit: int) -> list[int]:
        """Look up only as many of a ranked list as it takes. `seqs` may be an array's text already."""
        passing = _PASSING.format(ranked=":seqs::bigint[]", where=where.sql)
        [row] = await self._session.run(f"SELECT {passing}", seqs=seqs, limit=limit, **where.params)
        return list(row["seqs"])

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
    """The column has one width. Padding changes no distance, and a wider model's first 1,024 signs pick well enough."""
    return "x" + key[:_KEY_BYTES].ljust(_KEY_BYTES, b"\0").hex()
