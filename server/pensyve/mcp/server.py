"""The tools on the official SDK's server, for stdio and for the gateway alike."""

from __future__ import annotations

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
from pensyve.mcp.results import compact, fitted
from pensyve.mcp.tools import HOOK_TOOL, INSTRUCTIONS, TOOLS
from pensyve.models.writes import EndEpisode
from pensyve.problems import summary

RequestContext = ServerRequestContext[Any, Any]
ClientFor = Callable[[RequestContext], Awaitable[Client]]
HookHandler = Callable[[RequestContext, dict[str, Any]], Awaitable[dict[str, Any]]]

logger = logging.getLogger(__name__)


class _Server(Server[Any]):
    def get_capabilities(self, *args: Any, **kwargs: Any) -> types.ServerCapabilities:
        asked: dict[str, dict[str, Any]] = {name: {} for host in HOSTS for name in host.mcp_capabilities}
        # No more than this: Claude Code waits for whatever else is advertised before it lists the tools.
        return types.ServerCapabilities(tools=types.ToolsCapability(), experimental=asked)


def build_server(
    client_for: ClientFor, on_hook: HookHandler | None = None, on_episode_end: Callable[[Client], None] | None = None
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
            if on_episode_end and isinstance(request, EndEpisode):
                on_episode_end(client)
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
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)
