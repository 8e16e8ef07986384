"""Claude Code's transcript records as steps."""

import re
from collections.abc import Iterator

from pensyve.hosts.json_lines import Json, LineFormat, as_blocks, as_object, as_text
from pensyve.hosts.transcript import Answer, Edit, Header, OnBranch, Prompt, Run, Shown, Step, TurnEnd, Working
from pensyve.note_format import holds_notes

SHELLS = ("bash", "powershell")
EDITORS = {"edit", "multiedit", "write", "notebookedit"}
_EXIT_CODE = re.compile(r"\A(?:Error: )?Exit code:? (-?\d+)\s*")
_NEVER_RAN = re.compile(
    r"\A\s*(?:<tool_use_error>|\[Request interrupted|The user (?:doesn't|does not) want|Permission (?:to|for) "
    r"|(?:Error: )?(?:PreToolUse:|Hook )|This (?:Bash |PowerShell )?command (?:requires|contains)"
    r"|Claude requested permission)"
)
_NOT_SAID = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage", "isAbortedMidStream")
_MACHINE_ORIGIN = re.compile("task|agent|peer|teammate|coordinator|hook|system|schedul|cron|auto")
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "permission-mode")
_OPEN_CALLS = 256


def is_scripted(entrypoint: str) -> bool:
    """`claude -p` and the SDKs start with `sdk`. A terminal is `cli`, and an editor or the desktop app has its name."""
    return entrypoint.startswith("sdk") or "action" in entrypoint


def failed_run(command: str, error: str, call_id: str = "") -> Run | None:
    """The run behind an error result, or None if the host refused the command or the user stopped it."""
    if code := _EXIT_CODE.match(error):
        return Run(command, error[code.end() :], int(code[1]), call_id)
    return None if _NEVER_RAN.search(error) or holds_notes(error) else Run(command, error, 1, call_id)


class ClaudeReader:
    """Pairs each tool call with its result, which comes in a later record."""

    def __init__(self) -> None:
        self._calls: dict[str, tuple[str, Json]] = {}
        self._branch = ""

    def steps(self, record: Json) -> Iterator[Step]:
        message = as_object(record.get("message"))
        blocks = as_blocks(message.get("content"))
        said = not record.get("isSidechain") and not any(record.get(flag) for flag in _NOT_SAID)
        if said and (branch := as_text(record.get("gitBranch"))) not in ("", "HEAD", self._branch):
            self._branch = branch
            yield OnBranch(branch)
        match record.get("type"):
            case "user":
                results = [block for block in blocks if block.get("type") == "tool_result"]
                for result in results:
                    yield from self._result(result, as_object(record.get("toolUseResult")))
                if not results and said and _typed(record):
                    yield from _prompt(as_text(blocks))
            case "assistant":
                yield from self._assistant(blocks, said and message.get("model") != "<synthetic>")
            case "attachment":
                yield from _attachment(as_object(record.get("attachment")), said)
            case "system" if record.get("subtype") in ("stop_hook_summary", "turn_duration"):
                yield TurnEnd()

    def _assistant(self, blocks: list[Json], said: bool) -> Iterator[Step]:
        if said and (text := as_text([block for block in blocks if block.get("type") == "text"])):
            yield Answer(text)
        for block in blocks:
            if block.get("type") != "tool_use":
                continue
            yield Working()
            name = as_text(block.get("name")).lower()
            if name in SHELLS or name in EDITORS or "pensyve_" in name:
                arguments = as_object(block.get("input"))
                arguments.pop("content", None)
                self._calls[as_text(block.get("id"))] = name, arguments
                if len(self._calls) > _OPEN_CALLS:
                    del self._calls[next(iter(self._calls))]

    def _result(self, result: Json, details: Json) -> Iterator[Step]:
        call_id = as_text(result.get("tool_use_id"))
        name, arguments = self._calls.pop(call_id, ("", {}))
        output = as_text(result.get("content"))
        if name in SHELLS:
            command = as_text(arguments.get("command"))
            if details.get("interrupted") or details.get("backgroundTaskId") or arguments.get("run_in_background"):
                return
            run = failed_run(command, output, call_id) if result.get("is_error") else Run(command, output, 0, call_id)
            yield run or Shown(output)
        elif name in EDITORS and not result.get("is_error"):
            path = as_text(arguments.get("file_path") or arguments.get("notebook_path"))
            for change in as_blocks(arguments.get("edits")) or [arguments]:
                yield Edit(path, as_text(change.get("old_string")), as_text(change.get("new_string")))
        elif "pensyve_" in name:
            yield Shown(output)


def _typed(record: Json) -> bool:
    """Whether a person wrote this message: background tasks and other agents speak in the user's role too."""
    return not _MACHINE_ORIGIN.search(as_text(as_object(record.get("origin")).get("kind")))


def _prompt(text: str) -> Iterator[Step]:
    if text.startswith("[Request interrupted"):
        yield Working()
    if text:
        yield Prompt(text)


def _attachment(attachment: Json, said: bool) -> Iterator[Step]:
    kind = as_text(attachment.get("type"))
    if kind.startswith("hook_"):
        yield Shown(as_text(attachment.get("content")))
    # What the user types while the agent works is recorded only here.
    queued = kind == "queued_command" and attachment.get("commandMode", "prompt") == "prompt"
    if queued and said and _typed(attachment) and not attachment.get("isMeta"):
        yield from _prompt(as_text(attachment.get("prompt")))


def _owns(record: Json) -> bool:
    kind = record.get("type")
    is_message = kind in ("user", "assistant") and "message" in record
    return is_message or bool(kind and "sessionId" in record) or kind in _BOOKKEEPING


def _header(record: Json) -> Header:
    subagent = bool(record.get("isSidechain") and record.get("agentId"))
    scripted = is_scripted(as_text(record.get("entrypoint")))
    return Header(as_text(record.get("sessionId")), as_text(record.get("cwd")), subagent, scripted)


LINE_FORMAT = LineFormat(_owns, _header, ClaudeReader)
