"""The Python SDK. Its methods take the tools' arguments, and give the tools' results as typed objects."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Coroutine, Mapping, Sequence
from datetime import date, datetime
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from pensyve.capture.learning import extract_now
from pensyve.client import at_terminal, open_client
from pensyve.config import Settings
from pensyve.errors import NotAllowed, StateConflict
from pensyve.models import reads, trust, writes
from pensyve.models.audit import Audit, AuditLog, AuditVerdict, VerifyAudit
from pensyve.models.base import R, Request
from pensyve.models.fields import MemoryType, Outcome, Scope
from pensyve.models.memory import Memory, Recalled
from pensyve.models.metadata import Value
from pensyve.models.review import ReviewItems, ReviewQueue
from pensyve.models.status import Status, StatusReport

P = ParamSpec("P")
T = TypeVar("T")
When = str | date | datetime


class AsyncPensyve:
    """The memory of the project that `folder` is in, with the same settings and store as the plugin.

    With a `user_id`, what is written is that user's alone unless `scope="project"` is given.
    """

    def __init__(
        self,
        path: str | PathLike[str] | None = None,
        *,
        namespace: str | None = None,
        project: str | None = None,
        folder: str | PathLike[str] = ".",
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        url: str | None = None,
        api_key: str | None = None,
    ) -> None:
        home = Path(path) if path else None
        settings = Settings.load(home, namespace=namespace, project=project, url=url, api_key=api_key)
        user = {"user_id": user_id, "private": True} if user_id else {}
        self._client = open_client(settings, agent_id=agent_id, run_id=run_id, **user)
        self._folder = Path(folder).expanduser().absolute()
        self._warm = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._client.backend.close()

    async def remember(
        self,
        entity: str,
        fact: str,
        *,
        confidence: float | None = None,
        supersedes: str | None = None,
        event_time: When | None = None,
        scope: Scope | None = None,
        pinned: bool | None = None,
        files: Sequence[str] | None = None,
        trigger: str | None = None,
        when: Sequence[str] | None = None,
        metadata: Mapping[str, Value] | None = None,
    ) -> writes.Written:
        """Store a fact, or with `supersedes` correct one. Check `status` before using the result as a memory."""
        return await self._call(writes.Remember, locals())

    async def observe(
        self,
        content: str,
        about_entity: str,
        *,
        source_entity: str | None = None,
        episode_id: str | None = None,
        content_type: str | None = None,
        event_time: When | None = None,
        when: Sequence[str] | None = None,
        files: Sequence[str] | None = None,
        metadata: Mapping[str, Value] | None = None,
    ) -> writes.Written:
        """Record an event, or a procedure if the content starts with `[procedural]`."""
        return await self._call(writes.Observe, locals())

    async def recall(
        self,
        query: str,
        *,
        entity: str | None = None,
        types: Sequence[MemoryType] | None = None,
        limit: int | None = None,
        min_confidence: float | None = None,
        as_of: When | None = None,
        known_at: When | None = None,
        since: When | None = None,
        until: When | None = None,
        files: Sequence[str] | None = None,
        filters: Mapping[str, Value] | None = None,
        all_runs: bool = False,
        include_archived: bool = False,
        include_superseded: bool | None = None,
        explain: bool = False,
        tuning: Mapping[str, Any] | None = None,
    ) -> Recalled:
        return await self._call(reads.Recall, locals())

    async def recall_grouped(
        self, /, query: str, *, order: Literal["chronological", "relevance"] = "chronological", **filters: Any
    ) -> reads.Grouped:
        """`recall`, with the same keywords, and the results grouped by episode."""
        return await self._call(reads.RecallGrouped, {"query": query, "order": order, **filters})

    async def inspect(
        self,
        entity: str | None = None,
        *,
        memory_id: str | None = None,
        memory_type: MemoryType | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        filters: Mapping[str, Value] | None = None,
        all_runs: bool = False,
    ) -> reads.Inspected:
        """An entity's memories, or one memory's history; with neither, the entities and what needs review."""
        return await self._call(reads.Inspect, locals())

    async def status(self, entity: str | None = None) -> StatusReport:
        return await self._call(Status, locals())

    async def episode_start(self, participants: Sequence[str]) -> writes.EpisodeStarted:
        return await self._call(writes.StartEpisode, locals())

    async def episode_end(
        self, episode_id: str, *, outcome: Outcome | None = None, used: Sequence[str] | None = None
    ) -> writes.EpisodeEnded:
        return await self._call(writes.EndEpisode, locals())

    async def feedback(self, memory_id: str, *, relevant: bool) -> Memory:
        return await self._call(trust.Feedback, locals())

    async def forget(
        self, *, entity: str | None = None, memory_id: str | None = None, reason: str | None = None
    ) -> trust.Forgotten:
        return await self._call(trust.Forget, locals())

    async def restore(self, id: str) -> trust.Restored:
        """Undo a forget by its snapshot's id, or a reject by the memory's."""
        return await self._call(trust.Restore, locals())

    async def review(self, *, limit: int | None = None) -> ReviewItems:
        """The pending, conflicting and stale memories."""
        return await self._call(ReviewQueue, locals())

    async def approve(self, memory_id: str) -> Memory:
        """Works only in a program that a person runs at a terminal, so that an agent's script cannot approve."""
        if not at_terminal():
            raise NotAllowed("approval needs a person; run this at a terminal, or use `pensyve review` or `pensyve ui`")
        return await self._call(trust.Approve, locals())

    async def reject(self, memory_id: str) -> Memory:
        return await self._call(trust.Reject, locals())

    async def erase(self, *, entity: str | None = None, memory_id: str | None = None) -> trust.Erased:
        """For good, with all history, in every project."""
        return await self._call(trust.Erase, locals())

    async def audit(self, *, limit: int | None = None, before: int | None = None) -> AuditLog:
        return await self._call(Audit, locals())

    async def verify_audit(self) -> AuditVerdict:
        return await self._call(VerifyAudit, {})

    async def consolidate(self) -> trust.Consolidated:
        await extract_now(await self._client.at(self._folder))
        return await self._call(trust.Consolidate, {})

    async def _call(self, kind: type[Request[R]], arguments: Mapping[str, Any]) -> R:
        given = {name: value for name, value in arguments.items() if name != "self" and value is not None}
        client = self._client.acting(all_runs=bool(given.pop("all_runs", False)))
        request = kind.parse(given)
        searches = isinstance(request, reads.Search) and not request.lists_newest
        if not self._warm and (searches or isinstance(request, writes.Remember | writes.Observe)):
            self._warm = True
            await self._client.warm_up()
        return await (await client.at(self._folder)).call(request)


