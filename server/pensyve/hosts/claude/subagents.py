"""The tasks that Claude Code has given to subagents. It names a subagent's own call only after the hook has run."""

from pathlib import Path

from pensyve.hosts.events import Delegation
from pensyve.hosts.json_lines import as_blocks, as_object, as_text, recent_records

_TOOLS = ("Agent", "Task")
_DEFAULT_TYPE = "general-purpose"


def delegations(transcript: Path, agent_id: str, agent_type: str) -> list[Delegation]:
    """The call whose result names this subagent, as a background one's does. Otherwise the open calls for its type."""
    calls: dict[str, tuple[str, str]] = {}
    for record in recent_records(transcript):
        is_ours = as_object(record.get("toolUseResult")).get("agentId") == agent_id
        for block in as_blocks(as_object(record.get("message")).get("content")):
            if block.get("type") == "tool_use" and block.get("name") in _TOOLS:
                given = as_object(block.get("input"))
                kind = as_text(given.get("subagent_type")) or _DEFAULT_TYPE
                calls[as_text(block.get("id"))] = as_text(given.get("prompt")), kind
            elif (call := calls.pop(call_id := as_text(block.get("tool_use_id")), None)) and is_ours:
                return [Delegation(call_id, call[0])]
    return [Delegation(call_id, task) for call_id, (task, kind) in calls.items() if agent_type in ("", kind)]
