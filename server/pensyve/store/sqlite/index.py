"""The search index on FTS5, with the vector keys scanned in memory."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pensyve.store.filters import Filter
from pensyve.store.index import EVERY_MEMORY, Frequencies
from pensyve.store.protocol import Session

if TYPE_CHECKING:
    from pensyve.ranking.vectors import Vectors
    from pensyve.store.bm25 import Bm25
    from pensyve.store.sqlite.keys import Nearest

_FIRST_TRY = 3


def match(column: str, terms: Sequence[str]) -> str:
    """The one place where text becomes FTS5 syntax: each term is a quoted string."""
    return f"{column} : (" + " OR ".join('"' + term.replace('"', '""') + '"' for term in terms) + ")"


async def first_passing(session: Session, seqs: list[int] | str, where: Filter, limit: int) -> list[int]:
    """Filter a ranked list in a statement, so that a hidden row never takes a result's place.

    `seqs` may be JSON already. CROSS JOIN keeps it as the outer loop: in its order, and only as far as the limit.
    """
    [[passing]] = await session.tuples(
        "SELECT json_group_array(seq) FROM (SELECT m.seq FROM json_each(:seqs) ranked"
        f" CROSS JOIN memories m ON m.seq = ranked.value WHERE {where.sql} LIMIT :limit)",
        seqs=seqs,
        limit=limit,
        **where.params,
    )
    return list(json.loads(passing))


class SqliteIndex:
    def __init__(self, session: Session, cache: dict[str, Any], *, reads_only: bool) -> None:
        """`cache` lives as long as the session's connection."""
        self._session = session
        self._cache = cache
        self._reads_only = reads_only
        self._nearest: Nearest | None = None
        self._bm25: Bm25 | None = None

    async def add(self, seq: int, terms: Sequence[str], links: Sequence[str]) -> None:
        row = {"seq": seq, "terms": " ".join(terms), "links": " ".join(links)}
        await self._session.run("INSERT INTO search_rows VALUES (:seq, :terms, :links)", **row)
        await self._session.run("INSERT INTO search_words (rowid, terms, links) VALUES (:seq, :terms, :links)", **row)
        await self._session.run(
            "INSERT INTO search_terms SELECT :namespace, value, 1 FROM json_each(:terms) WHERE TRUE"
            " ON CONFLICT DO UPDATE SET memories = memories + 1",
            terms=[EVERY_MEMORY, *set(terms)],
        )

    async def add_vectors(self, seq: int, vectors: Vectors) -> None:
        self._nearest = None
        await self._session.run("INSERT INTO search_payloads VALUES (:seq, :payload)", seq=seq, payload=vectors.payload)
        await self._session.run(
            "INSERT INTO search_keys (namespace, seq, passages, bits) VALUES (:namespace, :seq, :passages, :bits)",
            seq=seq,
            passages=len(vectors.keys),
            bits=b"".join(vectors.keys),
        )

    async def remove(self, seqs: Sequence[int]) -> None:
        rows = await self._session.run("SELECT terms FROM search_rows WHERE seq IN :seqs", seqs=seqs)
        counts = Counter(term for row in rows for term in {EVERY_MEMORY, *row["terms"].split()})
        await self._session.run_many(
            "UPDATE search_terms SET memories = memories - :n WHERE namespace = :namespace AND term = :term",
            [{"term": term, "n": n} for term, n in counts.items()],
        )
        await self._session.run(
            "DELETE FROM search_terms WHERE namespace = :namespace AND term IN :terms AND memories <= 0",
            terms=list(counts),
        )
        await self._session.run(
            "INSERT INTO search_words (search_words, rowid, terms, links)"
            " SELECT 'delete', seq, terms, links FROM search_rows WHERE seq IN :seqs",
            seqs=seqs,
        )
        for table in ("search_rows", "search_payloads", "search_keys"):
            await self._session.run(f"DELETE FROM {table} WHERE seq IN :seqs", seqs=seqs)

    async def clear(self) -> None:
        for table in ("search_rows", "search_payloads", "search_keys"):
            await self._session.run(
                f"DELETE FROM {table} WHERE seq NOT IN (SELECT seq FROM memories WHERE namespace <> :namespace)"
            )
        await self._session.run("DELETE FROM search_terms WHERE namespace = :namespace")
        await self._session.run("INSERT INTO search_words (search_words) VALUES ('rebuild')")

    async def frequencies(self, terms: Sequence[str]) -> Frequencies:
        rows = await self._session.run(
            "SELECT term, memories FROM search_terms WHERE namespace = :namespace AND term IN :terms",
            terms=[EVERY_MEMORY, *terms],
        )
        by_term = {row["term"]: row["memories"] for row in rows}
        return Frequencies(by_term.pop(EVERY_MEMORY, 0), by_term)

    async def by_terms(self, terms: Sequence[str], where: Filter, limit: int) -> list[int]:
        if not terms:
            return []
        # A write may yet be undone, so what it sees is not kept.
        if not self._reads_only:
            return await self._matching(match("terms", terms), where, limit)
        if self._bm25 is None:
            from pensyve.store.bm25 import Bm25
            from pensyve.store.sqlite.postings import Lengths, PostingsReader

            self._bm25 = Bm25(PostingsReader(self._session, self._cache.setdefault("lengths", Lengths())).read)
        ranked = await self._bm25.ranked(terms)
        found = await first_passing(self._session, ranked[: _FIRST_TRY * limit].tolist(), where, limit)
        if len(found) < limit and len(rest := ranked[_FIRST_TRY * limit :]):
            found += await first_passing(self._session, rest.tolist(), where, limit - len(found))
        return found

    async def by_links(self, links: Sequence[str], where: Filter, limit: int) -> list[int]:
        return await self._matching(match("links", links), where, limit) if links else []

    async def by_vector(self, key: bytes, where: Filter, limit: int) -> list[int]:
        if self._nearest is None:
            # Imported here because it needs numpy, which a briefing has no use for.
            from pensyve.store.sqlite.keys import Nearest, VectorKeys

            self._nearest = Nearest(
                self._session, self._cache.setdefault(f"keys {self._session.namespace}", VectorKeys())
            )
        return await self._nearest.to(key, where, limit)

    async def _matching(self, expression: str, where: Filter, limit: int) -> list[int]:
        [row] = await self._session.run(
            "SELECT json_group_array(rowid) AS seqs FROM (SELECT rowid FROM search_words"
            " WHERE search_words MATCH :expression ORDER BY bm25(search_words), rowid)",
            expression=expression,
        )
        return await first_passing(self._session, row["seqs"], where, limit)
