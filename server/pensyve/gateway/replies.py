"""The replies of REST, where they differ from the requests' own."""

from __future__ import annotations

import uuid
from typing import Any, get_args

from pydantic import Field

from pensyve.errors import NotFound
from pensyve.models.audit import AuditEntry
from pensyve.models.base import Model
from pensyve.models.fields import MemoryType, normalised
from pensyve.models.memory import Contradiction, Entity, Memory, Version
from pensyve.models.reads import Grouped, Inspect, Inspected
from pensyve.models.review import ReviewItem
from pensyve.models.status import Status, StatusReport
from pensyve.models.trust import Forgotten

_FREE_FORM = ("metadata", "explain")


class EntityWithId(Entity):
    id: str = Field(description="Made from the name, which is what every route takes")


class ByType(Model):
    promised = ("entity", "next_cursor", "cursor")

    entity: str | None
    memories: list[Memory] = Field(description="All of them, newest first")
    episodic: list[Memory]
    semantic: list[Memory]
    procedural: list[Memory]
    observation: list[Memory]
    next_cursor: str | None
    cursor: str | None = Field(description="The same as next_cursor")
    history: list[Version] | None = None
    events: list[AuditEntry] | None = None
    contradictions: list[Contradiction] | None = None
    entities: list[EntityWithId] | None = None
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
    episodic: int
    semantic: int
    procedural: int
    observation: int


class ForgottenNamespace(Forgotten):
    deleted: int = Field(description="The same as forgotten_count")


def with_id(request: object, entity: Entity) -> EntityWithId:
    return EntityWithId(**dict(entity), id=str(uuid.uuid5(uuid.NAMESPACE_OID, normalised(entity.name))))


def with_deleted(request: object, reply: Forgotten) -> ForgottenNamespace:
    return ForgottenNamespace(**dict(reply), deleted=reply.forgotten_count)


def by_type(request: Inspect, reply: Inspected) -> ByType:
    def of(kind: MemoryType) -> list[Memory]:
        return [memory for memory in reply.memories if memory.memory_type == kind]

    return ByType(
        entity="" if request.everything else request.entity,
        cursor=reply.next_cursor,
        entities=None if reply.entities is None else [with_id(request, entity) for entity in reply.entities],
        episodic=of("episodic"),
        semantic=of("semantic"),
        procedural=of("procedural"),
        observation=of("observation"),
        **{name: value for name, value in reply if name in ByType.model_fields and name != "entities"},
    )


def one_memory(request: Inspect, reply: Inspected) -> Memory:
    [memory] = reply.memories
    if memory.forgotten:
        raise NotFound(f"memory {memory.id} was forgotten; its /history still shows it, and /v1/restore brings it back")
    return memory


def history(request: Inspect, reply: Inspected) -> History:
    return History(history=reply.history or [], events=reply.events or [])


def counts(request: Status, reply: StatusReport) -> Counts:
    by_name = {name: getattr(reply.stats, kind) for kind in get_args(MemoryType) for name in (kind, f"{kind}_memories")}
    return Counts(namespace=reply.namespace, entities=reply.stats.entities, **by_name)


def as_json(reply: Model) -> Any:
    """The tool's object, except that `score` and `session_id` may be null, and a memory also has `type`."""
    shown = reply.public()
    if isinstance(reply, Grouped):
        shown["groups"] = [
            {"session_id": None, **fields, "session_time": group.session_time.isoformat()}
            for group, fields in zip(reply.groups, shown["groups"], strict=True)
        ]
    return _with_additions(shown)


def _with_additions(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_additions(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: item if name in _FREE_FORM else _with_additions(item) for name, item in value.items()}
    return fields | {"score": fields.get("score"), "type": fields["memory_type"]} if "stability" in fields else fields


def describe_additions(schemas: dict[str, Any]) -> None:
    """Tell OpenAPI what `as_json` adds."""
    for schema in schemas.values():
        if "stability" in (fields := schema.get("properties", {})):
            fields["type"] = fields["memory_type"] | {"title": "Type", "description": "The same as memory_type"}
