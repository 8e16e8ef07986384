"""JSON Lines as hosts write them: appended while we read, with the odd huge or broken line."""

import codecs
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from pensyve.hosts.transcript import Entry, Header, Position, Step
from pensyve.models.fields import time_in

Json = dict[str, Any]

# Parsing takes several times a line's size. Longer lines are images or tool dumps.
LONGEST_LINE = 16 * 2**20
_DEEPEST = 100
_HEAD_LINES = 200
_RECENT_BYTES = 2**20


@dataclass(frozen=True)
class Line:
    """A line's byte range, and its object or the reason that it has none."""

    start: int
    end: int
    record: Json | None
    problem: str = ""


class RecordReader(Protocol):
    """Reads one transcript's records in order, so it may remember the earlier ones."""

    def steps(self, record: Json) -> Iterator[Step]: ...


@dataclass(frozen=True)
class LineFormat:
    owns: Callable[[Json], bool]
    """Whether the host writes records like this one."""
    header: Callable[[Json], Header]
    """What a record near the start of a file says about the whole conversation."""
    reader: Callable[[], RecordReader]


class JsonLinesTranscript:
    """A file of one conversation that only grows, in one of these formats. Its positions are byte offsets."""

    def __init__(self, path: Path, formats: Sequence[LineFormat]) -> None:
        self.path, self._formats = path, formats

    def header(self) -> Header | None:
        return self._head[1] if self._head else None

    def entries(self, start: Position) -> Iterator[Entry]:
        if not self._head:
            return
        reader = self._head[0].reader()
        for line in read_lines(self.path, start):
            if line.record is None:
                yield Entry(line.start, line.end, [], problem=line.problem)
            else:
                at = time_in(as_text(line.record.get("timestamp")))
                yield Entry(line.start, line.end, list(reader.steps(line.record)), at)

    def end(self) -> Position:
        return self.revision()

    def distance(self, start: Position, end: Position) -> int:
        return end - start

    def within(self, start: Position, size: int) -> Position:
        return max(start, self.revision() - size)

    def revision(self) -> int:
        try:
            return self.path.stat().st_size if self.path.is_file() else 0
        except OSError:
            return 0

    def seal(self, position: Position) -> str:
        if not position:
            return ""
        with self.path.open("rb") as file:
            file.seek(max(0, position - 1024))
            before = file.read(min(position, 1024))
        # Saved seals were made in just this way, and one that differs has its transcript read again from the start.
        return hashlib.sha256(repr((before,)).encode()).hexdigest()[:24]

    @cached_property
    def _head(self) -> tuple[LineFormat, Header] | None:
        found: LineFormat | None = None
        facts: Json = {}
        for record in first_records(self.path, _HEAD_LINES):
            if found := found or next((each for each in self._formats if each.owns(record)), None):
                stated = vars(found.header(record)) | {"at": time_in(as_text(record.get("timestamp")))}
                facts = {name: value for name, value in stated.items() if value} | facts
                if "cwd" in facts and "conversation" in facts:
                    break
        return (found, Header(**facts)) if found else None


def read_lines(path: Path, offset: int = 0) -> Iterator[Line]:
    """The lines from `offset` on. A half-written last line has `end == start`, so that it is read again."""
    with path.open("rb") as file:
        file.seek(offset)
        while data := file.readline(LONGEST_LINE):
            start, offset = offset, offset + len(data)
            if len(data) == LONGEST_LINE and not data.endswith(b"\n"):
                offset = _end_of_line(file)
                yield Line(start, offset, None, "oversized line")
            elif (record := _parse(data.decode("utf-8-sig", "replace"))) is not None:
                yield Line(start, offset, record)
            elif not data.removeprefix(codecs.BOM_UTF8).strip():
                continue
            elif data.endswith(b"\n"):
                yield Line(start, offset, None, "unreadable line")
            else:
                yield Line(start, start, None, "unfinished last line")
                return


def first_records(path: Path, lines: int) -> Iterator[Json]:
    return filter(None, (line.record for line in islice(read_lines(path), lines)))


def recent_records(path: Path) -> Iterator[Json]:
    return filter(None, (line.record for line in read_lines(path, max(0, path.stat().st_size - _RECENT_BYTES))))


def _end_of_line(file: BinaryIO) -> int:
    while (data := file.readline(2**20)) and not data.endswith(b"\n"):
        pass
    return file.tell()


def _parse(text: str) -> Json | None:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and _is_shallow(value) else None


def _is_shallow(record: Json) -> bool:
    """Whatever reads a record may then recurse."""
    level: list[Any] = [record]
    for _ in range(_DEEPEST):
        parts = (part for each in level for part in (each.values() if isinstance(each, dict) else each))
        if not (level := [part for part in parts if isinstance(part, dict | list)]):
            return True
    return False


def as_object(value: object) -> Json:
    """`value` as a JSON object, decoded if it is JSON text. Anything else is an empty object."""
    if isinstance(value, str):
        return _parse(value) or {}
    return value if isinstance(value, dict) else {}


def as_text(content: object) -> str:
    """The text of a string, a content block or a list of blocks; images and the like have none."""
    if isinstance(content, dict):
        content = content.get("text")
    if isinstance(content, list):
        return "\n".join(text for block in content if (text := as_text(block)))
    return content if isinstance(content, str) else ""


def as_blocks(content: object) -> list[Json]:
    """A message's content as a list of blocks, which older versions wrote as one string."""
    blocks = content if isinstance(content, list) else [content]
    return [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks if isinstance(b, str | dict)]
