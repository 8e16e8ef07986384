"""A namespace's vector keys, held in memory and kept in step with the store."""

from __future__ import annotations

from functools import partial

import numpy as np

from pensyve.store.filters import Filter
from pensyve.store.key_table import KeyTable, Scan
from pensyve.store.protocol import Session
from pensyve.store.sqlite import driver
from pensyve.store.sqlite.index import first_passing

_PAGE = 4096


class VectorKeys:
    """Only the filter's statement decides what is returned, so a key whose memory is gone does no harm."""

    def __init__(self) -> None:
        self.table, self._first, self._last = KeyTable(), None, 0

    async def catch_up(self, session: Session) -> None:
        [ends] = await session.run(
            "SELECT (SELECT min(id) FROM search_keys WHERE namespace = :namespace) AS first,"
            " (SELECT max(id) FROM search_keys WHERE namespace = :namespace) AS last"
        )
        # A rebuilt index has lost its first key, and the rest may be another model's.
        if ends["first"] != self._first or (ends["last"] or 0) < self._last:
            self.table, self._first, self._last = KeyTable(), ends["first"], 0
        while self._last < (ends["last"] or 0):
            rows = await session.run(
                "SELECT id, seq, passages, bits FROM search_keys WHERE namespace = :namespace AND id > :after"
                " ORDER BY id LIMIT :page",
                after=self._last,
                page=_PAGE,
            )
            seqs = np.repeat([row["seq"] for row in rows], [row["passages"] for row in rows])
            if bits := b"".join([row["bits"] for row in rows]):
                self.table.append(seqs, np.frombuffer(bits, dtype=np.uint8).reshape(len(seqs), -1))
            self._last = rows[-1]["id"]


class Nearest:
    """One transaction's view of the keys. A recall may ask again under another filter, so it keeps the last scans."""

    def __init__(self, session: Session, keys: VectorKeys) -> None:
        self._session, self._keys = session, keys
        self._scans: dict[bytes, Scan] = {}

    async def to(self, key: bytes, where: Filter, limit: int) -> list[int]:
        if not self._scans:
            await self._keys.catch_up(self._session)
        scan = self._scans[key] = self._scans.get(key) or self._keys.table.scan(key)
        passing = partial(first_passing, self._session, where=where, limit=limit)
        if (found := await scan.nearest(limit, passing)) is not None:
            return found
        if driver.LOADS_EXTENSIONS:
            return await _nearest_of_few(self._session, key, where, limit)
        return await passing(scan.closest(scan.passages))


async def _nearest_of_few(session: Session, key: bytes, where: Filter, limit: int) -> list[int]:
    """When the filter hides nearly all that is near, few memories pass it, and sqlite-vec measures just those."""
    rows = await session.run(
        f"""WITH RECURSIVE rest (seq, bits) AS (
            SELECT k.seq, k.bits FROM memories m CROSS JOIN search_keys k ON k.seq = m.seq WHERE {where.sql}
            UNION ALL SELECT seq, substr(bits, :width + 1) FROM rest WHERE length(bits) > :width)
        SELECT seq FROM rest GROUP BY seq
        ORDER BY min(vec_distance_hamming(vec_bit(substr(bits, 1, :width)), vec_bit(:key))), seq DESC LIMIT :limit""",
        key=key,
        width=len(key),
        limit=limit,
        **where.params,
    )
    return [row["seq"] for row in rows]
