"""Claude Code's hook events and MCP calls."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from pensyve.files import local_path
from pensyve.hosts.claude import subagents
from pensyve.hosts.claude.transcript import EDITORS, LINE_FORMAT, SHELLS, failed_run, is_scripted
from pensyve.hosts.events import Delegation, FileEdit, FileRead, HookEvent, HookOutput, ShellCall, ToolCall
from pensyve.hosts.hook_format import field, read_event, write_reply
from pensyve.hosts.host import Fields, Host
from pensyve.hosts.json_lines import Json, JsonLinesTranscript, as_blocks, as_object, as_text, read_lines
from pensyve.hosts.transcript import Run, Transcript

if TYPE_CHECKING:
    from pensyve.hosts.extractor import HostExtractor
    from pensyve.hosts.files import HostFiles
    from pensyve.hosts.installer import Installer

_PROJECT = "CLAUDE_PROJECT_DIR"
_ENTRYPOINT = "CLAUDE_CODE_ENTRYPOINT"
# A command's two streams come as JSON, which is cut short when long.
_STREAMS = re.compile(r'\{\s*"(?:stdout|stderr|interrupted)"')


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    manifest_folders = (".claude-plugin",)
    line_format = LINE_FORMAT
    restarts_after_compaction = vouches_for_prompts = can_extract = True
    wrapper_tags = (
        "system[-_]reminder|(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)|ide_[a-z_]+|[a-z-]+-hook",
        "teammate-message|persisted-output|tool_use_error|tool_result|function_(?:calls|results)",
    )
    insertions = (r"\[(?:Request interrupted|Image(?: #\d|: )|Pasted text)[^\]\n]{0,500}+\]",)
    boilerplate = (
        "Caveat: The messages below|This session is being continued from|Base directory for this skill",
        r"Stop hook feedback|API Error\b|No response requested|Your task is to create a detailed summary|Warmup\Z",
        r"Please analyze this codebase and create a CLAUDE\.md|Continue from where you left off",
    )

    def event(self, fields: Fields, meta: Fields) -> HookEvent:
        return read_event(fields, _tool_call(fields))

    def reply(self, event: HookEvent, output: HookOutput) -> Json:
        return write_reply(event, output)

    def transcript(self, path: Path, conversation: str) -> Transcript:
        return JsonLinesTranscript(path, [LINE_FORMAT])

    def files(self) -> HostFiles:
        from pensyve.hosts.claude.files import ClaudeFiles

        return ClaudeFiles()

    def installer(self, program: str) -> Installer:
        from pensyve.hosts.claude.installer import ClaudeInstaller

        return ClaudeInstaller(self, program)

    def extractor(self, program: str, folder: Path) -> HostExtractor:
        from pensyve.hosts.claude.extractor import ClaudeExtractor

        return ClaudeExtractor(self, program, folder)

    def recognises(self, fields: Fields, meta: Fields) -> bool:
        name, response = field(fields, "hook_event_name"), field(fields, "tool_response")
        if name == "PostToolUseFailure" or field(fields, "tool_name").lower() in ("read", "powershell", *EDITORS):
            return True
        if name == "PostToolUse":
            return bool(_STREAMS.match(response)) and "exit_code" not in as_object(response)
        return bool(fields.get("transcript_path") or os.environ.get(_PROJECT))

    def runs_skill(self, prompt: str) -> bool:
        return bool(re.match(r"/pensyve(?:\s|$)", prompt) and os.environ.get(_PROJECT))

    def delegations(self, event: HookEvent) -> list[Delegation]:
        return subagents.delegations(local_path(event.transcript_path), event.agent_id, event.agent_type)

    def called_by_model(self, meta: Fields) -> bool:
        return "claudecode/toolUseId" in meta

    def is_scripted(self, event: HookEvent) -> bool:
        # At the first prompt there is no transcript yet.
        return is_scripted(os.environ.get(_ENTRYPOINT, "")) or super().is_scripted(event)

    def was_typed(self, event: HookEvent) -> bool:
        return _ENTRYPOINT in os.environ and not self.is_scripted(event) and not _was_scheduled(event)

    def project_folder(self, meta: Fields) -> Path | None:
        return Path(folder) if (folder := os.environ.get(_PROJECT)) else None


def _was_scheduled(event: HookEvent) -> bool:
    """The model can schedule a prompt, which then reaches the hook as if typed. Its tool call gives it away."""
    path, prompt = local_path(event.transcript_path), event.prompt.strip()
    for line in read_lines(path) if path.is_file() else []:
        blocks = as_blocks(as_object((line.record or {}).get("message")).get("content"))
        given = [as_object(block.get("input")) for block in blocks if block.get("type") == "tool_use"]
        if any(prompt in as_text(each.get(name)) for each in given for name in ("prompt", "message", "args")):
            return True
    return False


def _tool_call(fields: Fields) -> ToolCall | None:
    tool, arguments = field(fields, "tool_name").lower(), as_object(field(fields, "tool_input"))
    if tool in ("", *SHELLS) and (command := field(arguments, "command")):
        return ShellCall(command, lambda: _result(command, fields))
    path = field(arguments, "file_path") or field(arguments, "notebook_path")
    if path and fields.get("hook_event_name") != "PostToolUseFailure":
        return FileRead((path,)) if tool == "read" else FileEdit((path,)) if tool in EDITORS else None
    return None


def _result(command: str, fields: Fields) -> Run | None:
    if field(fields, "is_interrupt").lower() == "true":
        return None
    if fields.get("hook_event_name") == "PostToolUseFailure":
        return failed_run(command, field(fields, "error"))
    if not _STREAMS.match(response := field(fields, "tool_response")):
        return Run(command, response, None)
    result = as_object(response)
    if result.get("interrupted") or result.get("backgroundTaskId"):
        return None
    # PostToolUse comes only for a command that succeeded.
    return Run(command, as_text([result.get("stdout"), result.get("stderr")]), 0)
