"""The server that a host starts: one process for one conversation or a few, ending when its input does."""

from __future__ import annotations

import uuid
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup

from pensyve.capture.learning import learn_recent
from pensyve.client import Client, open_client
from pensyve.config import Settings, find_home
from pensyve.errors import PensyveError
from pensyve.files import folder_at
from pensyve.hooks.dispatch import answer
from pensyve.hooks.task import note_stored
from pensyve.hosts.table import project_folder, read_event, session_of
from pensyve.mcp.calls import ToolResult, call_tool, compact
from pensyve.mcp.tools import HOOK_TOOL, TOOLS
from pensyve.mcp.wire import Wire
from pensyve.models.writes import EpisodeEnded, Stored
from pensyve.problems import Problems, summary
from pensyve.workspace.project import top_of

_UPKEEP_EVERY = 600.0
_MODEL_KEPT = 900.0


class Workstation:
    """The server's connection to the memory. It opens at first use, so that a bad setting is an answer, not a crash."""

    def __init__(self, background: TaskGroup) -> None:
        self._background = background
        self._client: Client | None = None
        self._config_stamp = 0
        self._session = str(uuid.uuid4())
        self._folder = project_folder({}) or Path.cwd()
        self._latest_folders: dict[str | None, Path] = {}
        """Where each conversation was at its last hook; under None, where the last one to send a hook was."""
        self._upkeep_due = 0.0
        self._started_at = datetime.now(UTC)

    async def client_for(self, meta: Mapping[str, Any], roots: Callable[[], Awaitable[list[str]]]) -> Client:
        named = project_folder(meta)
        if named is None and (offered := [folder_at(uri) for uri in await roots() if uri.startswith("file:")]):
            # Of several roots, the work is in the one where the server was started.
            named = self._folder if any(map(self._folder.is_relative_to, offered)) else offered[0]
        # A folder that the host named only when it started the server may have been left since.
        elif named == project_folder({}):
            named = self._latest_folders.get(session_of(meta)) or named
        client = await self.client_at(named)
        return client.acting(session=(session_of(meta) or self._session)[:200])

    async def client_at(self, folder: Path | None) -> Client:
        return await self.connected().at(folder or self._folder)

    async def on_hook(self, meta: Mapping[str, Any], event: dict[str, Any]) -> dict[str, Any]:
        _, asked = read_event(event, meta)
        if asked.folder and not asked.agent_id:
            folder = self._folder if _is_plain_subfolder(asked.folder, self._folder) else asked.folder
            self._latest_folders |= {None: folder, asked.session_id: folder}
        return await answer(event, self.client_at, self.later, meta)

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
            if local := self._client.backend.local:
                local.encoder.unload_after = _MODEL_KEPT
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

        def list_tools() -> list[dict[str, Any]]:
            return [tool.listed() for tool in TOOLS.values()] + [HOOK_TOOL] * with_hooks

        async def on_call(name: str, arguments: dict[str, Any], meta: dict[str, Any]) -> ToolResult:
            if with_hooks and name == HOOK_TOOL["name"]:
                return ToolResult(compact(await workstation.on_hook(meta, arguments)))
            connect = partial(workstation.client_for, meta, connection.roots)
            return await call_tool(name, arguments, connect, workstation.on_reply)

        connection = Wire(list_tools, on_call)
        try:
            workstation.connected()
        except (PensyveError, OSError) as error:
            Problems(find_home()).record(summary(error))
        await connection.serve()
        background.cancel_scope.cancel()
    await workstation.close()


def _is_plain_subfolder(folder: Path, start: Path) -> bool:
    """Outside git each folder is a project, but a `cd` into a subfolder is no move to other work."""
    return start != Path.home() and folder.is_relative_to(start) and not top_of(folder)


def _modified(file: Path) -> int:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return 0
