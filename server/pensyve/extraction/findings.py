"""Reading the model's answer, which is outside input like any other."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pensyve.errors import InvalidInput
from pensyve.models.extraction import Lesson, Stretch
from pensyve.models.fields import NAME_LIMIT, MemoryType

_MOST = 20
_KINDS: dict[str, MemoryType] = {
    "facts": "semantic",
    "observations": "observation",
    "lessons": "procedural",
    "lesson": "procedural",
}


def findings(answer: str, part: Stretch) -> list[Lesson] | None:
    """None if the answer is not what was asked for. One bad item among good ones is only left out."""
    reply = next((found for found in _objects(answer) if found.keys() & _KINDS.keys()), None)
    if reply is None:
        return None
    items = [(kind, item) for key, kind in _KINDS.items() for item in _listed(reply.get(key))]
    found = [lesson for kind, item in items if (lesson := _lesson(kind, item, part))]
    return found if found or not items else None


def _objects(answer: str) -> Iterator[dict[str, Any]]:
    """Small models put their JSON in a fence, between pleasantries, or after their reasoning."""
    text = answer.rpartition("</think>")[2]
    for start in list(re.finditer(r"\{", text))[:_MOST]:
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]


def _lesson(kind: MemoryType, item: object, part: Stretch) -> Lesson | None:
    fields = item if isinstance(item, dict) else {"content": item}
    content = fields.get("content") or fields.get("fact") or fields.get("text")
    cited = {str(number) for number in _listed(fields.get("sources"))}
    stored = {f"s{number}": memory_id for number, memory_id in enumerate(part.stored, 1)}
    given = {
        "memory_type": kind,
        "content": content.strip() if isinstance(content, str) else None,
        "entity": fields.get("entity") or None,
        "confidence": fields.get("confidence"),
        "when": _phrases(fields.get("when"))[:3],
        "files": _phrases(fields.get("files")),
        "sources": [message for number, message in enumerate(part.messages, 1) if str(number) in cited],
        "replaces": stored.get(str(fields.get("replaces"))),
    }
    try:
        return Lesson.parse({name: value for name, value in given.items() if value is not None})
    except InvalidInput:
        return None


def _listed(value: object) -> list[object]:
    return value[:_MOST] if isinstance(value, list) else [value] if value else []


def _phrases(value: object) -> list[str]:
    texts = [item.strip() for item in _listed(value) if isinstance(item, str)]
    return [text for text in texts if 0 < len(text) <= NAME_LIMIT and text.isprintable()]
