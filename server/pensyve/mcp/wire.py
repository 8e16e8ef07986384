"""MCP's messages over standard input and output.

The official SDK would take a third of each conversation's memory and half of its start, and would double the time of
a quiet hook. A test holds these replies to the SDK's own.
"""

from __future__ import annotations

import asyncio
import json
import os
import re
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
from anyio.abc import TaskGroup

from pensyve import __version__
from pensyve.mcp.calls import ToolResult
from pensyve.mcp.tools import INSTRUCTIONS, capabilities
from pensyve.problems import summary

Json = dict[str, Any]
OnCall = Callable[[str, Json, Json], Awaitable[ToolResult]]
"""Takes a tool's name, its arguments and the call's `_meta`."""

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_VERSIONS = ("2026-07-28",)
"""These have no `initialize`: each request states its version."""

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_SERVER = {"name": "pensyve", "version": __version__}
_COMPLETE = {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}
_PARSE_ERROR, _INVALID_REQUEST, _UNKNOWN_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602
_UNSUPPORTED_VERSION = -32022

_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<half>u[dD][89a-fA-F]\w\w)|.)")
_PATIENCE = 10.0
_ROOTS_ID, _ROOTS_SECONDS = "pensyve-roots", 3.0


def whole_characters(line: str) -> str:
    """A host in JavaScript that cuts a command's output inside an emoji sends a lone surrogate."""
    if "\\ud" not in line and "\\uD" not in line:
        return line
    return _ESCAPE.sub(lambda escape: r"\ufffd" if escape["half"] else escape[0], line)


class Wire:
    def __init__(self, list_tools: Callable[[], list[Json]], on_call: OnCall) -> None:
        self._list_tools, self._on_call = list_tools, on_call
        self._running: dict[str, anyio.CancelScope] = {}
        self._offers_roots = False
        self._roots: list[str] = []
        self._roots_known: anyio.Event | None = None
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        # Stray output from a library must not reach the host.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    async def serve(self) -> None:
        """Until the input has ended, and what was asked before then is answered."""
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

        def read() -> None:
            # Its own reader: at exit, Python aborts if a thread is still blocked on `sys.stdin`.
            with suppress(OSError), open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
                for line in filter(bytes.strip, pipe):
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

        threading.Thread(target=read, daemon=True).start()
        async with anyio.create_task_group() as calls:
            while line := await lines.get():
                self._receive(line, calls)
            calls.cancel_scope.deadline = anyio.current_time() + _PATIENCE

    async def roots(self) -> list[str]:
        """The addresses of the client's folders, if it offers them. It is asked once, and again after a change."""
        if self._offers_roots:
            if self._roots_known is None:
                self._roots_known = anyio.Event()
                self._send(id=_ROOTS_ID, method="roots/list")
            known = self._roots_known
            with anyio.move_on_after(_ROOTS_SECONDS):
                await known.wait()
            known.set()
        return self._roots

    def _take_roots(self, roots: object) -> None:
        listed = (_object(root).get("uri") for root in roots) if isinstance(roots, list) else ()
        self._roots = [uri for uri in listed if isinstance(uri, str)]
        if self._roots_known:
            self._roots_known.set()

    def _receive(self, line: bytes, calls: TaskGroup) -> None:
        try:
            message = json.loads(whole_characters(line.decode("utf-8-sig", "replace")))
        except (ValueError, RecursionError):
            return self._refuse(None, _PARSE_ERROR, "Parse error")
        if not isinstance(message, dict) or not isinstance(message.get("id", 0), str | int):
            return self._refuse(None, _INVALID_REQUEST, "Invalid request")
        method, params = message.get("method"), _object(message.get("params"))
        if method == "notifications/cancelled" and (running := self._running.get(str(params.get("requestId")))):
            running.cancel()
        elif method == "notifications/roots/list_changed":
            self._roots_known = None
        elif not method and message.get("id") == _ROOTS_ID:
            self._take_roots(_object(message.get("result")).get("roots"))
        elif method and "id" in message:
            self._request(message["id"], method, params, calls)
        return None

    def _request(self, id_: str | int, method: object, params: Json, calls: TaskGroup) -> None:
        meta = _object(params.get("_meta"))
        version = meta.get(_VERSION_KEY)
        envelope = _COMPLETE if version else {}
        about = {"capabilities": capabilities(), "instructions": INSTRUCTIONS}
        if version and version not in MODERN_VERSIONS:
            data = {"supported": MODERN_VERSIONS, "requested": version}
            self._refuse(id_, _UNSUPPORTED_VERSION, "Unsupported protocol version", data=data)
        elif method == "tools/call":
            name, arguments = params.get("name"), params.get("arguments") or {}
            if isinstance(name, str) and isinstance(arguments, dict):
                scope = self._running[str(id_)] = anyio.CancelScope()
                calls.start_soon(self._call, id_, scope, envelope, name, arguments, meta)
            else:
                self._refuse(id_, _INVALID_PARAMS, "A call takes a tool's name, and an object as its arguments")
        elif method == "tools/list":
            self._send(id=id_, result={"tools": self._list_tools(), **(_UNCACHED if version else {}), **envelope})
        elif method == "initialize":
            self._offers_roots = "roots" in _object(params.get("capabilities"))
            asked = params.get("protocolVersion")
            agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            self._send(id=id_, result={**about, "protocolVersion": agreed, "serverInfo": _SERVER})
        elif method == "server/discover":
            self._send(id=id_, result={**about, "supportedVersions": MODERN_VERSIONS, **_UNCACHED, **_COMPLETE})
        elif method == "ping":
            self._send(id=id_, result=envelope)
        else:
            self._refuse(id_, _UNKNOWN_METHOD, "Method not found", data=method)

    async def _call(
        self, id_: str | int, scope: anyio.CancelScope, envelope: Json, name: str, arguments: Json, meta: Json
    ) -> None:
        with scope:
            try:
                result = await self._on_call(name, arguments, meta)
            except Exception as error:
                result = ToolResult(summary(error), failed=True)
            self._send(id=id_, result=result.wire() | envelope)
        self._running.pop(str(id_), None)

    def _refuse(self, id_: str | int | None, code: int, text: str, **more: object) -> None:
        self._send(id=id_, error={"code": code, "message": text, **more})

    def _send(self, **message: object) -> None:
        # A host that has gone closes the input too, which ends the server.
        with suppress(OSError):
            self._output.write(json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode() + b"\n")
            self._output.flush()


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
