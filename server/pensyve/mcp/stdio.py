"""The server that a host starts: one process for one conversation or a few, ending when its input does."""

from __future__ import annotations

import re
import sys
import uuid
from collections.abc import AsyncIterable, Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from anyio.abc import ObjectSendStream, TaskGroup
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from pensyve.capture.learning import learn_recent
from pensyve.client import Client, open_client
from pensyve.config import Settings, find_home
from pensyve.errors import PensyveError
from pensyve.hooks.dispatch import answer
from pensyve.hooks.task import note_stored
from pensyve.hosts.table import project_folder, session_of
from pensyve.mcp.server import RequestContext, build_server
from pensyve.models.writes import EpisodeEnded, Stored
from pensyve.problems import Problems, summary

_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<half>u[dD][89a-fA-F]\w\w)|.)")

_PATIENCE = 10.0

_UPKEEP_EVERY = 600.0


def whole_characters(line: str) -> str:
    """A host in JavaScript that cuts a command's output inside an emoji sends a lone surrogate."""
    if "\\ud" not in line and "\\uD" not in line:
        return line
    return _ESCAPE.sub(lambda escape: r"\ufffd" if escape["half"] else escape[0], line)


class HostLines(anyio.AsyncFile[str]):
    """The host's lines, mended where the SDK would refuse a whole message over half a character."""

    def __init__(self) -> None:
        super().__init__(open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115

    async def readline(self) -> str:
        return whole_characters(await super().readline())


class _Calls(ObjectSendStream[SessionMessage]):
    """The stream of replies, which knows the requests that still wait for one."""

    def __init__(self, writer: Any) -> None:
        self._writer = writer
        self._open: set[object] = set()
        self._changed = anyio.Event()

    def received(self, message: types.JSONRPCMessage) -> None:
        if isinstance(message, types.JSONRPCRequest):
            self._open.add(str(message.id))
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            self._open.discard(str((message.params or {}).get("requestId")))

    async def answered(self) -> None:
        while self._open:
            self._changed = anyio.Event()
            await self._changed.wait()

    async def send(self, item: SessionMessage) -> None:
        await self._writer.send(item)
        if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
            self._open.discard(str(item.message.id))
            self._changed.set()

    async def aclose(self) -> None:
        await self._writer.aclose()


async def run_to_the_end(server: Server[Any], reader: AsyncIterable[SessionMessage | Exception], writer: Any) -> None:
    """Answer what was asked before the input ended. The SDK would cancel those calls at once."""
    calls = _Calls(writer)
    forward, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
    async with anyio.create_task_group() as tasks, forward:
        tasks.start_soon(server.run, requests, calls, server.create_initialization_options())
        async for item in reader:
            if isinstance(item, SessionMessage):
                calls.received(item.message)
            await forward.send(item)
        with anyio.move_on_after(_PATIENCE):
            await calls.answered()


class Workstation:
    """The server's connection to the memory. It opens at first use, so that a bad setting is an answer, not a crash."""

    def __init__(self, background: TaskGroup) -> None:
        self._background = background
        self._client: Client | None = None
        self._config_stamp = 0
        self._session = str(uuid.uuid4())
        self._folder = project_folder({}) or Path.cwd()
        self._upkeep_due = 0.0
        self._started_at = datetime.now(UTC)

    async def client_for(self, context: RequestContext) -> Client:
        meta: Mapping[str, Any] = context.meta or {}
        client = await self.client_at(project_folder(meta))
        return client.acting(session=(session_of(meta) or self._session)[:200])

    async def client_at(self, folder: Path | None) -> Client:
        return await self.connected().at(folder or self._folder)

    async def on_hook(self, context: RequestContext, event: dict[str, Any]) -> dict[str, Any]:
        return await answer(event, self.client_at, self.later, context.meta or {})

    def on_reply(self, client: Client, reply: object) -> None:
        if isinstance(reply, Stored):
            note_stored(reply.id)
        elif isinstance(reply, EpisodeEnded):
            self.later(lambda: client.backend.extract(client.caller))
            self._learn(self.connected())

    def connected(self) -> Client:
        # `pensyve config` takes effect at once for what may change while a server runs.
        stamp = _modified(find_home() / "config.toml")
        if self._client is None:
            self._client = open_client(Settings.load())
        elif stamp != self._config_stamp:
            fresh = Settings.load()
            live = {name: getattr(fresh, name) for name in ("capture", "inject", "projects")}
            self._client = replace(self._client, settings=self._client.settings.model_copy(update=live))
        self._config_stamp = stamp
        # Calls drive the upkeep rather than a timer, so an idle server uses no CPU.
        if anyio.current_time() >= self._upkeep_due:
            self._upkeep_due = anyio.current_time() + _UPKEEP_EVERY
            client = self._client
            self.later(lambda: client.backend.keep_up(client.caller))
            self._learn(client)
        return self._client

    def _learn(self, client: Client) -> None:
        # A host that starts a server has begun a new conversation, which should have the last one's lessons.
        self.later(lambda: learn_recent(client, finished_before=self._started_at))

    def later(self, job: Callable[[], Awaitable[object]]) -> None:
        """Run a job that no reply waits for. Its failure is told at the next hook."""

        async def run() -> None:
            try:
                await job()
            except Exception as error:
                Problems(find_home()).record(summary(error))

        self._background.start_soon(run)

    async def close(self) -> None:
        if self._client:
            await self._client.backend.close()


async def serve(*, with_hooks: bool) -> None:
    async with anyio.create_task_group() as background:
        workstation = Workstation(background)
        server = build_server(workstation.client_for, workstation.on_hook if with_hooks else None, workstation.on_reply)
        async with HostLines() as lines, stdio_server(lines) as (reader, writer):
            try:
                workstation.connected()
            except (PensyveError, OSError) as error:
                Problems(find_home()).record(summary(error))
            await run_to_the_end(server, reader, writer)
        background.cancel_scope.cancel()
    await workstation.close()


def _modified(file: Path) -> int:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return 0
