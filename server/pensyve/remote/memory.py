"""Every request goes to the gateway; the writes that can wait are queued when it is out of reach."""

from __future__ import annotations

import math
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

import anyio

from pensyve.config import Settings
from pensyve.errors import InvalidInput, NotFound, PensyveError, Unavailable
from pensyve.files import printable
from pensyve.models.base import Done, R, Request, reply_adapter
from pensyve.models.caller import Caller
from pensyve.models.fields import normalised
from pensyve.models.memory import Version
from pensyve.models.reads import Inspect
from pensyve.models.status import Stats, Status, StatusReport
from pensyve.models.trust import Erase, Erased
from pensyve.models.upkeep import Progress
from pensyve.models.usage import LogInjection
from pensyve.models.writes import AddMessage, Correct, EndEpisode, EpisodeEnded, Observe, Remember, Withheld
from pensyve.problems import Problems
from pensyve.remote import outbox
from pensyve.remote.link import KeyRefused, Link, OverLimit, hurried
from pensyve.remote.outbox import Outbox, QueuedWrite
from pensyve.remote.wire import Envelope

# The rest either give an id that the caller needs now, or would act on whatever teammates have stored meanwhile.
_CAN_WAIT: dict[str, type[Request[Any]]] = {
    kind.wire_name(): kind for kind in (Remember, Observe, AddMessage, Correct, EndEpisode)
}
WRITE_WAIT = 5.0
_WAIT = 10.0
_LONG_WAIT = 600.0
_DELIVERY_TIME = 10.0
_HURRIED_DELIVERY_TIME = 0.5
_BEHIND = "earlier writes are still being sent"


