"""What one conversation, or one of its subagents, has been shown. Ids and hashes only: erasure does not reach here."""

from __future__ import annotations

import hashlib
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

import anyio
from pydantic import BaseModel, ValidationError

from pensyve.files import write_private
from pensyve.hooks.event import Event
from pensyve.problems import DAY, state_folder

_KEPT = 30 * DAY

# Parallel tool calls bring parallel hooks.
_locks: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()


class Conversation(BaseModel):
    shown: list[str] = []
    """Memories that are in the model's context."""
    shown_at_command: list[str] = []
    """Those of them that were shown for their trigger."""
    held: list[str] = []
    """Rules that have held their command. Compaction does not reset this."""
    last_failure: str = ""
    """A hash of the failure whose fix was shown last."""


@asynccontextmanager
async def conversation_of(home: Path, event: Event) -> AsyncIterator[Conversation]:
    if not event.session_id:
        yield Conversation()
        return
    name = hashlib.sha256(f"{event.session_id}/{event.agent_id}".encode()).hexdigest()[:32]
    file = state_folder(home) / "conversations" / f"{name}.json"
    lock = _locks.setdefault(name, anyio.Lock(fast_acquire=True))
    async with lock:
        try:
            conversation = Conversation.model_validate_json(file.read_bytes())
        except (OSError, ValidationError):
            conversation = Conversation()
        before = conversation.model_dump_json()
        yield conversation
        if (after := conversation.model_dump_json()) != before:
            write_private(file, after)


def drop_old_conversations(home: Path) -> None:
    for file in (state_folder(home) / "conversations").glob("*"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _KEPT:
                file.unlink()
