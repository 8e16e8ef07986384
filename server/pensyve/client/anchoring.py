"""Tying writes to the code that they describe, and telling of each memory in a reply whether its code still holds."""

from __future__ import annotations

from pathlib import Path
from typing import cast

import anyio

from pensyve.errors import InvalidInput
from pensyve.models.base import R, Request, nested, replaced
from pensyve.models.memory import Memory
from pensyve.models.writes import Correct, Observe, Remember
from pensyve.workspace import anchors


async def anchored(root: Path, request: Request[R]) -> Request[R]:
    match request:
        case Remember(scope="user", files=[_, *_]):
            raise InvalidInput("a personal memory is for all projects, so it cannot have files; leave out one of them")
        case Remember() if request.scope != "user":
            files, text = request.files or [], request.fact
        case Observe() | Correct() if request.content:
            files, text = [], request.content
        case _:
            return request
    return cast(Request[R], request.but(anchors=await anyio.to_thread.run_sync(anchors.capture, root, files, text)))


async def checked(root: Path | None, reply: R) -> R:
    if not any(memory.anchors for memory in nested(reply, Memory)):
        return reply

    def check(memory: Memory) -> Memory:
        return memory.but(code=anchors.state(root, memory.anchors) if root and memory.anchors else None, anchors=None)

    return await anyio.to_thread.run_sync(replaced, reply, Memory, check, abandon_on_cancel=True)
