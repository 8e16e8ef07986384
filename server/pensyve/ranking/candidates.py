"""The memories that are being ranked, and how they stand to each other."""

from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pensyve.ranking.vectors import CUES, unpack

Positions = NDArray[np.intp]


class RecallCandidate(NamedTuple):
    seq: int
    payload: bytes
    speaker: str | None
    episode: str | None
    previous: int | None
    """The memory before it in its episode."""
    time: datetime
    episodic: bool
    turn: bool
    """A raw turn of a captured or imported conversation, as against a lesson that someone chose to keep."""
    activation: float
    fix: bool
    lifted: bool
    """A statement that was lifted from a prompt."""


class CandidatePool:
    def __init__(self, candidates: Sequence[RecallCandidate]) -> None:
        self.candidates = candidates
        self.passages = [list(unpack(candidate.payload)) for candidate in candidates]
        self.cues = {at: each.pop() for at, each in enumerate(self.passages) if each[-1].marks & CUES}
        """The `when` cues of the candidates that have some, by position."""
        self.turns = np.array([candidate.turn for candidate in candidates], dtype=bool)

    @cached_property
    def episodes(self) -> Positions:
        return _groups([candidate.episode or candidate.seq for candidate in self.candidates])

    @cached_property
    def before(self) -> Positions:
        """Where each candidate's predecessor in its episode is; its own position if that is not in the pool."""
        position: dict[int | None, int] = {candidate.seq: at for at, candidate in enumerate(self.candidates)}
        return np.array([position.get(each.previous, at) for at, each in enumerate(self.candidates)], dtype=np.intp)

    @cached_property
    def after(self) -> Positions:
        after = np.arange(len(self.candidates))
        led = np.flatnonzero(self.before != after)
        after[self.before[led]] = led
        return after


def _groups(keys: list[Hashable]) -> Positions:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)


def fuse(rankings: Iterable[tuple[float, Sequence[int]]], k: int) -> list[int]:
    """Reciprocal rank fusion: everything that the weighted rankings hold, best first."""
    votes: dict[int, float] = {}
    for weight, ranking in rankings:
        for rank, item in enumerate(ranking, 1):
            votes[item] = votes.get(item, 0.0) + weight / (k + rank)
    return sorted(votes, key=votes.__getitem__, reverse=True)
