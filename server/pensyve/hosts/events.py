"""A hook's event and its answer, in terms common to all hosts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pensyve.files import local_path
from pensyve.hosts.transcript import Run

Moment = Literal[
    "session_start", "subagent_start", "prompt", "before_tool", "after_tool", "turn_end", "before_compaction"
]


@dataclass(frozen=True)
class ShellCall:
    command: str
    result: Callable[[], Run | None]
    """After the call, its run; None if it was interrupted or has not finished. This may read a file."""


@dataclass(frozen=True)
class FileRead:
    paths: tuple[str, ...]
    """As the host gave them: absolute, or relative to the event's folder."""


@dataclass(frozen=True)
class FileEdit:
    paths: tuple[str, ...]


ToolCall = ShellCall | FileRead | FileEdit


@dataclass(frozen=True)
class Delegation:
    """A tool call that gives a task to a subagent."""

    call_id: str
    task: str


@dataclass(frozen=True)
class HookEvent:
    """A text that the host did not give is empty."""

    moment: Moment | None
    """None for an event that Pensyve does not answer."""
    name: str = ""
    """The host's own name for the event."""
    session_id: str = ""
    agent_id: str = ""
    """Set in a subagent, which shares its parent's `session_id`."""
    agent_type: str = ""
    cwd: str = ""
    transcript_path: str = ""
    transcript_host: str | None = None
    """The host that the manifest named. With none, the transcript is known by its content."""
    start_reason: str = ""
    """Why a session starts: `startup`, `resume`, or another word if its context was dropped."""
    prompt: str = ""
    last_answer: str = ""
    tool: ToolCall | None = None
    from_host: bool = False
    """Whether only the host can have sent it. The model can run `pensyve hook`, and can name a hidden tool."""

    @property
    def folder(self) -> Path | None:
        return local_path(self.cwd) if self.cwd else None

    @property
    def conversation(self) -> str | None:
        """The session's id as the store can keep it."""
        return self.session_id.strip()[:200] or None


@dataclass(frozen=True)
class HookOutput:
    context: str = ""
    """For the model."""
    hold: bool = False
    """Stop the tool call, with the context as the reason."""
    message: str = ""
    """For the user. The model does not see it."""
