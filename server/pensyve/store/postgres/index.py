"""The search index: postings ranked by BM25, and sign bits under the Hamming distance."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from pensyve.store.filters import Filter
from pensyve.store.index import EVERY_MEMORY, Frequencies
from pensyve.store.postgres.verdicts import Verdicts
from pensyve.store.protocol import Session

if TYPE_CHECKING:
    from pensyve.ranking.vectors import Vectors
    from pensyve.store.bm25 import Bm25
    from pensyve.store.key_table import Scan
    from pensyve.store.postgres.keys import HeldKeys

_LINK = "@"
_KEY_BYTES = 128
_HELD_POSTINGS = 20_000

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

# A planner that could count the terms would plan each time.
_FREQUENCIES = """
    SELECT term, memories FROM search_terms
    WHERE namespace = :namespace AND term = ANY((SELECT :terms::text[])::text[]) AND memories > 0"""
_NEAREST_OF_FEW = """
    SELECT seq FROM search_keys WHERE namespace = :namespace AND seq IN (SELECT m.seq FROM memories m WHERE {where})
    GROUP BY seq ORDER BY min(hamming_distance(bits, :key::bit(1024))), seq DESC LIMIT :limit"""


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
    def __init__(self, session: Session, keys: KeyCache, *, reads_only: bool) -> None:
        self._session = session
        self._keys = keys
        self._held: list[tuple[str, int, int, int]] = []
        # Both are kept because a recall asks again under another filter.
        self._scans: dict[bytes, Scan] = {}
        self._bm25: Bm25 | None = None
        self._verdicts = Verdicts(session, lasting=reads_only)

    async def add(self, seq: int, terms: Sequence[str], links: Sequence[str]) -> None:
        length = len(terms) + len(links)
        # Held as often as the memory is long, the common term counts the words of all.
        occurrences = {**Counter([*terms, *(_LINK + link for link in links)]), EVERY_MEMORY: length}
        self._held += [(term, seq, count, length) for term, count in occurrences.items()]
        if len(self._held) >= _HELD_POSTINGS:
            await self.flush()

    async def flush(self) -> None:
        """Write the postings that `add` held back. Each change of a count leaves a row version until the commit."""
        if self._held:
            terms, seqs, occurrences, lengths = zip(*self._held, strict=True)
            self._held, self._bm25 = [], None
            postings = {"terms": terms, "seqs": seqs, "occurrences": occurrences, "lengths": lengths}
            await self._session.run_many(_ADD, [postings])

    async def add_vectors(self, seq: int, vectors: Vectors) -> None:
        self._scans = {}
        await self._session.run(
            "INSERT INTO search_payloads (namespace, seq, payload) VALUES (:namespace, :seq, :payload)",
            seq=seq,
            payload=vectors.payload,
        )
        await self._session.run(
            "INSERT INTO search_keys (namespace, seq, passage, bits) SELECT :namespace, :seq, passage, key::bit(1024)"
            " FROM unnest(:keys::text[]) WITH ORDINALITY AS given (key, passage)",
            seq=seq,
            keys=[_bits(key) for key in vectors.keys],
        )

    async def remove(self, seqs: Sequence[int]) -> None:
        await self.flush()
        self._bm25 = None
        await self._session.run(_REMOVE, seqs=seqs)
        await self._session.run("DELETE FROM search_terms WHERE namespace = :namespace AND memories <= 0")
        for table in ("search_payloads", "search_keys"):
            await self._session.run(f"DELETE FROM {table} WHERE namespace = :namespace AND seq IN :seqs", seqs=seqs)

    async def clear(self) -> None:
        self._held, self._bm25 = [], None
        for table in ("search_postings", "search_terms", "search_payloads", "search_keys"):
            await self._session.run(f"DELETE FROM {table} WHERE namespace = :namespace")

    async def frequencies(self, terms: Sequence[str]) -> Frequencies:
        await self.flush()
        rows = await self._session.run(_FREQUENCIES, terms=[EVERY_MEMORY, *terms])
        by_term = {row["term"]: row["memories"] for row in rows}
        return Frequencies(by_term.pop(EVERY_MEMORY, 0), by_term)

    async def by_terms(self, terms: Sequence[str], where: Filter, limit: int) -> list[int]:
        from pensyve.store.bm25 import Bm25
        from pensyve.store.postgres.postings import read_postings

        if not terms:
            return []
        await self.flush()
        self._bm25 = self._bm25 or Bm25(partial(read_postings, self._session))
        return await self._verdicts.first_passing((await self._bm25.ranked(terms)).tolist(), where, limit)

    async def by_links(self, links: Sequence[str], where: Filter, limit: int) -> list[int]:
        return await self.by_terms([_LINK + link for link in links], where, limit)

    async def by_vector(self, key: bytes, where: Filter, limit: int) -> list[int]:
        if key not in self._scans:
            self._scans[key] = await self._keys.scan(self._session, key[:_KEY_BYTES])
        passing = partial(self._verdicts.first_passing, where=where, limit=limit)
        if (found := await self._scans[key].nearest(limit, passing)) is not None:
            return found
        rows = await self._session.run(
            _NEAREST_OF_FEW.format(where=where.sql), key=_bits(key), limit=limit, **where.params
        )
        return [row["seq"] for row in rows]


def _bits(key: bytes) -> str:
    """The column has one width. Padding changes no distance, and a wider model's first 1,024 signs pick well enough."""
    return "x" + key[:_KEY_BYTES].ljust(_KEY_BYTES, b"\0").hex()
