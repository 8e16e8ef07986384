"""Reciprocal rank fusion."""

from collections.abc import Iterable, Sequence


def fuse(rankings: Iterable[tuple[float, Sequence[int]]], k: int) -> list[int]:
    """Everything that the weighted rankings hold, best first."""
    votes: dict[int, float] = {}
    for weight, ranking in rankings:
        for rank, item in enumerate(ranking, 1):
            votes[item] = votes.get(item, 0.0) + weight / (k + rank)
    return sorted(votes, key=votes.__getitem__, reverse=True)
