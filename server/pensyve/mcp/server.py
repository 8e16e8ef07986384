"""The tools on the official SDK's server, which the gateway serves over HTTP."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from pensyve import __version__
from pensyve.client import Client
from pensyve.mcp import calls
from pensyve.mcp.tools import INSTRUCTIONS, TOOLS, capabilities

RequestContext = ServerRequestContext[Any, Any]


class _Server(Server[Any]):
    def get_capabilities(self, *args: Any, **kwargs: Any) -> types.ServerCapabilities:
        return types.ServerCapabilities.model_validate(capabilities())


def build_server(client_for: Callable[[RequestContext], Awaitable[Client]]) -> Server[Any]:
    async def list_tools(context: RequestContext, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": [tool.listed() for tool in TOOLS.values()]})

    async def call_tool(context: RequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        result = await calls.call_tool(params.name, params.arguments or {}, partial(client_for, context))
        return types.CallToolResult.model_validate(result.wire())

    server = _Server(
        "pensyve", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    server.middleware.clear()
    return server
