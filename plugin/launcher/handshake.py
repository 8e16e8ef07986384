"""Replies that need no server. They come from `snapshot.json`, which `regenerate.py` records from the real one."""

import json
import os
from typing import Any

Message = dict[str, Any]

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, UNSUPPORTED_VERSION = -32700, -32600, -32601, -32022

# pathlib takes longer to import than the whole handshake takes to answer.
with open(os.path.join(os.path.dirname(__file__), "snapshot.json"), encoding="utf-8") as _file:  # noqa: PTH118, PTH120, PTH123
    _SNAPSHOT: Message = json.load(_file)


def member(value: Any, *path: str) -> Any:
    """What lies at `path` in nested JSON objects, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def failure(request_id: Any, code: int, text: str, **more: Any) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text, **more}}


def tool_result(request: Message, text: str, *, is_error: bool) -> Message:
    result = {"content": [{"type": "text", "text": text}], "isError": is_error}
    if _stated_version(request):
        result["resultType"] = "complete"
    return _success(request, result)


def answer(request: Message, hidden: str | None) -> Message:
    """The reply to any request but a tool call. The `hidden` tool is not listed."""
    version, supported = _stated_version(request), _SNAPSHOT["discover"]["supportedVersions"]
    if version and version not in supported:
        data = {"supported": supported, "requested": version}
        return failure(request["id"], UNSUPPORTED_VERSION, "Unsupported protocol version", data=data)
    match request["method"]:
        case "server/discover":
            return _success(request, _SNAPSHOT["discover"])
        case "initialize":
            asked = member(request, "params", "protocolVersion")
            agreed = {"protocolVersion": asked} if asked in _SNAPSHOT["initialize_versions"] else {}
            return _success(request, _SNAPSHOT["initialize"] | agreed)
        case "tools/list":
            envelope = _SNAPSHOT["tools_envelope"] if version else {}
            tools = [tool for tool in _SNAPSHOT["tools"] if tool["name"] != hidden]
            return _success(request, envelope | {"tools": tools})
        case "ping":
            return _success(request, {})
    return failure(request["id"], UNKNOWN_METHOD, "Method not found", data=request["method"])


def _stated_version(request: Message) -> Any:
    """From protocol 2026-07-28 on, there is no `initialize`, and each request states its version."""
    return member(request, "params", "_meta", VERSION_KEY)


def _success(request: Message, result: Message) -> Message:
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}
