"""Codex's hook events and MCP calls."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pensyve.files import folder_at, local_path
from pensyve.hosts.codex import subagents
from pensyve.hosts.codex.transcript import (
    LINE_FORMAT,
    SHELL_TOOLS,
    command_line,
    recorded_run,
    unwrap_output,
)
from pensyve.hosts.events import Delegation, FileEdit, HookEvent, HookOutput, ShellCall, ToolCall
from pensyve.hosts.hook_format import encodable, field, patched_files, read_event, write_reply
from pensyve.hosts.host import Fields, Host
from pensyve.hosts.json_lines import Json, JsonLinesTranscript, as_object
from pensyve.hosts.transcript import Run, Transcript

if TYPE_CHECKING:
    from pensyve.hosts.extractor import HostExtractor
    from pensyve.hosts.files import HostFiles
    from pensyve.hosts.installer import Installer

# Codex sends the project's folder with each call only to a server that advertises this.
_SANDBOX_STATE = "codex/sandbox-state-meta"


class Codex(Host):
    name = "codex"
    title = "Codex CLI"
    manifest_folders = (".agents", ".codex-plugin")
    mcp_capabilities = (_SANDBOX_STATE,)
    line_format = LINE_FORMAT
    restarts_after_compaction = vouches_for_prompts = can_extract = True
    wrapper_tags = (
        "environment_context|INSTRUCTIONS|permissions instructions|hook_[a-z]+|turn_aborted|user_shell_command",
        "user_action|skill|image|collaboration_mode|oai-mem-citation",
    )
    insertions = (
        # What its editor extension says of the open files.
        r"\A\s*# (?s:.*?)^## My request(?: for \w+)?:",
        r"^# AGENTS\.md instructions\b.*$|\[Pasted Content[^\]\n]{0,500}+\]",
    )
    boilerplate = (
        "Another language model started to solve|Warning: apply_patch was|You are performing a CONTEXT CHECKPOINT",
        r"Generate a file named AGENTS\.md",
    )

    def event(self, fields: Fields, meta: Fields) -> HookEvent:
        event = read_event(fields, _tool_call(fields))
        # A subagent's commands come with the parent's session_id; only the thread tells them apart.
        thread = field(meta, "threadId")
        return replace(event, agent_id=thread) if not event.agent_id and thread != event.session_id else event

    def reply(self, event: HookEvent, output: HookOutput) -> Json:
        # Its terminal prints the reason for a hold whole.
        return write_reply(event, replace(output, message="") if output.hold else output)

    def transcript(self, path: Path, conversation: str) -> Transcript:
        return JsonLinesTranscript(path, [LINE_FORMAT])

    def files(self) -> HostFiles:
        from pensyve.hosts.codex.files import CodexFiles

        return CodexFiles()

    def installer(self, program: str) -> Installer:
        from pensyve.hosts.codex.installer import CodexInstaller

        return CodexInstaller(self, program)

    def extractor(self, program: str, folder: Path) -> HostExtractor:
        from pensyve.hosts.codex.extractor import CodexExtractor

        return CodexExtractor(self, program, folder)

    def recognises(self, fields: Fields, meta: Fields) -> bool:
        return (
            Path(field(fields, "transcript_path")).name.startswith("rollout-")
            or field(fields, "tool_name").lower() in ("apply_patch", *SHELL_TOOLS)
            or bool(self.session(meta))
        )

    def delegations(self, event: HookEvent) -> list[Delegation]:
        return subagents.delegations(local_path(event.transcript_path), event.agent_id)

    def called_by_model(self, meta: Fields) -> bool:
        return "callId" in meta

    def project_folder(self, meta: Fields) -> Path | None:
        """Codex starts the server in the plugin's folder, and names the project in each call."""
        sandbox, turn = meta.get(_SANDBOX_STATE), meta.get("x-codex-turn-metadata")
        if isinstance(sandbox, dict) and isinstance(place := sandbox.get("sandboxCwd"), str):
            return folder_at(place) if place.startswith("file:") else local_path(place)
        if isinstance(turn, dict) and isinstance(workspaces := turn.get("workspaces"), dict) and workspaces:
            return local_path(next(iter(workspaces)))
        return None

    def session(self, meta: Fields) -> str | None:
        return field(meta, "threadId") or None


def _tool_call(fields: Fields) -> ToolCall | None:
    tool, arguments = field(fields, "tool_name").lower(), as_object(field(fields, "tool_input"))
    command = encodable(command_line(arguments.get("command") or arguments.get("cmd")))
    if tool == "apply_patch":
        return FileEdit(patched_files(command))
    if command and tool in ("", "bash", *SHELL_TOOLS):
        return ShellCall(command, lambda: _result(command, fields))
    return None


def _result(command: str, fields: Fields) -> Run:
    output, code = unwrap_output(field(fields, "tool_response"))
    rollout = field(fields, "transcript_path")
    if code is None and rollout and (recorded := recorded_run(local_path(rollout), field(fields, "tool_use_id"))):
        return replace(recorded, command=command)
    return Run(command, output, code)
