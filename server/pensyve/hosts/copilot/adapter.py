"""GitHub Copilot CLI's hook events and MCP calls. The manifest uses the event names that bring the shared fields."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pensyve.files import printable
from pensyve.hosts.copilot.transcript import LINE_FORMAT, CopilotTranscript, edits, finished_run
from pensyve.hosts.events import FileEdit, FileRead, HookEvent, HookOutput, ShellCall, ToolCall
from pensyve.hosts.hook_format import field, read_event, write_reply
from pensyve.hosts.host import Fields, Host
from pensyve.hosts.json_lines import Json, as_object
from pensyve.hosts.transcript import Transcript

if TYPE_CHECKING:
    from pensyve.hosts.files import HostFiles
    from pensyve.hosts.installer import Installer


class Copilot(Host):
    name = "copilot"
    title = "GitHub Copilot CLI"
    manifest_folders = (".github/plugin",)
    line_format = LINE_FORMAT
    wrapper_tags = ("current_datetime|tagged_files",)

    def event(self, fields: Fields, meta: Fields) -> HookEvent:
        event = read_event(fields, _tool_call(fields))
        if event.agent_id:
            # A subagent has a session of its own, whose prompt is its task.
            moment = "subagent_start" if event.moment == "prompt" else event.moment
            event = replace(event, moment=moment, session_id=field(fields, "parent_agent_id") or event.session_id)
        # Only some events name the transcript.
        folder = self._session_folder(event.session_id)
        return replace(
            event,
            transcript_path=printable(folder / "events.jsonl") if folder else "",
            start_reason="startup" if event.start_reason == "new" else event.start_reason,
        )

    def reply(self, event: HookEvent, output: HookOutput) -> Json:
        """Copilot shows no `systemMessage`, so the launcher prints it as progress."""
        if event.moment == "before_tool":
            # The reason for a hold is printed whole.
            return write_reply(event, replace(output, message="") if output.hold else output)
        reply = {"systemMessage": output.message, "additionalContext": output.context}
        return {key: text for key, text in reply.items() if text}

    def transcript(self, path: Path, conversation: str) -> Transcript:
        return CopilotTranscript(path)

    def files(self) -> HostFiles:
        from pensyve.hosts.copilot.files import CopilotFiles

        return CopilotFiles()

    def installer(self, program: str) -> Installer:
        from pensyve.hosts.copilot.installer import CopilotInstaller

        return CopilotInstaller(self, program)

    def project_folder(self, meta: Fields) -> Path | None:
        """Copilot starts the server in the plugin's folder and offers no roots, but it records the session's folder."""
        if not (folder := self._session_folder(self.session(meta) or "")):
            return None
        from pensyve.hosts.copilot.files import recorded_folder

        return recorded_folder(folder)

    def session(self, meta: Fields) -> str | None:
        """Each session starts a server of its own. Its shells have the session's id too, but no plugin's folder."""
        return os.environ.get("COPILOT_AGENT_SESSION_ID") if "COPILOT_PLUGIN_ROOT" in os.environ else None

    def _session_folder(self, session: str) -> Path | None:
        return self.files().home / "session-state" / session if re.fullmatch(r"[\w-]{1,200}", session) else None


def _tool_call(fields: Fields) -> ToolCall | None:
    tool, given = field(fields, "tool_name").lower(), fields.get("tool_input")
    arguments = as_object(given)
    if tool in ("bash", "powershell") and (command := field(arguments, "command")):
        return ShellCall(command, lambda: finished_run(command, _result(fields)))
    if tool == "read" and (path := field(arguments, "path")):
        return FileRead((path,))
    if tool in ("edit", "write", "apply_patch"):
        return FileEdit(tuple(printable(edit.path) for edit in edits(given)))
    return None


def _result(fields: Fields) -> str:
    return field(as_object(fields.get("tool_result")), "text_result_for_llm")
