"""What is kept of a conversation from one hook to the next, in a file of its own."""

from __future__ import annotations

import hashlib
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from pathlib import Path
from weakref import WeakValueDictionary

import anyio
from pydantic import BaseModel, ValidationError

from pensyve.hosts.events import HookEvent
from pensyve.problems import DAY
from pensyve.state_files import read_state, state_folder, write_state

_KEPT = 30 * DAY

# Parallel tool calls bring parallel hooks.
_locks: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()


class Conversation(BaseModel):
    """What one conversation or subagent has been shown. Ids and hashes only: erasure does not reach here."""

    shown: list[str] = []
    """Memories that are in the model's context."""
    shown_at_command: list[str] = []
    """Those of them that were shown for their trigger."""
    briefing_due: str = ""
    """Why the conversation started, until its briefing has been given."""
    subagents: dict[str, str] = {}
    """The subagent that each delegating call is taken to have started."""
    compacted_at: datetime | None = None
    opened: list[str] = []
    """Hashes of the paths whose notes have been given."""
    code_holds: list[str] = []
    """Lessons whose code was as they describe it, when it was last looked at."""
    told_changed: list[str] = []
    """Lessons whose code an edit was said to have changed. Compaction does not reset this."""
    held: list[str] = []
    """Rules that have held their command. Compaction does not reset this."""
    last_failure: str = ""
    """A hash of the failure whose fix was shown last."""
    shown_before: dict[str, list[str]] = {}
    """The memories that came before each command that is still running, by a hash of the command."""
    learned: list[str] = []
    """Rules that were captured after Stop had replied, and that the user has yet to hear of."""


@asynccontextmanager
async def conversation_of(home: Path, event: HookEvent) -> AsyncIterator[Conversation]:
    if not event.session_id:
        yield Conversation()
        return
    file = _name_of(event)
    lock = _locks.setdefault(file, anyio.Lock(fast_acquire=True))
    async with lock:
        try:
            conversation = Conversation.model_validate_json(read_state(home, file))
        except ValidationError:
            conversation = Conversation()
        before = conversation.model_dump_json()
        yield conversation
        if (after := conversation.model_dump_json()) != before:
            write_state(home, file, after)


def missed_start_file(home: Path, event: HookEvent) -> Path:
    """Where the plugin's launcher leaves the reason for a start that it had to answer without the server."""
    return (state_folder(home) / _name_of(event)).with_suffix(".missed")


def _name_of(event: HookEvent) -> str:
    name = hashlib.sha256(f"{event.session_id}/{event.agent_id}".encode()).hexdigest()[:32]
    return f"conversations/{name}.json"


def drop_old_conversations(home: Path) -> None:
    for file in (state_folder(home) / "conversations").glob("*"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _KEPT:
                file.unlink()
