"""The host's lines, mended where the SDK would refuse a whole message over half a character."""

from __future__ import annotations

import re
import sys

import anyio

_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<half>u[dD][89a-fA-F]\w\w)|.)")


def whole_characters(line: str) -> str:
    """A host in JavaScript that cuts a command's output inside an emoji sends a lone surrogate."""
    if "\\ud" not in line and "\\uD" not in line:
        return line
    return _ESCAPE.sub(lambda escape: r"\ufffd" if escape["half"] else escape[0], line)


class HostLines(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        super().__init__(open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115

    async def readline(self) -> str:
        return whole_characters(await super().readline())
