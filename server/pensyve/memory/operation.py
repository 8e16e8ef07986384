"""One request being carried out: who asks, the time, and at most one transaction."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, TypeVar, cast

from pensyve.config import Settings
from pensyve.memory.encoder import Encoder
from pensyve.models.caller import Caller, Keys
from pensyve.store import audit, namespaces
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Reader, Session, Store

T = TypeVar("T")

Clock = Callable[[], datetime]


@dataclass
class Journal:
    """What a decision has changed so far."""

    before: dict[str, MemoryRow | None] = field(default_factory=dict)
    """Each memory as it was, or None if it is new."""
    settled: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Operation:
    """Handlers read first, then `begin`. The transaction commits when the handler returns."""

    store: Store
    encoder: Encoder
    settings: Settings
    clock: Clock
    caller: Caller
    on_begin: Callable[[Session], Awaitable[None]] | None = None
    reader: Reader | None = None
    """Where it reads, if not in the store itself."""

    now: datetime = field(init=False)
    hash_key: str = field(init=False)
    """The namespace's key, known from `begin` on."""
    session: Session | None = field(init=False, default=None)
    journal: Journal | None = field(init=False, default=None)
    """Set while a request that can be undone is carried out."""
    _changes: list[audit.Change] = field(init=False, default_factory=list)
    _stack: AsyncExitStack = field(init=False, default_factory=AsyncExitStack)

    def __post_init__(self) -> None:
        self.now = self.clock()

    @property
    def asked_at(self) -> datetime:
        """Earlier than `now` for a write that was queued."""
        return min(self.caller.made_at or self.now, self.now)

    def read(self) -> AbstractAsyncContextManager[Session]:
        return (self.reader or self.store.read)(self.caller.namespace)

    async def read_once(self, key: Hashable, job: Callable[[Session], Awaitable[T]]) -> T:
        """What the job reads, or what it read last time if nothing has been written since. Do not change it."""
        kept, key = self.store.until_changed(), (self.caller.namespace, key)
        if key not in kept:
            async with self.read() as session:
                kept[key] = await job(session)
        return cast(T, kept[key])

    async def model_problem(self) -> str | None:
        """Why vectors cannot be used now, or None if they can. This loads the model, so hold no session meanwhile."""
        await self.encoder.ready()
        async with self.read() as session:
            return self.encoder.problem_with(await namespaces.model(session))

    def visible(self, **narrowing: Any) -> Filter:
        return Filter(self.caller, **narrowing)

    def deriving(self, source: Keys) -> Operation:
        """Another operation, with its own transaction, that writes for whoever can see the source and nobody else."""
        caller = self.caller.but(**source.scope_keys, all_projects=False, source="extracted", author=None)
        return replace(self, caller=caller, on_begin=None)

    async def begin(self) -> Session:
        """Take the write lock. Slow work, embedding above all, comes before this."""
        if self.session is None:
            session = await self._stack.enter_async_context(self.store.write(self.caller.namespace))
            # Read under the lock, so that recorded times follow the order of commits.
            self.now = self.clock()
            self.hash_key = await namespaces.hash_key(session)
            self.session = session
            if self.on_begin:
                await self.on_begin(session)
        return self.session

    def audit(
        self, action: str, subject: str | None = None, digest: str | None = None, *, owner: str | None = None
    ) -> None:
        """Note a change. Its entry is written in the same transaction, or the change fails with it.

        Whoever can see the subject can see the entry, unless `owner` keeps it to one user.
        """
        assert self.session, "a change needs `begin` first"
        actor = f"{self.caller.source}:{self.caller.author}" if self.caller.author else self.caller.source
        self._changes.append(audit.Change(action, actor, subject, digest, owner))

    def touch(self, row: MemoryRow, *, is_new: bool = False) -> None:
        """Note a memory as it was before its change."""
        if self.journal:
            self.journal.before.setdefault(row.id, None if is_new else row)

    def settled(self, one: MemoryRow, other: MemoryRow) -> None:
        """Note the end of a conflict."""
        self.touch(one)
        self.touch(other)
        if self.journal:
            self.journal.settled.append((one.id, other.id))

    async def commit(self) -> None:
        """End the transaction. A long job calls this between batches, so that other writers get their turn."""
        if self.session and self._changes:
            await audit.append(self.session, self.now, self._changes)
        self.session, self._changes = None, []
        await self._stack.aclose()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._stack:
            yield
            await self.commit()


def derived_id(op: Operation, *parts: str | None) -> str:
    owner = op.caller.project, op.caller.user_id, op.caller.agent_id, op.caller.run_id
    return str(uuid.UUID(bytes=hashlib.sha256(repr((*owner, *parts)).encode()).digest()[:16], version=4))
