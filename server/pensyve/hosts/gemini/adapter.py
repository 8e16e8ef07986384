"""Gemini CLI's hook events."""

from __future__ import annotations

import re
import uuid
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pensyve.files import local_path
from pensyve.hosts.events import FileEdit, FileRead, HookEvent, HookOutput, Moment, ShellCall, ToolCall
from pensyve.hosts.gemini.transcript import EDITORS, HOOK_CONTEXT, LINE_FORMAT, SHELL, GeminiTranscript, finished_run
from pensyve.hosts.hook_format import encodable, field, read_event
from pensyve.hosts.host import Fields, Host
from pensyve.hosts.json_lines import Json, as_object, as_text
from pensyve.hosts.transcript import Transcript

if TYPE_CHECKING:
    from pensyve.hosts.files import HostFiles
    from pensyve.hosts.installer import Installer

_MOMENTS: dict[str, Moment] = {
    "SessionStart": "session_start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before_tool",
    "AfterTool": "after_tool",
    "AfterAgent": "turn_end",
    "PreCompress": "before_compaction",
}
# Any other may be a remote agent, which a hook cannot tell, and to which no memory may go.
_OWN_AGENTS = ("generalist", "codebase_investigator")
# With no terminal, the briefing is put at the front of the prompt.
_BRIEFING = re.compile(rf"\A{HOOK_CONTEXT.pattern}\s*")


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    line_format = LINE_FORMAT
    wrapper_tags = ("hook_context|session_context|state_snapshot|untrusted_context|loaded_context",)
    boilerplate = (r"System: Potential loop detected|I ran the following shell command:|Got it\. Thanks for the",)

    def __init__(self) -> None:
        self._waiting: dict[str, str] = {}
        """Gemini drops what is said before a tool call, so each conversation's waits here for the result."""

    def event(self, fields: Fields, meta: Fields) -> HookEvent:
        event = read_event(fields, _tool_call(fields))
        call = as_object(fields.get("tool_input")) if field(fields, "tool_name") == "invoke_agent" else {}
        if event.name == "BeforeTool" and (agent := field(call, "agent_name")) in _OWN_AGENTS:
            task = field(call, "prompt")
            return replace(event, moment="subagent_start", agent_id=uuid.uuid4().hex, agent_type=agent, prompt=task)
        return replace(event, moment=_MOMENTS.get(event.name), prompt=_BRIEFING.sub("", event.prompt))

    def reply(self, event: HookEvent, output: HookOutput) -> Json:
        reply: Json = {"systemMessage": output.message} if output.message else {}
        if output.hold:
            return reply | {"decision": "deny", "reason": output.context}
        if event.moment == "subagent_start":
            # A subagent has no hook of its own, so its briefing is added to its task.
            call = {"agent_name": event.agent_type, "prompt": f"{event.prompt}\n\n{output.context}"}
            changed = {"hookSpecificOutput": {"hookEventName": event.name, "tool_input": call}}
            return reply | changed if output.context else reply
        context = f"{self._waiting.pop(event.session_id, '')}\n{output.context}".strip()
        if context and event.moment in ("before_tool", "turn_end"):
            self._waiting[event.session_id] = context
        elif context:
            reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
        return reply

    def transcript(self, path: Path, conversation: str) -> Transcript:
        return GeminiTranscript(path)

    def last_compaction(self, event: HookEvent) -> datetime | None:
        """`PreCompress` comes before every request, whether or not anything is then compressed."""
        return GeminiTranscript(local_path(event.transcript_path)).last_compression()

    def files(self) -> HostFiles:
        from pensyve.hosts.gemini.files import GeminiFiles

        return GeminiFiles()

    def installer(self, program: str) -> Installer:
        from pensyve.hosts.gemini.installer import GeminiInstaller

        return GeminiInstaller(self, program)


def _tool_call(fields: Fields) -> ToolCall | None:
    tool, arguments = field(fields, "tool_name"), as_object(fields.get("tool_input"))
    response = as_object(fields.get("tool_response"))
    if tool == SHELL and (command := field(arguments, "command")):
        text = encodable(as_text(response.get("llmContent")))
        return ShellCall(command, lambda: finished_run(command, text))
    if (path := field(arguments, "file_path")) and not response.get("error"):
        return FileRead((path,)) if tool == "read_file" else FileEdit((path,)) if tool in EDITORS else None
    return None
