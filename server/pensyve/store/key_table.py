"""Vector keys in memory: 56 bytes a passage, and a scan of 100,000 takes under a millisecond."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

import numpy as np
import simsimd
from numpy.typing import NDArray

_STRIDE = 16
_WIDENINGS = (6, 48)
"""How many of the nearest are tried against a filter, for each one that is wanted."""


class KeyTable:
    def __init__(self) -> None:
        self._count = 0
        self._bits = np.zeros((0, 0), dtype=np.uint8)
        self._seqs = np.zeros(0, dtype=np.int64)

    def append(self, seqs: NDArray[np.int64], bits: NDArray[np.uint8]) -> None:
        end = self._count + len(seqs)
        if end > len(self._seqs):
            room = end + end // 4
            # The spare room is never touched, so it takes no memory.
            wider, longer = np.empty((room, bits.shape[1]), dtype=np.uint8), np.empty(room, dtype=np.int64)
            if self._count:
                wider[: self._count], longer[: self._count] = self._bits[: self._count], self._seqs[: self._count]
            self._bits, self._seqs = wider, longer
        self._bits[self._count : end], self._seqs[self._count : end] = bits, seqs
        self._count = end

    def scan(self, key: bytes) -> Scan:
        """A key of another model's width is near nothing."""
        if not self._count or len(key) != self._bits.shape[1]:
            return Scan(np.zeros(0, dtype=np.float32), self._seqs[:0])
        asked = np.frombuffer(key, dtype=np.uint8)[None]
        scanned = simsimd.cdist(asked, self._bits[: self._count], "hamming", dtype="bin8", out_dtype="float32")
        return Scan(np.asarray(scanned)[0], self._seqs[: self._count])


class Scan:
    """How far each passage is from one key."""

    def __init__(self, distances: NDArray[np.float32], seqs: NDArray[np.int64]) -> None:
        self._distances, self._seqs = distances, seqs
        self.passages = len(seqs)

    async def nearest(self, limit: int, passing: Callable[[list[int]], Awaitable[list[int]]]) -> list[int] | None:
        """The nearest that pass a filter. None if it hides nearly all that is near, and is better applied first."""
        for factor in _WIDENINGS:
            found = await passing(self.closest(limit * factor))
            if len(found) == limit or limit * factor >= self.passages:
                return found
        return None

    def closest(self, passages: int) -> list[int]:
        """The memories of the nearest passages, nearest first, and the newer of two that are as near."""
        distances, seqs = self._distances, self._seqs
        if len(distances) > _STRIDE**2 * passages:
            # Partitioning a million takes longer than measuring them did, and a sample tells how near is near enough.
            rank = 3 * passages // _STRIDE + 1
            within = np.flatnonzero(distances <= np.partition(distances[::_STRIDE], rank)[rank])
            if len(within) >= passages:
                distances, seqs = distances[within], seqs[within]
        if passages < len(distances):
            within = np.flatnonzero(distances <= np.partition(distances, passages)[passages])
            distances, seqs = distances[within], seqs[within]
        return list(dict.fromkeys(seqs[np.lexsort((-seqs, distances))[:passages]].tolist()))
