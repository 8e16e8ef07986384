"""The tasks that Codex has given to subagents. A subagent's own rollout gets its task only after the hook has run."""

import glob
import re
from pathlib import Path

from pensyve.hosts.events import Delegation
from pensyve.hosts.json_lines import Json, as_object, as_text, read_lines, recent_records

# Codex passes the message on as encrypted content, so a model may have written it as one opaque token.
_OPAQUE = re.compile(r"[\w+/=-]{80,}", re.ASCII)


def delegations(rollout: Path, agent_id: str) -> list[Delegation]:
    """The spawn call that made this subagent. If nothing names it yet, those that have made no other."""
    own = as_object(next((line.record for line in read_lines(rollout) if line.record), {}).get("payload"))
    spawn = as_object(as_object(as_object(own.get("source")).get("subagent")).get("thread_spawn"))
    name = as_text(spawn.get("agent_path")).rpartition("/")[2]
    calls: dict[str, Json] = {}
    for record in recent_records(_parent(rollout, as_text(spawn.get("parent_thread_id")))):
        payload = as_object(record.get("payload"))
        item = as_object(payload.get("item")) or payload
        call_id = as_text(item.get("call_id") or item.get("id"))
        made = item.get("agent_thread_id") or as_object(item.get("output")).get("agent_id")
        if item.get("name") == "spawn_agent":
            calls[call_id] = as_object(item.get("arguments"))
        elif made == agent_id and call_id in calls:
            return [Delegation(call_id, _task(calls[call_id]))]
        elif made:
            calls.pop(call_id, None)
    return [Delegation(id_, _task(call)) for id_, call in calls.items() if name in ("", call.get("task_name"))]


def _parent(rollout: Path, thread: str) -> Path:
    """Rollouts are filed by year, month and day, and the parent's may be from an earlier day."""
    if not thread:
        return rollout
    name = f"rollout-*{glob.escape(Path(thread).name)}.jsonl"
    sessions = rollout.parent.parent.parent.parent
    return next(rollout.parent.glob(name), None) or next(sessions.glob(f"[0-9]*/[0-9]*/[0-9]*/{name}"), rollout)


def _task(call: Json) -> str:
    message = as_text(call.get("message"))
    return as_text(call.get("task_name")).replace("_", " ") if _OPAQUE.fullmatch(message) else message