class RemoteMemory:
    local = None

    def __init__(self, settings: Settings) -> None:
        self._outbox = Outbox(settings)
        self._link = Link(settings, self._outbox.folder / "slow")
        self._problems = Problems(settings.path)

    async def call(self, request: Request[R], caller: Caller) -> R:
        reply: object
        if request.wire_name() in _CAN_WAIT:
            reply = await self._send_or_queue(request, caller)
        elif isinstance(request, Status):
            reply = await self._status(request, caller)
        elif isinstance(request, Erase):
            reply = await self._erase(request, caller)
        elif isinstance(request, LogInjection):
            reply = await self._log(request, caller)
        else:
            reply = await self._after_queued(request, caller)
        return cast(R, reply)

    async def fetch_model(self, *, progress: bool = False) -> bool:
        return True

    async def fill_vectors(self, caller: Caller, report: Callable[[Progress], None] = lambda _: None) -> None:
        """The gateway does this by itself."""

    async def extract(self, caller: Caller) -> None:
        """The gateway does this by itself."""

    async def keep_up(self, caller: Caller) -> None:
        """Send whatever is queued, if the gateway takes it."""
        with suppress(Unavailable, KeyRefused):
            await self._deliver(math.inf)

    async def close(self) -> None:
        await self._link.close()

    async def _send(self, request: Request[R], caller: Caller) -> R:
        kind, envelope = type(request), Envelope.of(request, caller)
        wait = WRITE_WAIT if kind.wire_name() in _CAN_WAIT else _LONG_WAIT if kind.slow else _WAIT
        while True:
            try:
                return cast(R, await self._link.send(kind.wire_name(), envelope, reply_adapter(kind), wait))
            except OverLimit as limit:
                if hurried() or not kind.paged:
                    raise
                await anyio.sleep(limit.seconds)

    async def _after_queued(self, request: Request[R], caller: Caller) -> R:
        """A read should find queued writes but can do without. A change must not overtake them."""
        if request.needs == "read":
            with suppress(Unavailable, OSError):
                await self._catch_up()
        elif not await (self._catch_up() if hurried() else self._deliver(math.inf)):
            raise Unavailable(f"{_BEHIND}; try again in a moment")
        return await self._send(request, caller)

    async def _send_or_queue(self, request: Request[Any], caller: Caller) -> object:
        # The first attempt has the key too, since it may arrive and only its reply be lost.
        caller, made_at = caller.but(idempotency_key=caller.idempotency_key or str(uuid.uuid4())), datetime.now(UTC)
        try:
            if await self._catch_up():
                return await self._send(request, caller)
            cause = _BEHIND
        except Unavailable as error:
            cause = str(error).partition(";")[0]
        envelope = Envelope.of(request, caller.but(made_at=made_at))
        self._outbox.add(QueuedWrite(operation=request.wire_name(), **dict(envelope)))
        if isinstance(request, EndEpisode):
            return EpisodeEnded(
                episode_id=request.episode_id, memories_created=0, outcome=request.outcome, status="queued"
            )
        return Withheld(status="queued", reason=f"{cause}; this is saved on disk and will be sent, so do not repeat it")

    async def _status(self, request: Status, caller: Caller) -> StatusReport:
        """It answers without the gateway too, since that is when people ask."""
        try:
            report = await self._after_queued(request, caller)
        except Unavailable as error:
            report = StatusReport(
                mode="remote",
                namespace=caller.namespace,
                project=caller.project or (caller.checkout.name if caller.checkout else None),
                stats=Stats(),
                health="degraded",
                problems=[f"the counts are unknown: {error}"],
            )
        return report.with_problems(list(self._outbox.problems()))

    async def _erase(self, request: Erase, caller: Caller) -> Erased:
        """The text must also go from the writes that are on this disk."""
        try:
            versions = await self._versions_to_erase(request, caller) if self._outbox.holds_any() else []
            reply = await self._after_queued(request, caller)
        except Unavailable as error:
            if count := self._outbox.erase(request.entity, [], []):
                raise Unavailable(f"erased {count} of the writes queued here, but nothing else: {error}") from None
            raise
        count = self._outbox.erase(request.entity, [m.content for m in versions], [m.id for m in versions])
        return reply.but(erased_count=reply.erased_count + count)

    async def _versions_to_erase(self, request: Erase, caller: Caller) -> list[Version]:
        """Memories that the erase will take. A waiting correction names no entity, so only the gateway can tell."""
        found, anywhere = list[Version](), caller.but(all_projects=True)
        for memory_id in [request.memory_id] if request.memory_id else self._outbox.corrected():
            with suppress(NotFound, InvalidInput):
                versions = (await self._send(Inspect.parse({"memory_id": memory_id}), anywhere)).history or []
                if not request.entity or normalised(request.entity) in {normalised(m.entity) for m in versions}:
                    found += versions
        return found

    async def _log(self, request: LogInjection, caller: Caller) -> Done:
        """A log entry is not worth a queue, nor a warning."""
        with suppress(Unavailable):
            await self._send(request, caller)
        return Done()

    async def _catch_up(self) -> bool:
        """Give queued writes a moment to go first. One that is cut off is sent again later."""
        if not hurried():
            return await self._deliver(_DELIVERY_TIME)
        with anyio.move_on_after(_HURRIED_DELIVERY_TIME):
            return await self._deliver(math.inf)
        return False

    async def _deliver(self, seconds: float) -> bool:
        """Whether the queue is now empty."""
        until = time.monotonic() + seconds
        while waiting := self._outbox.waiting():
            for file in waiting:
                if time.monotonic() > until:
                    return False
                # Another process may have delivered it meanwhile.
                with suppress(FileNotFoundError):
                    await self._deliver_one(file)
        return True

    async def _deliver_one(self, file: Path) -> None:
        write = outbox.read(file)
        refusal = await self._refusal(write) if write else "its file is damaged"
        if refusal is None:
            file.unlink(missing_ok=True)
        elif kept := self._outbox.set_aside(file, write, refusal):
            self._problems.record(f"a queued write was not stored ({refusal}); it is kept in {printable(kept)}")

    async def _refusal(self, write: QueuedWrite) -> str | None:
        """Send it, and tell why the gateway will never take it, if so."""
        if write.operation not in _CAN_WAIT:
            return "another version of Pensyve queued it"
        try:
            reply = await self._link.send(write.operation, write, reply_adapter(_CAN_WAIT[write.operation]), WRITE_WAIT)
        except (Unavailable, KeyRefused):
            raise
        except PensyveError as error:
            return str(error)
        if isinstance(reply, Withheld):
            # Its text was rejected or erased, so no copy of it is kept.
            self._problems.record(f"a queued write was dropped: {reply.reason}")
        return None
