"""OpenCode's hook events, which the plugin's module gives in the shared format."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pensyve.files import printable
from pensyve.hosts.events import FileEdit, FileRead, HookEvent, HookOutput, ShellCall, ToolCall
from pensyve.hosts.hook_format import field, read_event, write_reply
from pensyve.hosts.host import Fields, Host
from pensyve.hosts.json_lines import Json, as_object
from pensyve.hosts.opencode.transcript import EDITORS, SessionTranscript, database_path, edits, finished_run
from pensyve.hosts.transcript import Transcript

if TYPE_CHECKING:
    from pensyve.hosts.files import HostFiles
    from pensyve.hosts.installer import Installer


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    restarts_after_compaction = True
    boilerplate = ("The following tool was executed by the user|Continue if you have next steps",)

    def event(self, fields: Fields, meta: Fields) -> HookEvent:
        return replace(read_event(fields, _tool_call(fields)), transcript_path=printable(database_path()))

    def reply(self, event: HookEvent, output: HookOutput) -> Json:
        return write_reply(event, output)

    def transcript(self, path: Path, conversation: str) -> Transcript:
        return SessionTranscript(path, conversation)

    def files(self) -> HostFiles:
        from pensyve.hosts.opencode.files import OpenCodeFiles

        return OpenCodeFiles()

    def installer(self, program: str) -> Installer:
        from pensyve.hosts.opencode.installer import OpenCodeInstaller

        return OpenCodeInstaller(self, program)


def _tool_call(fields: Fields) -> ToolCall | None:
    tool, arguments = field(fields, "tool_name"), as_object(fields.get("tool_input"))
    if tool == "bash" and (command := field(arguments, "command")):
        return ShellCall(command, lambda: finished_run(command, field(fields, "output"), fields.get("exit_code")))
    if tool == "read" and (path := field(arguments, "filePath")):
        return FileRead((path,))
    return FileEdit(tuple(printable(edit.path) for edit in edits(arguments))) if tool in EDITORS else None
