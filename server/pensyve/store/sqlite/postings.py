"""Reading FTS5's own postings. Its `bm25` function looks up each row's length, and is slower than ranking them here."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from pensyve.store.bm25 import Numbers, Postings
from pensyve.store.protocol import Session

_PAGE = 4096
_SEQ_BITS = 32


class Lengths:
    """How many tokens each row of the word index has, by `seq`, when it was first read, even if it has since gone."""

    def __init__(self) -> None:
        self.of = np.zeros(0, dtype=np.uint16)
        self.rows = self.tokens = self._last = 0

    async def catch_up(self, session: Session) -> None:
        while True:
            [page] = await session.run(
                "SELECT group_concat(id) AS seqs, group_concat(hex(sz)) AS sizes"
                " FROM (SELECT id, sz FROM search_words_docsize WHERE id > :after ORDER BY id LIMIT :page)",
                after=self._last,
                page=_PAGE,
            )
            if not page["seqs"]:
                return
            seqs, sizes = _numbers(page["seqs"]), list(map(_tokens, page["sizes"].split(",")))
            self._last = int(seqs.max())
            if self._last >= len(self.of):
                self.of = np.pad(self.of, (0, self._last + self._last // 4 + 1 - len(self.of)))
            self.of[seqs] = np.minimum(sizes, 0xFFFF)
            self.rows, self.tokens = self.rows + len(sizes), self.tokens + sum(sizes)


class PostingsReader:
    """For one read."""

    def __init__(self, session: Session, lengths: Lengths) -> None:
        self._session, self._lengths = session, lengths
        self._caught_up = False

    async def read(self, terms: list[str]) -> Postings:
        lengths = self._lengths
        if not self._caught_up:
            await self._session.run(
                "CREATE VIRTUAL TABLE IF NOT EXISTS temp.instances USING fts5vocab (main, search_words, instance)"
            )
            await lengths.catch_up(self._session)
            self._caught_up = True
        # Each occurrence is one number: its term's place in the list, and then the row's `seq`.
        [[listed]] = await self._session.tuples(
            f"SELECT group_concat(key << {_SEQ_BITS} | doc) FROM json_each(:terms) CROSS JOIN instances"
            " WHERE term = value AND col = 'terms'",
            terms=terms,
        )
        postings, times = np.unique(_numbers(listed or ""), return_counts=True)
        place, seqs = np.divmod(postings, 1 << _SEQ_BITS)
        holders = np.bincount(place, minlength=len(terms))
        return Postings(holders, seqs, times, lengths.of.take(seqs, mode="clip"), lengths.rows, lengths.tokens)


def _numbers(listed: str) -> Numbers:
    return np.fromstring(listed, dtype=np.int64, sep=",")


@lru_cache(maxsize=4096)
def _tokens(size: str) -> int:
    """FTS5 keeps a varint for each column: seven bits a byte, high ones first, and the top bit set if more follow."""
    total = number = 0
    for byte in bytes.fromhex(size):
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            total, number = total + number, 0
    return total
