"""BM25, with the constants of FTS5's. Each database only reads its postings, so both offer the same memories."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_K1, _B = 1.2, 0.75
_LEAST_WEIGHT = 1e-6

Numbers = NDArray[np.int64]


class Postings(NamedTuple):
    """The memories that hold some terms: those of the first term, then those of the second, and so on."""

    holders: Numbers
    """How many each term has."""
    seqs: Numbers
    times: Numbers
    """How often each holds its term."""
    lengths: NDArray[np.integer]
    memories: int
    words: int
    """These two are of the whole index."""


class Bm25:
    """One view of the index. A recall asks again under another filter, and its parts share terms: each is read once."""

    def __init__(self, read: Callable[[list[str]], Awaitable[Postings]]) -> None:
        self._read = read
        self._scores: dict[str, tuple[Numbers, NDArray[np.float64]]] = {}

    async def ranked(self, terms: Sequence[str]) -> Numbers:
        """Every memory that holds one of the terms, best first, and the older of two that are as good."""
        terms = list(dict.fromkeys(terms))
        if unread := [term for term in terms if term not in self._scores]:
            self._score(unread, await self._read(unread))
        seqs, place = np.unique(np.concatenate([self._scores[term][0] for term in terms]), return_inverse=True)
        scores = np.bincount(place, np.concatenate([self._scores[term][1] for term in terms]))
        return seqs[np.argsort(-scores, kind="stable")]

    def _score(self, terms: list[str], postings: Postings) -> None:
        holders, seqs, times, lengths, memories, words = postings
        weight = np.log((np.maximum(memories - holders, 0) + 0.5) / (holders + 0.5))
        size = lengths * (memories / max(words, 1))
        share = times * (_K1 + 1) / (times + _K1 * (1 - _B + _B * size))
        scores = np.maximum(weight, _LEAST_WEIGHT).repeat(holders) * share
        for term, (start, end) in zip(terms, pairwise([0, *accumulate(holders.tolist())]), strict=True):
            self._scores[term] = seqs[start:end], scores[start:end]
