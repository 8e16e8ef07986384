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
_NEAR = 3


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
        self._asked, self._answered = (sides[:, [side]] == turn for side in (0, 1))

    @cached_property
    def mode(self) -> Mode:
        read = sum(bool(passage.gist) for passage in self._passages)
        return "model" if self.query.gist is not None and 2 * read > len(self._passages) else "words"

    @cached_property
    def signals(self) -> Signals:
        found = self._by_terms() | self._by_gist()
        shown = [self.pool.candidates[exchange.shown] for exchange in self.exchanges]
        same = np.ones(len(shown), dtype=np.float32)
        together = self.pool.episodes[[exchange.shown for exchange in self.exchanges]]
        alike = found["terms"] / max(found["terms"].max(), 1e-6) + 2 * found["gist"]
        return found | {
            "base": same,
            "conversation": np.where(together[:, None] == together, alike, 0).max(axis=1),
            "edited": np.array([candidate.tied for candidate in shown], dtype=np.float32),
            "ongoing": same * self.query.ongoing,
            "covered": same * self.query.covered,
            "long": same * self.query.parts[0].fragment,
            "size": same * np.log1p(self.query.rarity.memories / 50),
            "nsub": same * np.log1p(len(self.query.subject)),
        }

    def _by_terms(self) -> Signals:
        wanted = hashed(self.query.subject)
        rarity = np.array([self.query.rarity(term) for term in self.query.subject], dtype=np.float32)
        lengths = np.array([len(passage.terms) // 4 for passage in self._passages])
        stored = np.frombuffer(b"".join([passage.terms for passage in self._passages]), dtype="<u4")
        known = np.isin(stored, wanted)
        order = np.argsort(wanted)
        term = order[np.searchsorted(wanted, stored[known], sorter=order)]
        counts = np.zeros((len(lengths), len(wanted)), dtype=np.float32)
        np.add.at(counts, (np.repeat(np.arange(len(lengths)), lengths)[known], term), 1)

        def bm25(members: np.ndarray, usual: float) -> Floats:
            frequency, length = members @ counts, members @ lengths
            damping = _SATURATION * (1 - _LENGTH_NORM + _LENGTH_NORM * length / usual)
            return np.asarray(frequency / (frequency + damping[:, None]) @ rarity, dtype=np.float32)

        whole = bm25(self._asked | self._answered, _USUAL_LENGTH)
        total = max(float(rarity.sum()), 1e-6)
        return {
            "terms": np.log1p(whole),
            "sq": whole / total**0.5,
            "rel": whole / max(whole.max(), 1e-6),
            "share": whole / total,
            "asked": bm25(self._asked, _USUAL_LENGTH / 5) / total**0.5,
            "askedshare": bm25(self._asked, _USUAL_LENGTH / 5) / total,
            "evidence": np.log1p((self._answered * ((counts > 0) @ rarity)).max(axis=1)),
            "substance": np.log1p(self._answered @ lengths),
        }

    def _by_gist(self) -> Signals:
        if self.mode == "words" or self.query.gist is None:
            none = np.zeros(len(self.exchanges), dtype=np.float32)
            return {"gist": none, "passage": none, "pgist": none, "parts": none}
        each = gists(self._passages, len(self.query.gist))
        summed = (self._asked | self._answered) @ each
        summed /= np.maximum(np.linalg.norm(summed, axis=1, keepdims=True), 1e-6)
        parts = np.array([part.passage.gist for part in self.query.parts if part.passage.gist is not None])
        return {
            "gist": summed @ self.query.gist,
            "passage": (self._answered * (each @ self.query.gist)).max(axis=1),
            "pgist": (self._asked * (each @ self.query.gist)).max(axis=1),
            "parts": (summed @ parts.T).max(axis=1),
        }


def scores(found: Exchanges) -> Floats:
    """The probability that each exchange helps."""
    signals = standing(found.signals, EXCHANGE_RANKING[found.mode])
    return probability(weighed(EXCHANGE_CALIBRATION[found.mode], signals))


def standing(found: Signals, ranking: Mapping[str, float]) -> Signals:
    """The signals, with those that say how each exchange stands to the others."""
    relevance = weighed(ranking, found)
    best = np.argsort(-relevance)[:_NEAR]
    same = found["base"]
    return found | {
        "match": relevance,
        "behind": relevance.max() - relevance,
        "margin": same * (relevance.max() - np.sort(relevance)[-10:].mean()),
        "evidence3": same * found["evidence"][best].mean(),
        "substance3": same * found["substance"][best].mean(),
        "terms3": same * found["terms"][best].mean(),
        "passage3": same * found["passage"][best].mean(),
    }
