"""Codex's rollout records as steps.

Three generations are read: bare model items, the same inside `response_item` beside `event_msg` events, and
`item_completed` events. One file may record a thing in several of these ways.
"""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from pensyve.hosts.hook_format import PATCHED_FILE
from pensyve.hosts.json_lines import Json, LineFormat, as_blocks, as_object, as_text, read_lines
from pensyve.hosts.transcript import Answer, Edit, Header, OnBranch, Prompt, Run, Shown, Step, TurnEnd, Working

SHELL_TOOLS = {"shell", "shell_command", "exec_command", "container.exec", "local_shell"}
_HEADER = re.compile(
    r"\A(?:(?:Chunk ID|Wall time|Exit code|Process (?:exited|running)|Original token count|Total output lines)"
    r"[^\n]*\n)+(?:Output:\n?)?"
)
_EXIT_CODE = re.compile(r"(?:Exit code:|Process exited with code) (-?\d+)")
_SESSION = re.compile(r"Process running with session ID (\d+)")
_POWERSHELL = re.compile(r"(?i)\b(?:pwsh|powershell)(?:\.exe)?$")
_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_BARE_ITEMS = ("message", "function_call", "function_call_output", "reasoning", "local_shell_call")
_REMEMBERED_CALLS = 256
_RECENT_BYTES = 4 * 2**20


def unwrap_output(output: object) -> tuple[str, int | None]:
    """A shell tool's own output and its exit code, out of whichever wrapper Codex gave the model."""
    text = as_text(output)
    wrapper = as_object(output) or as_object(text)
    code = as_object(wrapper.get("metadata")).get("exit_code", wrapper.get("exit_code"))
    if isinstance(code, int):
        streams = [wrapper.get("stdout"), wrapper.get("stderr")]
        return as_text(wrapper.get("output") or wrapper.get("aggregated_output") or streams), code
    if header := _HEADER.match(text):
        stated = _EXIT_CODE.search(header[0])
        return text[header.end() :], int(stated[1]) if stated else None
    return text, None


def recorded_run(rollout: Path, call_id: str) -> Run | None:
    """A command that has just finished. Codex gives hooks no exit code, but has written it to the rollout."""
    if not call_id or not rollout.is_file():
        return None
    with rollout.open("rb") as file:
        start = file.seek(max(0, rollout.stat().st_size - _RECENT_BYTES))
        tail = file.read()
    if (found := tail.find(call_id.encode())) < 0:
        return None
    reader = CodexReader()
    lines = read_lines(rollout, start + tail.rfind(b"\n", 0, found) + 1)
    events = (event for line in lines for event in reader.steps(line.record or {}))
    return next((event for event in events if isinstance(event, Run) and event.call_id == call_id), None)


