"""What the encoder's output is kept as: sign bits for the index, and a payload for the reranker."""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pensyve.ranking.cues import asks
from pensyve.text.splitting import passages
from pensyve.text.terms import content_terms

Floats = NDArray[np.float32]

QUESTION, CUES, ASKS = 1, 2, 4
"""Bits of a passage's `marks`: it has a question mark, it is a memory's `when` cues, or it is worded as a question."""

# Marks, dimensions, words, terms. Then the gist as int8, the words' sign bits and the terms' hashes.
_HEADER = struct.Struct("<BHHH")
_MOST_TERMS = 0xFFFF


@dataclass(frozen=True)
class Passage:
    """A stretch of text as the encoder read it. With no model, or in a script that it cannot read, only text."""

    text: str
    gist: Floats | None = None
    """A unit vector for the whole."""
    words: dict[str, Floats] = field(default_factory=dict)
    """A vector for each content word, in its context."""

    @property
    def key(self) -> bytes | None:
        """What the index compares by Hamming distance."""
        return None if self.gist is None else _sign_bits(self.gist)


@dataclass(frozen=True)
class Vectors:
    """A stored memory's encoding: a key for each passage that has one. Only the reranker reads `payload`."""

    keys: list[bytes]
    payload: bytes


class Packed(NamedTuple):
    """One passage of a payload."""

    marks: int
    gist: bytes
    words: bytes
    terms: bytes


def pack(text: str, cues: Sequence[str], read: Callable[[str], Passage] = Passage) -> Vectors:
    """A memory's encoding. With no model to `read` its passages, it holds their terms alone."""
    marked = [(read(piece), QUESTION * ("?" in piece) | ASKS * asks(piece)) for piece in passages(text)]
    if cues:
        marked.append((read(". ".join(cues)), CUES))
    return Vectors([key for passage, _ in marked if (key := passage.key)], b"".join(_packed(*each) for each in marked))


def unpack(payload: bytes) -> Iterator[Packed]:
    end = 0
    while end < len(payload):
        marks, dimensions, words, terms = _HEADER.unpack_from(payload, end)
        gist_at = end + _HEADER.size
        words_at = gist_at + dimensions
        terms_at = words_at + words * -(-dimensions // 8)
        end = terms_at + 4 * terms
        yield Packed(marks, payload[gist_at:words_at], payload[words_at:terms_at], payload[terms_at:end])


def reopened(text: str, vectors: Vectors) -> Passage:
    """A payload's first passage, to be matched like a query. Of its words, only the signs are left."""
    first = next(unpack(vectors.payload))
    if not first.gist:
        return Passage(text)
    gist = np.frombuffer(first.gist, dtype=np.int8).astype(np.float32)
    packed = np.frombuffer(first.words, dtype=np.uint8).reshape(-1, -(-len(gist) // 8))
    signs = np.unpackbits(packed, axis=1, count=len(gist)).astype(np.float32) * 2 - 1
    return Passage(text, gist, {"_" * number: row for number, row in enumerate(signs)})


def gists(passages: Sequence[Packed], dimensions: int) -> Floats:
    """A unit vector for each passage, or zeros for one that the model has not read."""
    joined = b"".join([each.gist if len(each.gist) == dimensions else bytes(dimensions) for each in passages])
    return unit(np.frombuffer(joined, dtype=np.int8).reshape(-1, dimensions).astype(np.float32))


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), dtype=np.float32)


def hashed(terms: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(term.encode()) for term in terms], dtype="<u4")


def quantised(vectors: Floats) -> NDArray[np.int8]:
    """Each row scaled to fill a byte. Only directions matter."""
    scale = 127 / np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9)
    return np.asarray(np.rint(vectors * scale), dtype=np.int8)


def _sign_bits(vectors: Floats) -> bytes:
    return np.packbits(vectors > 0, axis=-1).tobytes()


def _packed(passage: Passage, marks: int) -> bytes:
    text = passage.text
    terms = hashed(content_terms(text)[:_MOST_TERMS])
    gist = b"" if passage.gist is None else quantised(passage.gist).tobytes()
    words = _sign_bits(np.stack(list(passage.words.values()))) if passage.words else b""
    return _HEADER.pack(marks, len(gist), len(passage.words), len(terms)) + gist + words + terms.tobytes()
