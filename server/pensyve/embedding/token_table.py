"""The model's table of token vectors, left in its file. It is half of the model, and a text reads a few rows of it."""

from __future__ import annotations

import mmap
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

# Field numbers in onnx.proto: of a model, of its graph, and of a tensor.
_GRAPH = 7
_INITIALIZER = 5
_DIMS, _DATA_TYPE, _NAME, _RAW_DATA = 1, 2, 8, 9
# A wider type would have to be aligned in the file, and a quantised model's table has one of these.
_BYTE_TYPES = {2: np.uint8, 3: np.int8}
_FIXED_WIDTHS = {1: 8, 5: 4}


class TokenTable:
    """The graph's largest tensor. `arrays` has it by name, or is empty if it cannot be read in place."""

    def __init__(self, graph: Path) -> None:
        with graph.open("rb") as file:
            self._file = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        tensors = [each for part in _parts(memoryview(self._file), _GRAPH) for each in _parts(part, _INITIALIZER)]
        table = max(tensors, key=len, default=memoryview(b""))
        numbers = [(field, value) for field, value in _fields(table) if isinstance(value, int)]
        shape = [value for field, value in numbers if field == _DIMS]
        kind, raw = _BYTE_TYPES.get(dict(numbers).get(_DATA_TYPE, 0)), _parts(table, _RAW_DATA)
        self.arrays = {}
        if kind and raw and shape:
            self.arrays[str(_parts(table, _NAME)[0], "utf-8")] = np.frombuffer(raw[0], kind).reshape(shape)

    def release(self) -> None:
        """The system maps in many pages around each row that is read, and soon the whole table would be resident."""
        if sys.platform != "win32":
            self._file.madvise(mmap.MADV_DONTNEED)


def _parts(message: memoryview, wanted: int) -> list[memoryview]:
    return [value for field, value in _fields(message) if field == wanted and isinstance(value, memoryview)]


def _fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    """Protobuf's wire format. Its library would copy the bytes, and does not say where they lie."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        field, form = divmod(tag, 8)
        if form in _FIXED_WIDTHS:
            at += _FIXED_WIDTHS[form]
            continue
        number, at = _varint(message, at)
        yield field, message[at : at + number] if form else number
        at += number if form else 0


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    number = 0
    for place, byte in enumerate(message[at : at + 10]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, at + place + 1
    raise ValueError("its ONNX file is damaged")
