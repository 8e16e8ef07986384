"""Claude Code's and Codex's transcripts in one neutral form.

The product has readers of its own. These stay apart from them, because the labels name turns by their numbers here.
"""

import contextlib
import json
import re
from typing import Any, Literal, TypedDict

Record = dict[str, Any]
COMPACTED = "This session is being continued"

_HOST = re.compile(
    rf"\s*(?:<(?:task-notification|teammate-message|subagent_notification|turn_aborted)|{COMPACTED}|@agent Continue:)"
)
_NOTHING = re.compile(r"\s*(?:<(?:local-command|bash-(?:input|std))|Caveat: The messages|\[Request interrupted|\Z)")
_COMMAND = re.compile(r"\s*<command-(?:name|message)>")
_PATCHED = re.compile(r"(?ms)^\*\*\* (?:Update|Add) File: (.*?)$(.*?)(?=^\*\*\* )")

# A person writes a `typed` prompt or a slash `command`. The agent writes a `plan`, which stands in the user's role.
# The `host` writes notifications and compaction summaries.
Kind = Literal["typed", "command", "plan", "host"]


class Step(TypedDict, total=False):
    """A file to `read`, a file to `edit` from `old` to `new`, or a command to `run` with its `output` and `code`."""

    read: str
    edit: str
    old: str
    new: str
    run: str
    output: str
    code: int


class Turn(TypedDict):
    n: int
    kind: Kind
    prompt: str
    answer: str
    at: str
    # Tells a copied turn from one that was typed again. It is empty for Codex, whose copies get new times.
    stamp: str
    steps: list[Step]


def read(transcript: str) -> tuple[str, list[Turn]]:
    """The working folder and the turns. A line that is no JSON object is skipped, as a checkpoint may cut the last."""
    parsed = []
    for line in transcript.split("\n"):
        with contextlib.suppress(ValueError):
            parsed.append(json.loads(line))
    records = [record for record in parsed if isinstance(record, dict)]
    return _codex(records) if any(r.get("type") == "session_meta" for r in records[:3]) else _claude(records)


def as_typed(turn: Turn) -> str:
    """The prompt as the hook gets it: a slash command comes without the transcript's tags."""
    if turn["kind"] != "command":
        return turn["prompt"]
    parts = (re.search(rf"(?s)<command-{tag}>(.*?)</command-{tag}>", turn["prompt"]) for tag in ("name", "args"))
    return " ".join(part[1] for part in parts if part).strip()


def file_of(step: Step, cwd: str) -> str:
    """The path that was read or edited, from the working folder if that is known and holds it."""
    path = step["read"] if "read" in step else step["edit"]
    return path.removeprefix(f"{cwd}/") if cwd else path


def new_turn(number: int, prompt: str, at: str, stamp: str) -> Turn:
    return Turn(n=number, kind=_kind(prompt), prompt=prompt, answer="", at=at, stamp=stamp, steps=[])


def _kind(prompt: str) -> Kind:
    if _HOST.match(prompt):
        return "host"
    if _COMMAND.match(prompt):
        return "command"
    return "plan" if prompt.startswith("Implement the following plan:") else "typed"


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if isinstance(block, dict) and block.get("text"))
    return content if isinstance(content, str) else ""


def _claude(records: list[Record]) -> tuple[str, list[Turn]]:
    cwd = ""
    turns: list[Turn] = []
    calls: dict[str | None, Record] = {}
    for record in records:
        if record.get("type") not in ("user", "assistant") or record.get("isSidechain") or "sessionId" not in record:
            continue
        cwd = cwd or record.get("cwd", "")
        content = record.get("message", {}).get("content")
        text = _text(content)
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if record["type"] == "user" and not results and not record.get("isMeta") and not _NOTHING.match(text):
            turns.append(new_turn(len(turns) + 1, text, record["timestamp"], stamp=record["timestamp"]))
        if not turns:
            continue
        if record["type"] == "assistant":
            if text.strip() and record["message"].get("model") != "<synthetic>":
                turns[-1]["answer"] = text.strip()
            for block in blocks:
                if block.get("type") == "tool_use":
                    # What the agent says before a tool call is not yet its answer.
                    turns[-1]["answer"] = ""
                    calls[block.get("id")] = block
        for result in results:
            if step := _claude_step(calls.pop(result.get("tool_use_id"), {}), result):
                turns[-1]["steps"].append(step)
    return cwd, turns


def _claude_step(call: Record, result: Record) -> Step | None:
    name, given, output = call.get("name"), call.get("input") or {}, _text(result.get("content"))
    if name == "Bash":
        if given.get("run_in_background") or "running in background" in output[:60]:
            return None
        if not result.get("is_error"):
            return Step(run=given.get("command", ""), code=0, output=output)
        code = re.match(r"(?:Error: )?Exit code:? (-?\d+)\s*", output)
        return Step(run=given.get("command", ""), code=int(code[1]), output=output[code.end() :]) if code else None
    if result.get("is_error"):
        return None
    if name in ("Edit", "Write"):
        return Step(edit=given.get("file_path", ""), old=given.get("old_string", ""), new=given.get("new_string", ""))
    return Step(read=given.get("file_path", "")) if name == "Read" else None


def _codex(records: list[Record]) -> tuple[str, list[Turn]]:
    cwd = ""
    turns: list[Turn] = []
    commands: dict[str | None, str] = {}
    for record in records:
        item = record["payload"] if isinstance(record.get("payload"), dict) else {}
        kind = item.get("type")
        if record.get("type") == "session_meta":
            if "subagent" in json.dumps([item.get("source"), item.get("thread_source")]):
                return "", []
            cwd = cwd or item.get("cwd", "")
        elif kind == "user_message" and item.get("message", "").strip():
            turns.append(new_turn(len(turns) + 1, item["message"], record["timestamp"], stamp=""))
        elif not turns:
            continue
        elif kind == "agent_message":
            turns[-1]["answer"] = "" if item.get("phase") == "commentary" else item.get("message", "").strip()
        elif kind == "function_call" and item.get("name") == "exec_command":
            with contextlib.suppress(ValueError, KeyError):
                commands[item.get("call_id")] = json.loads(item["arguments"])["cmd"]
        elif kind == "function_call_output" and item.get("call_id") in commands:
            head, _, output = _text(item.get("output")).partition("\nOutput:\n")
            if code := re.search(r"Process exited with code (-?\d+)", head):
                turns[-1]["steps"].append(Step(run=commands.pop(item["call_id"]), output=output, code=int(code[1])))
        elif kind == "custom_tool_call" and item.get("name") == "apply_patch":
            for path, body in _PATCHED.findall(item.get("input", "")):
                turns[-1]["steps"].append(Step(edit=path, old=_side(body, "-"), new=_side(body, "+")))
    return cwd, turns


def _side(patch: str, sign: str) -> str:
    return "\n".join(line[1:] for line in patch.split("\n") if line.startswith(sign))
