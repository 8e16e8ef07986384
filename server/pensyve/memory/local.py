"""The memory in this process: it checks the role, redacts, finds the project and runs the request's handler."""

from __future__ import annotations

import hashlib
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, cast

from pensyve.config import Settings
from pensyve.errors import StateConflict, Unavailable
from pensyve.memory.encoder import Encoder
from pensyve.memory.operation import Clock, Operation
from pensyve.memory.projects import placed
from pensyve.models.base import R, Request, reply_adapter
from pensyve.models.caller import Caller
from pensyve.models.upkeep import DailyUpkeep, Extract, FillVectors, Progress
from pensyve.redaction.requests import noted, redacted
from pensyve.store import open_store, replies
from pensyve.store.protocol import Reader, Session, Store

if TYPE_CHECKING:
    from pensyve.memory.handlers import Handler

QUICK_HANDLERS = {
    "Audit": "audit:log",
    "Brief": "status:brief",
    "Inspect": "inspecting:inspect",
    "LogInjection": "injections:log_injection",
    "RecentInjections": "injections:recent_injections",
    "RecentWork": "recent:recent_work",
    "ReviewQueue": "review_queue:review_queue",
    "Status": "status:status",
}
"""The entries of `handlers.HANDLERS` that a short-lived process needs. Importing them all would double its time."""


_FIELDS_SINCE_RELEASE = {
    "AddMessage": {"metadata"},
    "Approve": {"pinned", "trigger", "scope"},
    "Correct": {"metadata"},
    "Feedback": {"injection"},
    "Observe": {"when", "files", "metadata"},
    "Remember": {"when", "metadata"},
}
"""Release 1.0.0 lacks these. Unless given they are no part of a fingerprint, so a key outlasts the upgrade."""


class _Replayed(Exception):
    """This write has been carried out before; the argument is the reply that it got."""


class LocalMemory:
    def __init__(
        self,
        settings: Settings,
        *,
        store: Store | None = None,
        encoder: Encoder | None = None,
        clock: Clock = lambda: datetime.now(UTC),
    ) -> None:
        self.settings = settings
        self.store = store or open_store(settings)
        self.encoder = encoder or Encoder(settings.model)
        self._clock = clock

    async def call(self, request: Request[R], caller: Caller) -> R:
        caller.require(request.needs)
        writes = request.needs != "read"
        request, secrets = redacted(request) if writes and self.settings.redact else (request, [])
        if caller.checkout and not caller.project:
            caller = await placed(self._operation(caller), caller.checkout, request)
        operation = self._operation(caller)
        if writes and caller.idempotency_key:
            return noted(await _once(operation, request), secrets)
        async with operation.running():
            reply = await _handle(operation, request)
        return noted(reply, secrets)

    @property
    def local(self) -> LocalMemory:
        return self

    async def fetch_model(self, *, progress: bool = False) -> bool:
        return await self.encoder.fetch(progress=progress)

    async def fill_vectors(self, caller: Caller, report: Callable[[Progress], None] = lambda _: None) -> None:
        while (progress := await self.call(FillVectors(), caller)).done:
            report(progress)

    async def extract(self, caller: Caller) -> None:
        if self.settings.extraction == "endpoint":
            await self.call(Extract(), caller.but(checkout=None, idempotency_key=None))

    async def keep_up(self, caller: Caller) -> None:
        # Why vectors cannot be filled is in `status` already, and the other jobs do not need them.
        with suppress(Unavailable):
            if await self.fetch_model():
                await self.fill_vectors(caller)
        await self.call(DailyUpkeep(), caller)
        await self.extract(caller)

    async def close(self) -> None:
        await self.store.close()

    def _operation(self, caller: Caller) -> Operation:
        return Operation(self.store, self.encoder, self.settings, self._clock, caller)


async def _handle(operation: Operation, request: Request[R]) -> R:
    handler = _handler(request)

    async def reading_with(reader: Reader) -> R:
        return cast(R, await handler(replace(operation, reader=reader), request))

    if request.on_replicas:
        return await operation.store.on_replica(operation.caller.namespace, reading_with)
    return cast(R, await handler(operation, request))


def _handler(request: Request[Any]) -> Handler:
    if name := QUICK_HANDLERS.get(request.wire_name()):
        return cast("Handler", pkgutil.resolve_name(f"pensyve.memory.operations.{name}"))
    from pensyve.memory.handlers import HANDLERS

    return HANDLERS[type(request)]


async def _once(operation: Operation, request: Request[R]) -> R:
    """The reply is saved in the write's own transaction, so no crash can come between the two."""
    caller, adapter = operation.caller, reply_adapter(type(request))
    key = f"{caller.author or ''}/{caller.idempotency_key}"
    fingerprint = _fingerprint(request, caller)

    async def refuse_repeat(session: Session) -> None:
        saved = await replies.find(session, key)
        if saved and saved.fingerprint != fingerprint:
            raise StateConflict("this Idempotency-Key was used for a different request; give each write its own key")
        if saved:
            raise _Replayed(saved.reply)

    operation.on_begin = refuse_repeat
    try:
        async with operation.running():
            reply = await _handle(operation, request)
            saved = replies.SavedReply(fingerprint, adapter.dump_json(reply).decode())
            await replies.save(await operation.begin(), key, saved, operation.now)
    except _Replayed as replayed:
        return cast(R, adapter.validate_json(replayed.args[0]))
    return reply


def _fingerprint(request: Request[Any], caller: Caller) -> str:
    """This is a stored format: changing it would make the repeat of an earlier write look like another write."""
    name = request.wire_name()
    fields = request.model_dump_json(exclude=_FIELDS_SINCE_RELEASE.get(name, set()) - request.model_fields_set)
    asked = [name, fields, caller.user_id, caller.agent_id, caller.run_id, None if caller.checkout else caller.project]
    return hashlib.sha256(repr(asked).encode()).hexdigest()
