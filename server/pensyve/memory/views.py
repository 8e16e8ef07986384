"""Stored rows as the memories that callers see."""

from __future__ import annotations

from typing import Any

from pensyve.memory.operation import Operation
from pensyve.models.anchor import checkable
from pensyve.models.memory import Memory, Version
from pensyve.models.record import Record
from pensyve.retention import retention


def view(op: Operation, record: Record, **extra: Any) -> Memory:
    return Memory(**fields(op, record), **extra)


def version(op: Operation, record: Record) -> Version:
    clocks = {name: getattr(record, name) for name in Version.model_fields.keys() - Memory.model_fields.keys()}
    return Version(**fields(op, record), **clocks)


def fields(op: Operation, record: Record) -> dict[str, Any]:
    tried = record.successes or record.failures
    # Another project's anchors cannot be judged by this one's files.
    anchors = checkable(record.anchors) if record.project in (None, op.caller.project) else []
    return {
        "id": record.id,
        "content": record.content,
        "memory_type": record.memory_type,
        "entity": record.entity,
        "confidence": record.confidence,
        "stability": round(retention(record.memory_type, record.strength, record.confirmed_at, op.now), 3),
        "event_time": record.event_time,
        "source": record.source,
        "scope": "user" if record.user_id else "project",
        "project": record.project if op.caller.all_projects else None,
        "agent_id": record.agent_id if op.caller.all_runs else None,
        "run_id": record.run_id if op.caller.all_runs else None,
        "episode_id": record.episode_id,
        "author": record.author,
        "review": record.review,
        "pinned": record.pinned or None,
        "trigger": record.trigger,
        "when": record.when or None,
        "metadata": record.metadata or None,
        "files": [str(anchor) for anchor in record.anchors] or None,
        "superseded_by": record.superseded_by,
        "replaces": record.replaces,
        "sources": record.sources or None,
        "successes": record.successes if tried else None,
        "failures": record.failures if tried else None,
        "archived": True if record.archived_at else None,
        "forgotten": True if record.forgotten_at else None,
        "anchors": anchors or None,
    }
