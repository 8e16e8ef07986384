"""Ranking the exchanges of earlier conversations. An exchange is a prompt with its answer, and is matched whole."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pensyve.ranking.candidates import CandidatePool
from pensyve.ranking.matching import Signals
from pensyve.ranking.query import Query
from pensyve.ranking.scoring import Mode, probability, weighed
from pensyve.ranking.vectors import Floats, gists, hashed
from pensyve.ranking.weights import EXCHANGE_CALIBRATION, EXCHANGE_RANKING

# BM25's constants, with the length in terms of a typical exchange.
_SATURATION, _LENGTH_NORM, _USUAL_LENGTH = 1.2, 0.75, 140
_BEST = 10
# Every store is treated as holding one more rival this good, so that a tiny store's best is not taken to stand out.
_CHANCE = {"model": 11.0, "words": 3.0}


class Exchange(NamedTuple):
    """Positions in a pool of turns. Either side may be missing, since chatter is not stored."""

    prompt: int | None
    answer: int | None

    @property
    def shown(self) -> int:
        """The turn that stands for it."""
        return self.answer if self.answer is not None else self.prompt or 0


class Exchanges:
    """Each signal is a sum over passages, which needs no word vectors, so many long turns cost little."""

    def __init__(self, query: Query, pool: CandidatePool, exchanges: Sequence[Exchange]) -> None:
        self.query, self.pool, self.exchanges = query, pool, exchanges
        self._passages = [passage for passages in pool.passages for passage in passages]
        turn = np.repeat(np.arange(len(pool.passages)), [len(passages) for passages in pool.passages])
        sides = np.array([[-1 if at is None else at for at in exchange] for exchange in exchanges]).reshape(-1, 2)
        self._holds = (sides[:, [0]] == turn) | (sides[:, [1]] == turn)
        """For each exchange, which of the passages are its own."""

    @cached_property
    def mode(self) -> Mode:
        read = sum(bool(passage.gist) for passage in self._passages)
        return "model" if self.query.gist is not None and 2 * read > len(self._passages) else "words"

    @cached_property
    def signals(self) -> Signals:
        same = np.ones(len(self.exchanges), dtype=np.float32)
        return self._by_terms() | {
            "gist": self._by_gist(),
            "base": same,
            "ongoing": same * self.query.ongoing,
        }

    def _by_terms(self) -> Signals:
        subject = self.query.subject
        wanted = hashed(subject)
        rarity = np.array([self.query.rarity(term) for term in subject], dtype=np.float32)
        lengths = np.array([len(passage.terms) // 4 for passage in self._passages])
        stored = np.frombuffer(b"".join([passage.terms for passage in self._passages]), dtype="<u4")
        known = np.isin(stored, wanted)
        order = np.argsort(wanted)
        term = order[np.searchsorted(wanted, stored[known], sorter=order)]
        counts = np.zeros((len(lengths), len(wanted)), dtype=np.float32)
        np.add.at(counts, (np.repeat(np.arange(len(lengths)), lengths)[known], term), 1)
        frequency = self._holds @ counts
        damping = _SATURATION * (1 - _LENGTH_NORM + _LENGTH_NORM * (self._holds @ lengths) / _USUAL_LENGTH)
        bm25 = frequency / (frequency + damping[:, None]) @ rarity
        names = {name for part in self.query.parts for name in part.names}
        return {
            # A long prompt shares more words by chance, but also says more: the root lies between a sum and a share.
            "terms": bm25 / max(float(rarity.sum()), 1e-6) ** 0.5,
            "names": np.log1p((frequency > 0) @ (rarity * [term in names for term in subject])),
        }

    def _by_gist(self) -> Floats:
        if self.mode == "words" or self.query.gist is None:
            return np.zeros(len(self.exchanges), dtype=np.float32)
        summed = self._holds @ gists(self._passages, len(self.query.gist))
        return np.asarray(summed @ self.query.gist / np.maximum(np.linalg.norm(summed, axis=1), 1e-6))


def scores(found: Exchanges) -> Floats:
    """The probability that each exchange helps."""
    return probability(weighed(EXCHANGE_CALIBRATION[found.mode], standing(found, EXCHANGE_RANKING[found.mode])))


def standing(found: Exchanges, ranking: Mapping[str, float]) -> Signals:
    """A conversation that was about the subject holds several of the best exchanges, and leaves others behind."""
    match = weighed(ranking, found.signals)
    best = np.argsort(-match, kind="stable")[:_BEST]
    conversations = found.pool.episodes[[each.shown for each in found.exchanges]]
    together = conversations[:, None] == conversations[best]
    return found.signals | {
        "match": match,
        "company": np.log1p((together & (np.arange(len(match))[:, None] != best)).sum(axis=1)),
        "rivals": np.log(~together @ np.exp(match[best].astype(np.float64)) + np.exp(_CHANCE[found.mode])),
    }