def _blocking(
    method: Callable[Concatenate[AsyncPensyve, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Pensyve, P], T]:
    @wraps(method)
    def call(self: Pensyve, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._wait(method(self._memory, *args, **kwargs))

    return call


class Pensyve:
    """`AsyncPensyve` without `await`. It can be shared by threads, and used while an event loop runs."""

    def __init__(
        self,
        path: str | PathLike[str] | None = None,
        *,
        namespace: str | None = None,
        project: str | None = None,
        folder: str | PathLike[str] = ".",
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        url: str | None = None,
        api_key: str | None = None,
    ) -> None:
        self._memory = AsyncPensyve(**{name: value for name, value in locals().items() if name != "self"})
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="pensyve", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._loop.is_closed():
            self._wait(self._memory.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    remember = _blocking(AsyncPensyve.remember)
    observe = _blocking(AsyncPensyve.observe)
    recall = _blocking(AsyncPensyve.recall)
    recall_grouped = _blocking(AsyncPensyve.recall_grouped)
    inspect = _blocking(AsyncPensyve.inspect)
    status = _blocking(AsyncPensyve.status)
    episode_start = _blocking(AsyncPensyve.episode_start)
    episode_end = _blocking(AsyncPensyve.episode_end)
    feedback = _blocking(AsyncPensyve.feedback)
    forget = _blocking(AsyncPensyve.forget)
    restore = _blocking(AsyncPensyve.restore)
    review = _blocking(AsyncPensyve.review)
    approve = _blocking(AsyncPensyve.approve)
    reject = _blocking(AsyncPensyve.reject)
    erase = _blocking(AsyncPensyve.erase)
    audit = _blocking(AsyncPensyve.audit)
    verify_audit = _blocking(AsyncPensyve.verify_audit)
    consolidate = _blocking(AsyncPensyve.consolidate)

    def _wait(self, job: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed():
            job.close()
            raise StateConflict("this Pensyve is closed; make a new one")
        return asyncio.run_coroutine_threadsafe(job, self._loop).result()
