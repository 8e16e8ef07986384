"""JSON Lines as hosts write them: appended while we read, with the odd huge or broken line."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

Json = dict[str, Any]

# Parsing takes several times a line's size. Longer lines are images or tool dumps.
LONGEST_LINE = 16 * 2**20


@dataclass(frozen=True)
class Line:
    """A line's byte range, and its object or the reason that it has none."""

    start: int
    end: int
    record: Json | None
    problem: str = ""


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


def _end_of_line(file: BinaryIO) -> int:
    while (data := file.readline(2**20)) and not data.endswith(b"\n"):
        pass
    return file.tell()


def _parse(text: str) -> Json | None:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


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
