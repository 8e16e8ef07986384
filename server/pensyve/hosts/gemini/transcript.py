"""Gemini CLI's transcript records as steps. It writes a message again, whole, each time that it changes."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from pensyve.hosts.json_lines import Json, JsonLinesTranscript, LineFormat, as_blocks, as_object, as_text, first_records
from pensyve.hosts.transcript import Answer, Edit, Header, Prompt, Run, Shown, Step, Working
from pensyve.models.fields import time_in

SHELL = "run_shell_command"
EDITORS = ("replace", "write_file")
HOOK_CONTEXT = re.compile(r"<hook_context>([^<]*)</hook_context>")
"""Gemini escapes the angle brackets in what a hook gives it."""

_RESULT = re.compile(r"\s*(?:<untrusted_context>\n)?Output: ")
_FACT = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
_OPENING_LINES = 20
_SUMMARY = "<state_snapshot>"
_AFTER_SUMMARY = [{"text": "Got it. Thanks for the additional context!"}]
# Quotes inside a JSON string are escaped, so no message's text can look like this.
_COMPRESSION = b'","type":"gemini","content":' + json.dumps(_AFTER_SUMMARY, separators=(",", ":")).encode()
_SEARCHED_BYTES = 2**21


def finished_run(command: str, result: str, call_id: str = "") -> Run | None:
    """None if the command was refused, cancelled or moved to the background. Only a failure states its exit code."""
    if not (start := _RESULT.match(result)):
        return None
    lines = HOOK_CONTEXT.sub("", result[start.end() :]).rstrip().removesuffix("\n</untrusted_context>").split("\n")
    facts: dict[str, str] = {}
    while len(lines) > 1 and (fact := _FACT.fullmatch(lines[-1])) and fact[1] not in facts:
        facts[fact[1]] = fact[2]
        lines.pop()
    code, output = facts.get("Exit Code", "0"), "\n".join(lines)
    if "Signal" in facts or not re.fullmatch(r"-?[0-9]{1,10}", code):
        return None
    return Run(command, "" if output == "(empty)" else output, int(code), call_id)


class GeminiReader:
    def __init__(self) -> None:
        self._messages: set[str] = set()
        self._calls: set[str] = set()
        self._is_repeating = False

    def steps(self, record: Json) -> Iterator[Step]:
        key, kind = as_text(record.get("id")), record.get("type")
        # After a compression's summary, the messages that were kept are written once more, under new ids.
        is_acknowledgement = kind == "gemini" and record.get("content") == _AFTER_SUMMARY
        self._is_repeating = is_acknowledgement or (self._is_repeating and bool(key))
        if self._is_repeating or (kind == "user" and _is_summary(record)):
            return
        is_new = key not in self._messages
        self._messages.add(key)
        if kind == "user" and is_new:
            yield from _shown(as_text(record.get("content")))
            # `content` also holds the files that the prompt names, and what a custom command stands for.
            typed = as_text(record.get("displayContent") or record.get("content"))
            if text := HOOK_CONTEXT.sub("", typed).strip():
                yield Prompt(text)
        elif kind == "gemini":
            said = [block for block in as_blocks(record.get("content")) if not block.get("thought")]
            if is_new and (text := as_text(said)):
                yield Answer(text)
            for call in as_blocks(record.get("toolCalls")):
                if (call_id := as_text(call.get("id"))) not in self._calls:
                    yield Working()
                    if call.get("result"):
                        self._calls.add(call_id)
                        yield from _finished(call, call_id)


def _is_summary(record: Json) -> bool:
    return _SUMMARY in (text := as_text(record.get("content"))) and text.rstrip(" \n`").endswith("</state_snapshot>")


def _finished(call: Json, call_id: str) -> Iterator[Step]:
    name, arguments = as_text(call.get("name")), as_object(call.get("args"))
    responses = [
        as_object(as_object(part.get("functionResponse")).get("response")) for part in as_blocks(call["result"])
    ]
    output = as_text([response.get("output") or response.get("error") for response in responses])
    if name == SHELL and (run := finished_run(as_text(arguments.get("command")), output, call_id)):
        yield run
    elif name in EDITORS and call.get("status") == "success":
        yield Edit(*(as_text(arguments.get(each)) for each in ("file_path", "old_string", "new_string")))
    elif name == SHELL or "pensyve_" in name:
        yield Shown(as_text(call.get("resultDisplay")) or output)
    yield from _shown(output)


def _shown(text: str) -> Iterator[Step]:
    return (Shown(html.unescape(context)) for context in HOOK_CONTEXT.findall(text))


def _owns(record: Json) -> bool:
    return "sessionId" in record and "projectHash" in record


def _header(record: Json) -> Header:
    return Header(as_text(record.get("sessionId")), subagent=record.get("kind") == "subagent")


LINE_FORMAT = LineFormat(_owns, _header, GeminiReader)


class GeminiTranscript(JsonLinesTranscript):
    def __init__(self, path: Path) -> None:
        super().__init__(path, [LINE_FORMAT])

    def header(self) -> Header | None:
        header = super().header()
        return header and replace(header, cwd=self._project(), scripted=self._is_scripted())

    def last_compression(self) -> datetime | None:
        """Hooks ask after each tool call, so only the end is searched, and nothing is parsed."""
        if not (size := self.revision()):
            return None
        with self.path.open("rb") as file:
            file.seek(max(0, size - _SEARCHED_BYTES))
            before, found, _ = file.read(_SEARCHED_BYTES).rpartition(_COMPRESSION)
        return time_in(before[-40:].rpartition(b'"')[2].decode("ascii", "replace")) if found else None

    def _project(self) -> str:
        """It is named beside the folder of chats. A subagent's chat lies one folder deeper."""
        for folder in self.path.parents[1:3]:
            with suppress(OSError):
                return (folder / ".project_root").read_text(encoding="utf-8", errors="replace").strip()
        return ""

    def _is_scripted(self) -> bool:
        """The only sign is that the briefing and the first prompt share one text."""
        records = first_records(self.path, _OPENING_LINES)
        texts = (as_text(as_blocks(record.get("content"))[:1]) for record in records if record.get("type") == "user")
        return any((briefing := HOOK_CONTEXT.match(text)) and text[briefing.end() :].strip() for text in texts)
