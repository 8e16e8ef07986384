"""At the end of a turn and before compaction: store what the transcript has gained, in time."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from pensyve.capture.backlog import Backlog, Checkpoint
from pensyve.client import Client
from pensyve.config import Settings
from pensyve.errors import InvalidInput, NotAllowed, PensyveError, Unavailable
from pensyve.files import local_path, printable
from pensyve.hooks import host_memories
from pensyve.hooks.conversation import conversation_of, drop_old_conversations
from pensyve.hooks.hook import Hook, Reply
from pensyve.hooks.task import end_turn
from pensyve.hosts.events import HookEvent
from pensyve.problems import DAY, summary
from pensyve.state_files import state_folder
from pensyve.workspace.git import current_branch
from pensyve.workspace.project import top_of

if TYPE_CHECKING:
    from pensyve.models.capture import Captured

_TIME_TO_REPLY = 0.5
_CATCH_UP_SECONDS = 1.5

_filling = threading.Lock()


async def capture_turn(hook: Hook) -> Reply:
    if hook.event.moment == "turn_end":
        end_turn(hook)
    reply = await _capture_transcript(hook)
    await host_memories.take_up(hook)
    if hook.event.moment == "turn_end":
        # Any sooner, and it would capture this turn itself, so that the user would not hear what was learned.
        hook.later(lambda: _sweep(hook.client))
    return reply


async def _capture_transcript(hook: Hook) -> Reply:
    # Slow to import, and the briefing comes through this module.
    from pensyve.hooks.rules import told

    checkpoint = follow(hook)
    if checkpoint is None or checkpoint.paused:
        return Reply()
    backlog, shown, answer = Backlog(hook.client.settings), list(hook.conversation.shown), hook.event.last_answer
    saved: list[Captured] = []
    with anyio.CancelScope(deadline=anyio.current_effective_deadline() - _TIME_TO_REPLY) as hurried:
        branch = await anyio.to_thread.run_sync(branch_of, hook, abandon_on_cancel=True)
        await backlog.capture(
            hook.client, checkpoint, embed=True, last_answer=answer, shown=shown, branch=branch, on_stored=saved.append
        )
    hook.later(lambda: _finish(hook.client, [checkpoint] if hurried.cancelled_caught else []))
    learned = [rule for batch in saved for rule in batch.learned]
    return Reply(message=told(hook, learned, [each for batch in saved for each in batch.withdrawn]))


def follow(hook: Hook) -> Checkpoint | None:
    """Note the conversation's transcript, so that it is caught up even if no Stop ever comes."""
    event, client = hook.event, hook.client
    if not event.transcript_path or event.agent_id:
        return None
    return Backlog(client.settings).follow(event, _folder(hook), capturing=client.here.captures)


def follow_unanswered(event: HookEvent) -> None:
    """The same for a hook that ran out of time, perhaps while it waited for git.

    Only git can tell which project's settings apply, so nothing is noted if any of them turns capture off.
    """
    if not event.transcript_path or event.agent_id:
        return
    with suppress(PensyveError, OSError):
        settings, folder = Settings.load(), event.folder or Path.cwd()
        if settings.captures and all(table.capture is not False for table in settings.projects.values()):
            Backlog(settings).follow(event, printable(top_of(folder) or folder.resolve()), capturing=True)


async def catch_up(hook: Hook) -> None:
    """Capture what crashes left: this project's now, for its briefing, and the rest after the reply."""
    follow(hook)
    backlog = Backlog(hook.client.settings)
    behind = backlog.behind()
    if not behind:
        return
    # The briefing is still worth giving from a store that cannot be written. Stop has recorded why, or the client.
    with anyio.move_on_after(_CATCH_UP_SECONDS), suppress(NotAllowed, Unavailable):
        for checkpoint in behind:
            if hook.client.here.captures and checkpoint.folder == _folder(hook):
                await _capture_earlier(hook.client, checkpoint)
    hook.later(lambda: _finish(hook.client, backlog.behind()))


def branch_of(hook: Hook) -> str | None:
    """This blocks while git runs."""
    return current_branch(hook.client.workspace.root) if hook.client.workspace else None


def _folder(hook: Hook) -> str:
    return printable(hook.client.workspace.root) if hook.client.workspace else hook.event.cwd


async def _sweep(client: Client) -> None:
    """Once a day, what would take too long at each start: going through the files of all past conversations."""
    with suppress(OSError):
        stamp = state_folder(client.settings.path) / "swept"
        if stamp.exists() and abs(time.time() - stamp.stat().st_mtime) < DAY:
            return
        stamp.touch(0o600)
        await anyio.to_thread.run_sync(drop_old_conversations, client.settings.path)
        if behind := await anyio.to_thread.run_sync(partial(Backlog(client.settings).behind, of_all=True)):
            await _finish(client, behind)


async def _capture_earlier(client: Client, checkpoint: Checkpoint) -> list[str]:
    """The ids of its rules. A transcript that is unreadable or refused holds up neither the briefing nor another."""
    saved: list[Captured] = []
    try:
        await Backlog(client.settings).capture(client, checkpoint, embed=False, on_stored=saved.append)
    except (InvalidInput, OSError) as error:
        client.problems.record(f"an earlier conversation was not captured: {summary(error)}")
    return [rule.id for batch in saved for rule in batch.learned]


async def _finish(client: Client, checkpoints: list[Checkpoint]) -> None:
    for checkpoint in checkpoints:
        folder = local_path(checkpoint.folder)
        if not folder.is_dir() or not (there := await client.at(folder)).here.captures:
            continue
        if learned := await _capture_earlier(there, checkpoint):
            event = HookEvent(None, session_id=checkpoint.conversation)
            async with conversation_of(client.settings.path, event) as conversation:
                conversation.learned += learned
    if not _filling.locked():
        # With no model yet, the server's upkeep fills them once it has one.
        with _filling, suppress(Unavailable):
            await client.backend.fill_vectors(client.caller)
