"""A caller's connection to the memory, in one project."""

from __future__ import annotations

import sys
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import anyio

from pensyve.client.backend import Backend
from pensyve.client.project_settings import settings_in
from pensyve.config import Settings
from pensyve.errors import NotAllowed, Unavailable
from pensyve.files import write_private
from pensyve.memory import LocalMemory
from pensyve.models.base import R, Request, nested
from pensyve.models.caller import LOCAL_USER, Caller
from pensyve.models.memory import Memory, Recalled
from pensyve.models.status import Briefing, StatusReport
from pensyve.models.usage import LogInjection
from pensyve.problems import Problems
from pensyve.redaction.requests import noted, redacted
from pensyve.workspace.project import Workspace, known_workspace, workspace_at

_CATCH_UP_SECONDS = 2


@dataclass(frozen=True)
class Client:
    backend: Backend
    caller: Caller
    settings: Settings
    """As loaded. `here` has the project's own on top."""
    workspace: Workspace | None = None
    """None on a gateway, which never reads its own disk for a caller."""

    @property
    def here(self) -> Settings:
        if self.workspace is None:
            return self.settings
        return settings_in(self.settings, self.workspace)

    @property
    def problems(self) -> Problems:
        return Problems(self.settings.path)

    def acting(self, **caller: Any) -> Client:
        """The same connection for another caller: `acting(source="imported")`."""
        return replace(self, caller=self.caller.but(**caller))

    async def at(self, folder: Path) -> Client:
        """The same connection for the project that this folder is in."""
        workspace = known_workspace(folder) or await anyio.to_thread.run_sync(
            workspace_at, folder, abandon_on_cancel=True
        )
        return replace(self, caller=self.caller.but(checkout=workspace.checkout), workspace=workspace)

    async def call(self, request: Request[R]) -> R:
        root = self.workspace.root if self.workspace else None
        secrets: list[str] = []
        # A local memory redacts by itself; a gateway must never be sent the secret.
        if self.settings.redact and not self.backend.local:
            request, secrets = redacted(request)
        if root and request.names_code:
            # It brings in most kinds of request, which a short-lived process seldom needs.
            from pensyve.client.anchoring import anchored

            request = await anchored(root, request)
        try:
            reply = await self.backend.call(request, self.caller)
        except Unavailable as error:
            if request.needs != "read" and root:
                self.problems.record(f"a write failed: {error}")
            raise
        if self.workspace and self.workspace.problem:
            reply = self._warned(reply, self.workspace.problem)
        if isinstance(reply, StatusReport) and root:
            # Past failures are listed, but health is the state now.
            return cast(R, reply.but(problems=reply.problems + self.problems.earlier(reply.problems)))
        if any(memory.anchors for memory in nested(reply, Memory)):
            from pensyve.client.anchoring import checked, renewed

            reply = await renewed(root, request, reply, self.backend, self.caller) if root else reply
            reply = await checked(root, reply)
        return noted(reply, secrets)

    def _warned(self, reply: R, problem: str) -> R:
        if isinstance(reply, StatusReport):
            return cast(R, reply.with_problems([problem]))
        if isinstance(reply, Recalled):
            return cast(R, reply.but(notice="; ".join(filter(None, (problem, reply.notice)))))
        if isinstance(reply, Briefing):
            return cast(R, reply.but(problems=[*reply.problems, problem]))
        return reply

    async def log(self, injection: LogInjection) -> None:
        """Someone who may only read still gets memories; they are just not logged."""
        with suppress(NotAllowed):
            await self.backend.call(injection, self.caller)

    async def fetch_model(self, *, progress: bool = False) -> bool:
        """Whether the model is ready, after downloading it if need be. A gateway has its own."""
        return await self.backend.fetch_model(progress=progress)

    async def warm_up(self, *, progress: bool = False) -> None:
        """For a program with no background upkeep: fetch the model, and give a moment to vectors that are pending."""
        if await self.fetch_model(progress=progress):
            with suppress(Unavailable), anyio.move_on_after(_CATCH_UP_SECONDS):
                await self.backend.fill_vectors(self.caller.but(checkout=None))


def open_client(settings: Settings, **caller: Any) -> Client:
    """A client that is in no project yet. Close its backend when done."""
    backend: Backend
    if settings.url:
        from pensyve.remote import RemoteMemory

        backend = RemoteMemory(settings)
    else:
        backend = LocalMemory(settings)
    given = {"namespace": settings.namespace, "project": settings.project, "user_id": _user(settings), **caller}
    return Client(backend, Caller.parse(given), settings)


@asynccontextmanager
async def connect(settings: Settings, folder: Path, **caller: Any) -> AsyncIterator[Client]:
    client = open_client(settings, **caller)
    try:
        yield await client.at(folder)
    finally:
        await client.backend.close()


def at_terminal() -> bool:
    """Whether a person is typing. An agent's shell has no terminal."""
    return bool(sys.stdin and sys.stdin.isatty())


def _user(settings: Settings) -> str:
    """In a shared store, a random name: login names collide. A gateway's named key overrides it."""
    if not (settings.url or settings.database_url):
        return LOCAL_USER
    file = settings.path / "user-id"
    if not file.exists():
        _claim(file, str(uuid.uuid4()))
    return file.read_text(encoding="utf-8-sig").strip()


def _claim(file: Path, name: str) -> None:
    """The first process wins. One that went on under its own name would store memories that no later one sees."""
    draft = file.with_name(f".{name}.tmp")
    write_private(draft, f"{name}\n", durable=True)
    try:
        file.hardlink_to(draft)
    except OSError:
        # Either another process came first, or the file system has no hard links.
        if not file.exists():
            draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
