"""The tools on the official SDK's server, for stdio and for the gateway alike."""

from __future__ import annotations

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from pensyve import __version__
from pensyve.client import Client
from pensyve.errors import InvalidInput, PensyveError
from pensyve.hosts.table import HOSTS
from pensyve.mcp.tools import HOOK_TOOL, INSTRUCTIONS, TOOLS
from pensyve.problems import summary
from pensyve.text.control import without_unseen

RequestContext = ServerRequestContext[Any, Any]
ClientFor = Callable[[RequestContext], Awaitable[Client]]
HookHandler = Callable[[RequestContext, dict[str, Any]], Awaitable[dict[str, Any]]]

logger = logging.getLogger(__name__)

BUDGET = 24_000
_SHORTEST = 300
_TEXTS = ("content", "forget_reason")
_LISTS = ("events", "needs_review", "conflicts", "history", "contradictions", "entities", "memories", "participants")


class _Server(Server[Any]):
    def get_capabilities(self, *args: Any, **kwargs: Any) -> types.ServerCapabilities:
        asked: dict[str, dict[str, Any]] = {name: {} for host in HOSTS for name in host.mcp_capabilities}
        # No more than this: Claude Code waits for whatever else is advertised before it lists the tools.
        return types.ServerCapabilities(tools=types.ToolsCapability(), experimental=asked)


def build_server(
    client_for: ClientFor, on_hook: HookHandler | None = None, on_reply: Callable[[Client, object], None] | None = None
) -> Server[Any]:
    """`client_for` says who is calling, and from which project. With `on_hook` there is a ninth tool."""

    async def list_tools(context: RequestContext, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listed() for tool in TOOLS.values()] + [HOOK_TOOL] * bool(on_hook))

    async def call_tool(context: RequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = params.arguments or {}
        if on_hook and params.name == HOOK_TOOL.name:
            return _result(compact(await on_hook(context, arguments)))
        try:
            if params.name not in TOOLS:
                raise InvalidInput(f"unknown tool {params.name[:60]}; the tools are {', '.join(TOOLS)}")
            request = TOOLS[params.name].parse(arguments)
            client = await client_for(context)
            reply = await client.call(request)
            if on_reply:
                on_reply(client, reply)
            return _result(fitted(reply.public(), arguments.get("cursor")))
        except Exception as error:
            if not isinstance(error, PensyveError):
                logger.exception("%s failed", params.name)
            return _result(summary(error), failed=True)

    server = _Server(
        "pensyve", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    server.middleware.clear()
    return server


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=without_unseen(text))], is_error=failed)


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
