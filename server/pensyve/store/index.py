"""The search index that each database keeps beside the rows. It is derived, and can be rebuilt from them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from pensyve.ranking.vectors import Vectors
    from pensyve.store.filters import Filter

EVERY_MEMORY = ""
"""The term that every memory holds, so its frequency is their number."""


class Frequencies(NamedTuple):
    memories: int
    by_term: dict[str, int]
    """How many of the namespace's memories hold each term; a term that none holds is absent."""


class SearchIndex(Protocol):
    """Memories are known here by `seq`. Each arm gives up to `limit` that pass the filter, best first."""

    async def add(self, seq: int, terms: Sequence[str], links: Sequence[str]) -> None: ...

    async def add_vectors(self, seq: int, vectors: Vectors) -> None: ...

    async def remove(self, seqs: Sequence[int]) -> None: ...

    async def clear(self) -> None:
        """Empty the namespace's index, even a damaged one."""

    async def frequencies(self, terms: Sequence[str]) -> Frequencies: ...

    async def by_terms(self, terms: Sequence[str], where: Filter, limit: int) -> list[int]: ...

    async def by_links(self, links: Sequence[str], where: Filter, limit: int) -> list[int]: ...

    async def by_vector(self, key: bytes, where: Filter, limit: int) -> list[int]:
        """By the Hamming distance of each memory's nearest key. A memory may have no key at all."""
