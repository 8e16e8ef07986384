"""A call of one of the eight tools, from its arguments to the text of its result, whatever the transport."""

from __future__ import annotations

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from pensyve.client import Client
from pensyve.errors import InvalidInput, PensyveError
from pensyve.mcp.tools import TOOLS
from pensyve.models.base import replaced
from pensyve.models.memory import Memory
from pensyve.problems import summary
from pensyve.text.control import without_unseen

logger = logging.getLogger(__name__)

BUDGET = 24_000
_SHORTEST = 300
_TEXTS = ("content", "forget_reason")
_LISTS = ("events", "needs_review", "conflicts", "history", "contradictions", "entities", "memories", "participants")


class ToolResult(NamedTuple):
    text: str
    failed: bool = False

    def wire(self) -> dict[str, Any]:
        return {"content": [{"type": "text", "text": without_unseen(self.text)}], "isError": self.failed}


async def call_tool(
    name: str,
    arguments: dict[str, Any],
    connect: Callable[[], Awaitable[Client]],
    on_reply: Callable[[Client, object], None] = lambda *_: None,
) -> ToolResult:
    """`connect` says who is calling, and from which project. Any failure is a result that the model can read."""
    try:
        if name not in TOOLS:
            raise InvalidInput(f"unknown tool {name[:60]}; the tools are {', '.join(TOOLS)}")
        request = TOOLS[name].parse(arguments)
        client = await connect()
        reply = await client.call(request)
        on_reply(client, reply)
        # Metadata is for programs. Nobody reviews it as words for a model.
        shown = replaced(reply, Memory, lambda memory: memory.but(metadata=None) if memory.metadata else memory)
        return ToolResult(fitted(shown.public(), arguments.get("cursor")))
    except Exception as error:
        if not isinstance(error, PensyveError):
            logger.exception("%s failed", name)
        return ToolResult(summary(error), failed=True)


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def fitted(reply: dict[str, Any], cursor: str | None = None) -> str:
    """Long texts are cut first, all to one length; then lists lose their ends. `cursor` is the request's own."""
    text = compact(reply)
    if len(text) <= BUDGET:
        return text
    reply = reply | {"omitted": "some text was cut to fit; `pensyve inspect --memory-id ID` prints a whole memory"}
    shortest, longest = _SHORTEST, BUDGET
    while shortest < longest:
        middle = (shortest + longest + 1) // 2
        shortest, longest = (middle, longest) if _fits(_cut(reply, middle)) else (shortest, middle - 1)
    reply = _cut(reply, shortest)
    dropped: dict[str, int] = {}
    while not _fits(reply):
        name = max(_LISTS, key=lambda name: len(compact(reply[name])) if reply.get(name) else 0)
        if not reply.get(name):
            return compact({key: value for key, value in reply.items() if not isinstance(value, list)})
        # A history's newest versions matter most; every other list is best first.
        reply[name] = reply[name][1:] if name in ("history", "events") else reply[name][:-1]
        dropped[name] = dropped.get(name, 0) + 1
        counts = ", ".join(f"{count} {name}" for name, count in dropped.items())
        reply["omitted"] = f"{counts} left out to fit; narrow the request, or go on from next_cursor if there is one"
        if "next_cursor" in reply and reply[name] and name in ("memories", "entities"):
            reply["next_cursor"] = reply[name][-1].get("id") or str(int(cursor or 0) + len(reply[name]))
    return compact(reply)


def _fits(reply: dict[str, Any]) -> bool:
    return len(compact(reply)) <= BUDGET


def _cut(value: Any, length: int) -> Any:
    if isinstance(value, list):
        return [_cut(item, length) for item in value]
    if not isinstance(value, dict):
        return value
    cut = {key: value[key][:length] + "…" for key in _TEXTS if len(value.get(key, "")) > length}
    return {key: _cut(item, length) for key, item in value.items()} | cut | ({"truncated": True} if cut else {})
