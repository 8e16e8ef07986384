"""The replies of REST, where they differ from the requests' own."""

from __future__ import annotations

from typing import Any

from pensyve.errors import NotFound
from pensyve.models.base import Model
from pensyve.models.fields import MemoryType
from pensyve.models.memory import Contradiction, Memory, Version
from pensyve.models.reads import Grouped, Inspect, Inspected, Status, StatusReport
from pensyve.models.trust import AuditEntry, ReviewItem
from pensyve.models.writes import Entity

_FREE_FORM = ("metadata", "explain")


class ByType(Model):
    promised = ("entity", "next_cursor")

    entity: str | None
    episodic: list[Memory]
    semantic: list[Memory]
    procedural: list[Memory]
    observation: list[Memory]
    next_cursor: str | None
    history: list[Version] | None = None
    events: list[AuditEntry] | None = None
    contradictions: list[Contradiction] | None = None
    entities: list[Entity] | None = None
    needs_review: list[ReviewItem] | None = None


class History(Model):
    history: list[Version]
    events: list[AuditEntry]


class Counts(Model):
    namespace: str
    entities: int
    episodic_memories: int
    semantic_memories: int
    procedural_memories: int
    observation_memories: int


def by_type(request: Inspect, reply: Inspected) -> ByType:
    def of(kind: MemoryType) -> list[Memory]:
        return [memory for memory in reply.memories if memory.memory_type == kind]

    return ByType(
        entity=request.entity,
        episodic=of("episodic"),
        semantic=of("semantic"),
        procedural=of("procedural"),
        observation=of("observation"),
        **{name: value for name, value in reply if name in ByType.model_fields},
    )


def one_memory(request: Inspect, reply: Inspected) -> Memory:
    [memory] = reply.memories
    if memory.forgotten:
        raise NotFound(f"memory {memory.id} was forgotten; its /history still shows it, and /v1/restore brings it back")
    return memory


def history(request: Inspect, reply: Inspected) -> History:
    return History(history=reply.history or [], events=reply.events or [])


def counts(request: Status, reply: StatusReport) -> Counts:
    return Counts(
        namespace=reply.namespace,
        entities=reply.stats.entities,
        episodic_memories=reply.stats.episodic,
        semantic_memories=reply.stats.semantic,
        procedural_memories=reply.stats.procedural,
        observation_memories=reply.stats.observation,
    )


def as_json(reply: Model) -> Any:
    """The tool's object, except that `score` and `session_id` are null where they do not apply."""
    shown = reply.public()
    if isinstance(reply, Grouped):
        shown["groups"] = [
            {"session_id": None, **fields, "session_time": group.session_time.isoformat()}
            for group, fields in zip(reply.groups, shown["groups"], strict=True)
        ]
    return _with_scores(shown)


def _with_scores(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_scores(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: item if name in _FREE_FORM else _with_scores(item) for name, item in value.items()}
    return fields | {"score": fields.get("score")} if "stability" in fields else fields
