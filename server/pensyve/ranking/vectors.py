"""What the encoder's output is kept as: sign bits for the index, and a payload for the reranker."""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_HEADER = struct.Struct("<HH")


@dataclass(frozen=True)
class Passage:
    """The encoder's output for one stretch of text: its unit vector, and a row for each token."""

    pooled: Floats
    tokens: Floats


@dataclass(frozen=True)
class Vectors:
    """A stored memory's encoding. `keys` has the sign bits of each passage; only the reranker reads `payload`."""

    keys: list[bytes]
    payload: bytes


@dataclass(frozen=True)
class QueryVectors:
    """A query's encoding. `keys` are compared with those of memories by Hamming distance."""

    keys: list[bytes]
    passages: list[Passage]


def sign_bits(vectors: Floats) -> bytes:
    return np.packbits(vectors > 0, axis=-1).tobytes()


def pack(passages: list[Passage]) -> Vectors:
    pooled = np.stack([passage.pooled for passage in passages])
    scaled = np.rint(pooled * (127 / np.abs(pooled).max(axis=1, keepdims=True))).astype(np.int8)
    tokens = b"".join(sign_bits(passage.tokens) for passage in passages)
    return Vectors([sign_bits(row) for row in pooled], _HEADER.pack(*pooled.shape) + scaled.tobytes() + tokens)
