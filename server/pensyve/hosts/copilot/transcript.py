"""GitHub Copilot CLI's session events as steps. Those of a subagent lie among its parent's."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pensyve.hosts.hook_format import patched_files
from pensyve.hosts.json_lines import Json, JsonLinesTranscript, LineFormat, as_object, as_text, first_records
from pensyve.hosts.transcript import Answer, Edit, Header, OnBranch, Prompt, Run, Shown, Step, Working

_SHELLS = ("bash", "powershell")
_EDITORS = ("edit", "create", "apply_patch")
_ENDING = re.compile(r"<(?:shellId: \S{1,200} completed|exited) with exit code (-?[0-9]{1,10})>")
_OPEN_CALLS = 256
_OPENING_LINES = 40


def finished_run(command: str, result: str, call_id: str = "") -> Run | None:
    """None if the command still runs. What hooks added follows the line with the exit code."""
    if not (endings := list(_ENDING.finditer(result))):
        return None
    return Run(command, result[: endings[-1].start()].rstrip("\n"), int(endings[-1][1]), call_id)


def edits(given: object) -> list[Edit]:
    """What an editing tool's arguments change. `apply_patch` is given the bare patch."""
    arguments = as_object(given)
    if path := as_text(arguments.get("path")):
        return [Edit(path, as_text(arguments.get("old_str")), as_text(arguments.get("new_str")))]
    return [Edit(path) for path in patched_files(as_text(list(arguments.values()) or given))]


class CopilotReader:
    """Pairs each tool call with its result, which comes in a later record."""

    def __init__(self) -> None:
        self._calls: dict[str, tuple[str, object]] = {}

    def steps(self, record: Json) -> Iterator[Step]:
        data = as_object(record.get("data"))
        said = "" if record.get("agentId") or data.get("parentToolCallId") else as_text(data.get("content"))
        match record.get("type"):
            case "session.start" | "session.resume" | "session.context_changed":
                if branch := as_text(as_object(data.get("context", data)).get("branch")):
                    yield OnBranch(branch)
            case "user.message":
                # Skills, other agents and autopilot speak in the user's role too.
                if said and data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
                    yield Prompt(said)
            case "assistant.message" if said:
                yield Answer(said)
            case "hook.end":
                if context := as_text(as_object(data.get("output")).get("additionalContext")):
                    yield Shown(context)
            case "abort":
                yield Working()
            case "tool.execution_start":
                yield Working()
                self._calls[as_text(data.get("toolCallId"))] = as_text(data.get("toolName")), data.get("arguments")
                if len(self._calls) > _OPEN_CALLS:
                    del self._calls[next(iter(self._calls))]
            case "tool.execution_complete":
                yield from self._result(data)

    def _result(self, data: Json) -> Iterator[Step]:
        call_id = as_text(data.get("toolCallId"))
        name, arguments = self._calls.pop(call_id, ("", None))
        output = as_text(as_object(data.get("result")).get("content"))
        if not data.get("success"):
            yield Shown(as_text(as_object(data.get("error")).get("message")))
        elif name in _SHELLS and (run := finished_run(as_text(as_object(arguments).get("command")), output, call_id)):
            yield run
        elif name in _EDITORS:
            yield from edits(arguments)
        elif "pensyve_" in name:
            yield Shown(output)


def _owns(record: Json) -> bool:
    return "." in as_text(record.get("type")) and "data" in record and "parentId" in record


def _header(record: Json) -> Header:
    data = as_object(record.get("data"))
    return Header(as_text(data.get("sessionId")), as_text(as_object(data.get("context")).get("cwd")))


LINE_FORMAT = LineFormat(_owns, _header, CopilotReader)


class CopilotTranscript(JsonLinesTranscript):
    def __init__(self, path: Path) -> None:
        super().__init__(path, [LINE_FORMAT])

    def header(self) -> Header | None:
        header = super().header()
        return header and replace(header, scripted=self._is_scripted())

    def _is_scripted(self) -> bool:
        """The only sign is in the opening of what the model is told."""
        records = first_records(self.path, _OPENING_LINES)
        told = next((record for record in records if record.get("type") == "system.message"), {})
        return "non-interactive mode" in as_text(as_object(told.get("data")).get("content"))[:300]
