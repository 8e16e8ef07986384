"""The hook format that several hosts share. A field may be absent, null, empty or JSON in a string."""

from __future__ import annotations

import json
import re

from pensyve.hosts.events import HookEvent, HookOutput, Moment, ToolCall
from pensyve.hosts.host import Fields
from pensyve.hosts.json_lines import Json

_MOMENTS: dict[str, Moment] = {
    "SessionStart": "session_start",
    "SubagentStart": "subagent_start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "turn_end",
    "PreCompact": "before_compaction",
}
PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)


def read_event(fields: Fields, tool: ToolCall | None) -> HookEvent:
    name = field(fields, "hook_event_name")
    return HookEvent(
        moment=_MOMENTS.get(name),
        name=name,
        session_id=field(fields, "session_id"),
        agent_id=field(fields, "agent_id"),
        agent_type=field(fields, "agent_type"),
        cwd=field(fields, "cwd"),
        transcript_path=field(fields, "transcript_path"),
        start_reason=field(fields, "source"),
        prompt=field(fields, "prompt"),
        last_answer=field(fields, "last_assistant_message"),
        tool=tool,
    )


def write_reply(event: HookEvent, output: HookOutput) -> Json:
    """A host may discard the whole reply if it holds one key that it does not know."""
    reply: Json = {"systemMessage": output.message} if output.message else {}
    if output.context:
        hold = {"permissionDecision": "deny", "permissionDecisionReason": output.context}
        said = hold if output.hold else {"additionalContext": output.context}
        reply["hookSpecificOutput"] = {"hookEventName": event.name, **said}
    return reply


def patched_files(patch: str) -> tuple[str, ...]:
    """The files that a text for `apply_patch` names."""
    return tuple(path.strip() for path in PATCHED_FILE.findall(patch))


def field(fields: Fields, name: str) -> str:
    """A field as storable text: empty when absent, and JSON when it was an object."""
    value = fields.get(name)
    if value is None:
        return ""
    return encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def encodable(text: str) -> str:
    return text.replace("\0", " ").encode("utf-8", "replace").decode("utf-8")
