"""The REST routes that are one request each. Each parses, calls and reshapes, and describes itself for OpenAPI."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_type_hints

from fastapi import FastAPI
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse

from pensyve.errors import NotFound
from pensyve.gateway.access import Access
from pensyve.gateway.arguments import IDEMPOTENCY_HEADER, claims, gathered, json_object
from pensyve.models.base import Model, Request, reply_type
from pensyve.models.caller import Keys
from pensyve.models.fields import MemoryType
from pensyve.models.memory import Contradiction, Memory, Version
from pensyve.models.reads import Grouped, Inspect, Inspected, Recall, RecallGrouped, Status, StatusReport
from pensyve.models.trust import (
    Approve,
    Audit,
    AuditEntry,
    Consolidate,
    Erase,
    Feedback,
    Forget,
    Reject,
    Restore,
    ReviewItem,
)
from pensyve.models.usage import Activity, RecentInjections
from pensyve.models.writes import AddMessage, Correct, CreateEntity, EndEpisode, Entity, Observe, Remember, StartEpisode

_ID = {"type": "string", "pattern": "^[0-9a-fA-F-]{8,36}$", "description": "An id, or its first 8 or more characters"}
_ALL_PROJECTS = {"type": "boolean", "description": "Look in every project"}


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
    fields = {name: _with_scores(item) for name, item in value.items()}
    return fields | {"score": fields.get("score")} if "stability" in fields else fields


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    """Its parameters are named as the request's fields."""
    request: type[Request[Any]]
    summary: str
    shape: Callable[[Any, Any], Model] | None = None
    """Makes the route's reply from the request and the request's own reply."""
    only: tuple[str, ...] | None = None
    """The request's fields that it takes beside the path's, if not all."""
    aliases: Mapping[str, str] = field(default_factory=dict)

    def add_to(self, app: FastAPI, access: Access) -> None:
        known = [*self._fields, *self._scope, *self.aliases]

        async def answer(http: HttpRequest) -> JSONResponse:
            given = gathered([*http.query_params.multi_items(), *json_object(await http.body()).items()], known)
            arguments = gathered([(self.aliases.get(name, name), value) for name, value in given.items()], known)
            own = {name: value for name, value in arguments.items() if name in self._fields}
            request = self.request.parse(own | http.path_params)
            reply = await access.client(http.state.identity, **claims(arguments, http.headers)).call(request)
            return JSONResponse(as_json(self.shape(request, reply) if self.shape else reply))

        app.add_api_route(
            self.path,
            answer,
            methods=[self.method],
            summary=self.summary,
            description=f"Needs the {self.request.needs} role.",
            operation_id=re.sub(r"\W+", "_", self.summary.lower()),
            response_model=get_type_hints(self.shape)["return"] if self.shape else reply_type(self.request),
            openapi_extra=self._described(),
        )

    @cached_property
    def _schema(self) -> dict[str, Any]:
        schema = self.request.model_json_schema()
        return dict(_inlined(schema, schema.pop("$defs", {})))

    @cached_property
    def _in_path(self) -> list[str]:
        return re.findall(r"{(\w+)", self.path)

    @cached_property
    def _fields(self) -> dict[str, Any]:
        """From the JSON schema, which leaves out internal fields such as `anchors`."""
        return {
            name: schema
            for name, schema in self._schema["properties"].items()
            if name not in self._in_path and (self.only is None or name in self.only)
        }

    @cached_property
    def _scope(self) -> dict[str, Any]:
        keys = {name: {"type": "string", "description": "A scope key"} for name in Keys.model_fields}
        return keys | ({"all_projects": _ALL_PROJECTS} if self.request.needs == "read" else {})

    def _described(self) -> dict[str, Any]:
        fields = self._fields | self._scope
        text = {"type": "string"}
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": _ID if name.endswith("_id") else text}
            for name in self._in_path
        ]
        if self.request.needs != "read":
            parameters.append({"name": IDEMPOTENCY_HEADER, "in": "header", "schema": text})
        if self.method in ("GET", "DELETE"):
            parameters += [
                {"name": name, "in": "query", "schema": _without_null(schema)} for name, schema in fields.items()
            ]
            return {"parameters": parameters}
        required = [name for name in self._schema.get("required", []) if name in fields]
        body = {"type": "object", "properties": fields, "required": required, "additionalProperties": False}
        content = {"application/json": {"schema": body}}
        return {"parameters": parameters, "requestBody": {"required": bool(required), "content": content}}


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """A query has no way to say null."""
    rest = {key: value for key, value in schema.items() if key != "anyOf" and value is not None}
    return rest | dict(schema.get("anyOf", [{}])[0])


def _inlined(schema: Any, definitions: Mapping[str, Any]) -> Any:
    if isinstance(schema, list):
        return [_inlined(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {key: _inlined(value, definitions) for key, value in schema.items()}


_MEMORY = "/v1/memories/{memory_id}"

ROUTES = (
    Route("POST", "/v1/remember", Remember, "Store a fact"),
    Route("POST", "/v1/observe", Observe, "Record what happened"),
    Route("POST", "/v1/recall", Recall, "Search"),
    Route("POST", "/v1/recall_grouped", RecallGrouped, "Search and group by episode"),
    Route("POST", "/v1/inspect", Inspect, "List memories by type", by_type),
    Route("POST", "/v1/feedback", Feedback, "Give feedback on a memory"),
    Route("POST", "/v1/episodes/start", StartEpisode, "Start an episode"),
    Route("POST", "/v1/episodes/{episode_id}/message", AddMessage, "Add a message"),
    Route("POST", "/v1/episodes/{episode_id}/end", EndEpisode, "End an episode"),
    Route("GET", _MEMORY, Inspect, "Read a memory", one_memory, only=()),
    Route("PATCH", _MEMORY, Correct, "Correct a memory"),
    Route("DELETE", _MEMORY, Forget, "Forget a memory", only=("reason",)),
    Route("GET", f"{_MEMORY}/history", Inspect, "Read the history of a memory", history, only=()),
    Route("POST", f"{_MEMORY}/approve", Approve, "Approve a memory"),
    Route("POST", f"{_MEMORY}/reject", Reject, "Reject a memory"),
    Route("POST", "/v1/entities", CreateEntity, "Declare an entity"),
    # An entity is often a file's path, slashes and all.
    Route("DELETE", "/v1/entities/{entity:path}", Forget, "Forget an entity", only=("reason",)),
    Route("DELETE", "/v1/gdpr/erase/{entity:path}", Erase, "Erase an entity for good", only=()),
    Route(
        "POST", "/v1/restore", Restore, "Undo a forget or a reject", aliases={"snapshot_id": "id", "memory_id": "id"}
    ),
    Route("POST", "/v1/consolidate", Consolidate, "Consolidate"),
    Route("GET", "/v1/stats", Status, "Count memories", counts),
    Route("GET", "/v1/audit", Audit, "Read the audit log"),
    Route("GET", "/v1/activity", Activity, "Count activity by day"),
    Route("GET", "/v1/activity/recent", RecentInjections, "List recent injections"),
)
