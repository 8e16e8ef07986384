"""A host's event. Hosts send fields that are absent, null, empty or JSON in a string, and none of that is an error."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pensyve.capture.codex import SHELL_TOOLS, command_line
from pensyve.capture.lines import as_object
from pensyve.files import local_path
from pensyve.models.fields import Host


@dataclass(frozen=True)
class Event:
    """Each field has the hosts' own name, and is text: empty when absent, JSON when it was an object."""

    hook_event_name: str
    session_id: str
    agent_id: str
    cwd: str
    transcript_path: str
    source: str
    prompt: str
    last_assistant_message: str
    tool_name: str
    tool_input: str
    tool_use_id: str
    tool_response: str
    error: str
    is_interrupt: str

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Event:
        return cls(**{field.name: _text(given.get(field.name)) for field in fields(cls)})

    @property
    def folder(self) -> Path | None:
        return local_path(self.cwd) if self.cwd else None

    @property
    def transcript(self) -> Path | None:
        return local_path(self.transcript_path) if self.transcript_path else None

    @property
    def command(self) -> str:
        """The shell command of a tool event, or nothing if the tool is not the shell."""
        if self.tool_name.lower() not in ("", "bash", *SHELL_TOOLS):
            return ""
        arguments = as_object(self.tool_input)
        return _text(command_line(arguments.get("command") or arguments.get("cmd")))

    @property
    def host(self) -> Host:
        if Path(self.transcript_path).name.startswith("rollout-"):
            return "codex"
        return "claude" if self.transcript_path or os.environ.get("CLAUDE_PROJECT_DIR") else "codex"


def _text(value: object) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.replace("\0", " ").encode("utf-8", "replace").decode("utf-8")