class CodexReader:
    """Pairs each tool call with its output, and reports a call once however often it is recorded."""

    def __init__(self) -> None:
        self._calls: dict[str, tuple[str, str]] = {}
        self._reported: dict[str, None] = {}
        self._latest: Step | None = None

    def steps(self, record: Json) -> Iterator[Step]:
        for event in self._record(record):
            self._latest = self._latest if isinstance(event, Shown) else event
            yield event

    def _record(self, record: Json) -> Iterator[Step]:
        payload = as_object(record.get("payload"))
        match record.get("type"):
            case "session_meta" if branch := as_text(as_object(payload.get("git")).get("branch")):
                yield OnBranch(branch)
            case "event_msg" if payload.get("type") == "item_completed":
                yield from self._event(as_object(payload.get("item")))
            case "event_msg":
                yield from self._event(payload)
            case "response_item":
                yield from self._model_item(payload)
            case _:
                yield from self._model_item(record)
        for table in (self._calls, self._reported):
            while len(table) > _REMEMBERED_CALLS:
                del table[next(iter(table))]

    def _event(self, event: Json) -> Iterator[Step]:
        text = as_text(event.get("message") or event.get("content"))
        call_id = as_text(event.get("call_id") or event.get("id"))
        match event.get("type"):
            case "user_message" | "UserMessage" if event.get("kind") in (None, "plain"):
                yield Prompt(text)
            case "agent_message" | "AgentMessage" if event.get("phase") != "commentary":
                yield Answer(text)
            case "exec_command_end" | "CommandExecution":
                yield Working()
                command = command_line(event.get("command")) or self._calls.get(call_id, ("", ""))[1]
                output, code = unwrap_output(event)
                if command and code is not None and event.get("status") != "declined" and self._first(call_id):
                    yield Run(command, output, code, call_id)
            case "patch_apply_end" | "FileChange":
                yield Working()
                applied = event.get("success", True) and event.get("status") not in ("failed", "declined")
                if applied and (changes := as_object(event.get("changes"))) and self._first(call_id):
                    for path, change in changes.items():
                        yield _edit(path, as_text(as_object(change).get("unified_diff")))
            case "mcp_tool_call_end" | "McpToolCall":
                tool = as_text(as_object(event.get("invocation", event)).get("tool"))
                result = as_object(event.get("result"))
                if tool.startswith("pensyve_"):
                    yield Shown(as_text(as_object(result.get("Ok", result)).get("content")))
            case "turn_aborted":
                yield Working()
            case "task_complete":
                if (last := as_text(event.get("last_agent_message"))) and Answer(last) != self._latest:
                    yield Answer(last)
                yield TurnEnd()

    def _model_item(self, item: Json) -> Iterator[Step]:
        call_id = as_text(item.get("call_id") or item.get("id"))
        match item.get("type"), item.get("role"):
            case "message", "user":
                yield Prompt(as_text(as_blocks(item.get("content"))))
            case "message", "assistant" if item.get("phase") != "commentary":
                yield Answer(as_text(item.get("content")))
            case "message", "developer":
                yield Shown(as_text(item.get("content")))
            case "function_call" | "custom_tool_call" | "local_shell_call", _:
                yield Working()
                self._call(call_id, item)
            case "function_call_output" | "custom_tool_call_output", _:
                yield from self._output(call_id, item.get("output"))

    def _call(self, call_id: str, item: Json) -> None:
        name = as_text(item.get("name")) or "local_shell"
        raw = item.get("arguments") or item.get("input") or item.get("action")
        arguments = as_object(raw)
        if name in SHELL_TOOLS:
            self._calls[call_id] = "shell", command_line(arguments.get("command") or arguments.get("cmd"))
        elif name == "apply_patch":
            self._calls[call_id] = "shell", as_text(arguments.get("input") or raw)
        elif name == "write_stdin" and (running := self._calls.pop(f"session {arguments.get('session_id')}", None)):
            self._calls[call_id] = running
        elif "pensyve_" in name:
            self._calls[call_id] = "memory", ""

    def _output(self, call_id: str, output: object) -> Iterator[Step]:
        tool, command = self._calls.pop(call_id, ("", ""))
        if tool == "memory":
            yield Shown(as_text(output))
        if not command:
            return
        text, code = unwrap_output(output)
        if running := _SESSION.search(as_text(output)[:200]):
            self._calls[f"session {running[1]}"] = tool, command
        elif "*** Begin Patch" in command:
            if not code and (code == 0 or "Success" in text) and self._first(call_id):
                _, *sections = PATCHED_FILE.split(command)
                yield from map(_edit, sections[::2], sections[1::2])
        elif code is not None and self._first(call_id):
            yield Run(command, text, code, call_id)

    def _first(self, call_id: str) -> bool:
        seen = bool(call_id) and call_id in self._reported
        self._reported[call_id] = None
        return not seen


def command_line(command: object) -> str:
    """The command as the agent wrote it, without the `bash -lc` or `pwsh -Command` that Codex puts around it."""
    if not isinstance(command, list):
        return as_text(command)
    words = [as_text(word) for word in command]
    if len(words) > 2 and _POWERSHELL.search(words[0]) and words[-2].lower() in ("-c", "-command"):
        return words[-1]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") and words[0].endswith("sh") else shlex.join(words)


def _edit(path: str, diff: str) -> Edit:
    lines = [line for line in diff.splitlines() if not line.startswith(("--- ", "+++ "))]
    before, after = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "-+")
    # With nothing replaced this may be a whole new file, which is not ours to keep.
    return Edit(path.strip(), before, after if "@@" in diff else "")


def _owns(record: Json) -> bool:
    kind = record.get("type")
    return (
        (kind in _ENVELOPES and "payload" in record)
        or record.get("record_type") == "state"
        or (kind in _BARE_ITEMS and ("role" in record or "call_id" in record))
        or (kind is None and {"id", "timestamp"} <= record.keys() <= {"id", "timestamp", "instructions", "git", "cwd"})
    )


def _header(record: Json) -> Header:
    if record.get("type") in ("session_meta", "turn_context", None):
        meta = as_object(record.get("payload")) or record
        subagent = meta.get("thread_source") == "subagent" or "subagent" in as_object(meta.get("source"))
        scripted = meta.get("source") in ("exec", "mcp") or meta.get("originator") == "codex_exec"
        return Header(as_text(meta.get("session_id") or meta.get("id")), as_text(meta.get("cwd")), subagent, scripted)
    stated = re.search(r"<cwd>(.+?)</cwd>|Current working directory: (.+)", as_text(record.get("content"))[:2_000])
    return Header(cwd=(stated[1] or stated[2]) if stated else "")


LINE_FORMAT = LineFormat(_owns, _header, CodexReader)
