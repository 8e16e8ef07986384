"""The work that no caller waits for: pending vectors, extraction and the daily consolidation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import anyio

from pensyve.errors import Unavailable
from pensyve.gateway.access import Access, Identity
from pensyve.gateway.telemetry import logger
from pensyve.memory import LocalMemory
from pensyve.models.base import R, Request
from pensyve.models.caller import Caller
from pensyve.models.capture import Capture
from pensyve.models.writes import EndEpisode
from pensyve.problems import summary

_ROUND_EVERY = 300
_DUE_EVERY = 1


class GatewayMemory(LocalMemory):
    """Notes the namespaces in which a request left work behind. One that is missed waits for the next full round."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.due: set[str] = set()

    async def call(self, request: Request[R], caller: Caller) -> R:
        reply = await super().call(request, caller)
        if isinstance(request, Capture) or (isinstance(request, EndEpisode) and self.settings.extraction == "endpoint"):
            self.due.add(caller.namespace)
        return reply


async def keep_up_for_ever(access: Access, due: set[str]) -> None:
    while True:
        try:
            await keep_up(access, await access.namespaces())
        except Unavailable as error:
            logger.warning("upkeep failed: %s", error)
        for _ in range(_ROUND_EVERY // _DUE_EVERY):
            await anyio.sleep(_DUE_EVERY)
            await keep_up(access, [due.pop() for _ in range(len(due))])


async def keep_up(access: Access, namespaces: Iterable[str]) -> None:
    """A lease in the store lets only one gateway consolidate a namespace."""
    for namespace in namespaces:
        try:
            client = access.client(Identity(None, namespace))
            await client.backend.keep_up(client.caller)
        except Exception as error:
            logger.warning("upkeep failed: %s", summary(error), extra={"fields": {"namespace": namespace}})
