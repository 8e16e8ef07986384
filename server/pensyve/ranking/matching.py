"""How well each candidate's own text matches one part of a query. Every signal is an array over the candidates."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray

from pensyve.ranking.query import Part, Rarity
from pensyve.ranking.vectors import Floats, Packed, hashed, quantised
from pensyve.text.terms import stem

Signals = dict[str, NDArray[Any]]


class Match:
    """One part of a query against many memories. A long memory is judged by the passage that suits the part best."""

    def __init__(
        self, part: Part, rarity: Rarity, split: Sequence[list[Packed]], cues: Mapping[int, Packed] | None = None
    ) -> None:
        self.part = part
        rows = [passage for passages in split for passage in passages]
        self.term_weights = np.array([rarity(term) for term in part.terms], dtype=np.float32)
        held, pairs = self._terms(rows)
        gist, read = self._gists(rows)
        if len(rows) > len(split):
            best = _best_of_each(
                gist + weighted_mean(self.term_weights, held) + pairs / 2, [len(each) for each in split]
            )
            rows, held, pairs, gist, read = (
                [rows[at] for at in best],
                held[:, best],
                pairs[best],
                gist[best],
                read[best],
            )

        self.read = read
        """Whether the model has read both sides."""
        self.marks = np.array([row.marks for row in rows])
        self.held = held
        """For each of the part's terms, whether each candidate has it."""
        self.word_weights = np.array([rarity(stem(word)) for word in part.passage.words], dtype=np.float32)
        self.nearest, focus = self._words(rows, read)
        """For each of the part's words, its likeness to each candidate's nearest word."""
        cue_gist = gist.copy()
        if cues:
            # A cue's words count as the memory's own. Without cues, the text's gist stands in for theirs.
            at, rows_of_cues = list(cues), list(cues.values())
            cue_gist[at], cues_read = self._gists(rows_of_cues)
            held[:, at] = np.maximum(held[:, at], self._terms(rows_of_cues)[0])
            self.nearest[:, at] = np.maximum(self.nearest[:, at], self._words(rows_of_cues, cues_read)[0])
        subject = self.term_weights * np.array([term in part.subject for term in part.terms], dtype=np.float32)
        self.lengths = np.array([len(row.terms) // 4 for row in rows])
        self.signals: Signals = {
            "words": weighted_mean(self.word_weights, self.nearest),
            "gist": gist,
            "when": cue_gist,
            "focus": focus,
            "terms": weighted_mean(self.term_weights, held),
            "evidence": np.log1p(subject @ held),
            "phrase": pairs,
            "names": (self.term_weights * [term in part.names for term in part.terms] * held.T).max(axis=1, initial=0),
        }

    def _terms(self, rows: list[Packed]) -> tuple[Floats, Floats]:
        """Which terms each passage holds, and what share of the part's adjacent pairs it holds in that order."""
        wanted = hashed(self.part.terms)
        held = np.zeros((len(wanted), len(rows)), dtype=np.float32)
        pairs = np.zeros_like(held)
        if len(wanted):
            stored = np.frombuffer(b"".join([row.terms for row in rows]), dtype="<u4")
            owner = np.repeat(np.arange(len(rows)), [len(row.terms) // 4 for row in rows])
            term, at = np.divmod(np.flatnonzero(wanted[:, None] == stored), max(len(stored), 1))
            held[term, owner[at]] = 1
            after = np.minimum(at + 1, len(stored) - 1)
            follows = (term + 1 < len(wanted)) & (owner[after] == owner[at])
            follows &= stored[after] == wanted[(term + 1) % len(wanted)]
            pairs[term[follows], owner[at[follows]]] = 1
        return held, pairs.sum(axis=0) / max(len(wanted) - 1, 1)

    def _gists(self, rows: list[Packed]) -> tuple[Floats, NDArray[np.bool_]]:
        gist = self.part.passage.gist
        likeness = np.zeros(len(rows), dtype=np.float32)
        read = np.array([gist is not None and len(row.gist) == len(gist) for row in rows], dtype=bool)
        if gist is not None and read.any():
            joined = b"".join([row.gist for row in rows if len(row.gist) == len(gist)])
            stored = np.frombuffer(joined, dtype=np.int8).reshape(-1, len(gist))
            likeness[read] = 1 - np.asarray(simsimd.cdist(quantised(gist)[None], stored, "cosine"))[0]
        return likeness, read

    def _words(self, rows: list[Packed], read: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """Late interaction, both ways: the second array says how much of each passage the part accounts for."""
        nearest = np.zeros((len(self.word_weights), len(rows)), dtype=np.float32)
        focus = np.zeros(len(rows), dtype=np.float32)
        if not read.any():
            return nearest, focus
        asked = quantised(np.stack(list(self.part.passage.words.values())))
        dimensions = asked.shape[1]
        width = -(-dimensions // 8)
        packed = [row.words for row, known in zip(rows, read.tolist(), strict=True) if known]
        counts = np.array([len(words) // width for words in packed])
        bits = np.unpackbits(np.frombuffer(b"".join(packed), np.uint8).reshape(-1, width), axis=1, count=dimensions)
        # The query keeps its precision: against sign bits s = 2b - 1, q·s = 2 q·b - sum(q).
        dots = np.asarray(simsimd.cdist(asked, bits.view(np.int8), "dot", out_dtype="float32"))
        exact = asked.astype(np.float32)
        scale = np.maximum(np.abs(exact).sum(axis=1, keepdims=True), 1)
        likeness = (2 * dots - exact.sum(axis=1, keepdims=True)) / scale
        starts = np.cumsum(counts) - counts
        nearest[:, read] = np.maximum.reduceat(likeness, starts, axis=1)
        focus[read] = np.add.reduceat(likeness.max(axis=0), starts) / counts
        return nearest, focus


def weighted_mean(weights: Floats, rows: Floats) -> Floats:
    return np.asarray(weights @ rows / max(float(weights.sum()), 1e-9), dtype=np.float32)


def _best_of_each(scores: Floats, counts: list[int]) -> list[int]:
    starts = (np.cumsum(counts) - counts).tolist()
    return [start + int(scores[start : start + count].argmax()) for start, count in zip(starts, counts, strict=True)]
