"""Tying writes to the code that they describe, and telling of each memory in a reply whether its code still holds."""

from __future__ import annotations

from pathlib import Path
from typing import cast

import anyio

from pensyve.client.backend import Backend
from pensyve.errors import InvalidInput, Unavailable
from pensyve.models.anchor import PERSONAL_HAS_NO_FILES
from pensyve.models.base import R, Request, replaced
from pensyve.models.caller import Caller
from pensyve.models.memory import Memory
from pensyve.models.reads import Inspected, Search
from pensyve.models.review import ReviewItem, ReviewItems
from pensyve.models.trust import Renew
from pensyve.models.writes import Correct, Observe, Remember
from pensyve.workspace import anchors

_STALE_LISTED = 10


async def anchored(root: Path, request: Request[R]) -> Request[R]:
    match request:
        case Remember(scope="user", files=[_, *_]):
            raise InvalidInput(PERSONAL_HAS_NO_FILES)
        case Search(files=[_, *_] as names):
            return request.but(files=[anchors.from_project(root, name) for name in names])
        case Remember() if request.scope != "user":
            files, text = request.files or [], request.fact
        case Observe():
            files, text = request.files or [], request.content
        case Correct() if request.content:
            files, text = [], request.content
        case _:
            return request
    return cast(Request[R], request.but(anchors=await anyio.to_thread.run_sync(anchors.capture, root, files, text)))


async def renewed(root: Path, request: Request[R], reply: R, backend: Backend, caller: Caller) -> R:
    """What was just stated holds for the code as it is now, also for anchors that only the store knew of."""
    states_it = isinstance(request, Remember | Observe | Renew) or (isinstance(request, Correct) and request.content)
    if not (states_it and isinstance(reply, Memory) and reply.anchors):
        return reply
    fresh = await anyio.to_thread.run_sync(anchors.renew, root, reply.anchors)
    if fresh == reply.anchors:
        return reply
    try:
        stored = await backend.call(Renew(memory_id=reply.id, anchors=fresh), caller.but(idempotency_key=None))
    except Unavailable:
        if isinstance(request, Renew):
            raise
        # The write itself is stored, and its reply shows that the anchors are behind.
        return reply
    return cast(R, reply.but(anchors=stored.anchors, files=stored.files))


async def checked(root: Path | None, reply: R) -> R:
    tree = anchors.WorkingTree(root) if root else None

    def check(memory: Memory) -> Memory:
        return memory.but(code=tree.state(memory.anchors) if tree and memory.anchors else None, anchors=None)

    reply = await anyio.to_thread.run_sync(replaced, reply, Memory, check, abandon_on_cancel=True)
    if isinstance(reply, ReviewItems):
        return cast(R, reply.but(items=_due(reply.items, None)))
    if isinstance(reply, Inspected) and reply.needs_review:
        return cast(R, reply.but(needs_review=_due(reply.needs_review, _STALE_LISTED) or None))
    return reply


def _due(items: list[ReviewItem], most_stale: int | None) -> list[ReviewItem]:
    stale = [item for item in items if item.reason == "stale" and item.memory.code]
    return [item for item in items if item.reason != "stale"] + stale[:most_stale]
