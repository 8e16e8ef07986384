"""A namespace's vector keys, held in memory: 56 bytes a passage, and a scan of 100,000 takes under a millisecond."""

from __future__ import annotations

import numpy as np
import simsimd
from numpy.typing import NDArray

from pensyve.store.filters import Filter
from pensyve.store.protocol import Session
from pensyve.store.sqlite import driver
from pensyve.store.sqlite.index import first_passing

_PAGE = 4096
_WIDENINGS = (4, 48)


class VectorKeys:
    """Only the filter's statement decides what is returned, so a key whose memory is gone does no harm."""

    def __init__(self) -> None:
        self._empty(None)

    async def nearest(self, session: Session, key: bytes, where: Filter, limit: int) -> list[int]:
        await self._catch_up(session)
        if not self._count or len(key) != self._bits.shape[1]:
            return []
        asked = np.frombuffer(key, dtype=np.uint8)[None]
        scanned = simsimd.cdist(asked, self._bits[: self._count], "hamming", dtype="bin8", out_dtype="float32")
        distances, seqs = np.asarray(scanned)[0], self._seqs[: self._count]
        for factor in _WIDENINGS:
            found = await first_passing(session, _closest(distances, seqs, limit * factor), where, limit)
            if len(found) == limit or limit * factor >= self._count:
                return found
        if driver.LOADS_EXTENSIONS:
            return await _nearest_of_few(session, key, where, limit)
        return await first_passing(session, _closest(distances, seqs, self._count), where, limit)

    def _empty(self, first: int | None) -> None:
        self._first, self._last, self._count = first, 0, 0
        self._bits = np.zeros((0, 0), dtype=np.uint8)
        self._seqs = np.zeros(0, dtype=np.int64)

    async def _catch_up(self, session: Session) -> None:
        [ends] = await session.run(
            "SELECT (SELECT min(id) FROM search_keys WHERE namespace = :namespace) AS first,"
            " (SELECT max(id) FROM search_keys WHERE namespace = :namespace) AS last"
        )
        # A rebuilt index has lost its first key, and the rest may be another model's.
        if ends["first"] != self._first or (ends["last"] or 0) < self._last:
            self._empty(ends["first"])
        while self._last < (ends["last"] or 0):
            rows = await session.run(
                "SELECT id, seq, passages, bits FROM search_keys WHERE namespace = :namespace AND id > :after"
                " ORDER BY id LIMIT :page",
                after=self._last,
                page=_PAGE,
            )
            seqs = np.repeat([row["seq"] for row in rows], [row["passages"] for row in rows])
            if bits := b"".join([row["bits"] for row in rows]):
                self._append(seqs, np.frombuffer(bits, dtype=np.uint8).reshape(len(seqs), -1))
            self._last = rows[-1]["id"]

    def _append(self, seqs: NDArray[np.int64], bits: NDArray[np.uint8]) -> None:
        end = self._count + len(seqs)
        if end > len(self._seqs):
            room = end + end // 4
            self._bits, self._seqs = np.resize(self._bits, (room, bits.shape[1])), np.resize(self._seqs, room)
        self._bits[self._count : end], self._seqs[self._count : end] = bits, seqs
        self._count = end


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


def _closest(distances: NDArray[np.float32], seqs: NDArray[np.int64], passages: int) -> list[int]:
    """The memories of the nearest passages, nearest first and the newer of two that are as near."""
    if passages < len(distances):
        within = np.flatnonzero(distances <= np.partition(distances, passages)[passages])
        distances, seqs = distances[within], seqs[within]
    return list(dict.fromkeys(seqs[np.lexsort((-seqs, distances))[:passages]].tolist()))
