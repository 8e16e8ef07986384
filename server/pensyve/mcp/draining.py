"""Lets a server answer what it was asked before its input ended. The SDK would cancel those calls at once."""

from __future__ import annotations

from collections.abc import AsyncIterable
from typing import Any

import anyio
import mcp_types as types
from anyio.abc import ObjectSendStream
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage

_PATIENCE = 10.0


class _Calls(ObjectSendStream[SessionMessage]):
    """The stream of replies, which knows the requests that still wait for one."""

    def __init__(self, writer: Any) -> None:
        self._writer = writer
        self._open: set[object] = set()
        self._changed = anyio.Event()

    def received(self, message: types.JSONRPCMessage) -> None:
        if isinstance(message, types.JSONRPCRequest):
            self._open.add(str(message.id))
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            self._open.discard(str((message.params or {}).get("requestId")))

    async def answered(self) -> None:
        while self._open:
            self._changed = anyio.Event()
            await self._changed.wait()

    async def send(self, item: SessionMessage) -> None:
        await self._writer.send(item)
        if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
            self._open.discard(str(item.message.id))
            self._changed.set()

    async def aclose(self) -> None:
        await self._writer.aclose()


async def run_to_the_end(server: Server[Any], reader: AsyncIterable[SessionMessage | Exception], writer: Any) -> None:
    calls = _Calls(writer)
    forward, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
    async with anyio.create_task_group() as tasks, forward:
        tasks.start_soon(server.run, requests, calls, server.create_initialization_options())
        async for item in reader:
            if isinstance(item, SessionMessage):
                calls.received(item.message)
            await forward.send(item)
        with anyio.move_on_after(_PATIENCE):
            await calls.answered()
