"""A REST route that is one request. It parses, calls and reshapes, and describes itself for OpenAPI."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_type_hints

from fastapi import FastAPI
from pydantic import Field
from pydantic.alias_generators import to_pascal
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse

from pensyve.errors import InvalidInput
from pensyve.gateway.access import Access
from pensyve.gateway.arguments import IDEMPOTENCY_HEADER, PROJECT_HEADER, claims, gathered, json_object
from pensyve.gateway.replies import as_json
from pensyve.models.base import Model, Request, reply_type
from pensyve.models.caller import Keys
from pensyve.models.fields import MOST_RESULTS

_ID = {"type": "string", "pattern": "^[0-9a-fA-F-]{8,36}$", "description": "An id, or its first 8 or more characters"}
_WIDER = {
    "all_projects": {"type": "boolean", "description": "Look in every project"},
    "all_runs": {"type": "boolean", "description": "Also this user's own memories of every agent and run"},
}


class _Long(Model):
    limit: int = Field(ge=1, description=f"More than {MOST_RESULTS:,} counts as that many")


@dataclass(frozen=True)
class Route:
    name: str
    """The operation's, from which generated clients name their methods and types."""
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
    ignored: tuple[str, ...] = ()
    """Arguments that the Rust Pensyve's clients send, and that change nothing here."""
    blank: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For an argument, the ones that it stands for when it is empty."""
    long: bool = False
    """Whether `limit` may go past the request's own."""
    scoped: bool = True
    """If not, a scope is refused, since its sender would expect it to narrow the request."""

    def add_to(self, app: FastAPI, access: Access) -> None:
        known = [*self._fields, *self._scope, *self.aliases, *self.ignored]

        async def answer(http: HttpRequest) -> JSONResponse:
            given = gathered([*http.query_params.multi_items(), *json_object(await http.body()).items()], known)
            arguments = gathered([(self.aliases.get(name, name), value) for name, value in given.items()], known)
            request, said = self._parse(arguments, http.path_params), claims(arguments, http.headers)
            if said["project"] and not self.scoped:
                raise InvalidInput(f"this route reaches every project; if you mean that, leave out {PROJECT_HEADER}")
            reply = await access.client(http.state.identity, **said).call(request)
            return JSONResponse(as_json(self.shape(request, reply) if self.shape else reply))

        app.add_api_route(
            self.path,
            answer,
            methods=[self.method],
            summary=self.summary,
            description=f"Needs the {self.request.needs} role.",
            operation_id=self.name,
            response_model=get_type_hints(self.shape)["return"] if self.shape else reply_type(self.request),
            openapi_extra=self._described(),
        )

    def _parse(self, arguments: Mapping[str, Any], in_path: Mapping[str, Any]) -> Request[Any]:
        own: dict[str, Any] = {}
        for name in arguments.keys() & self._fields.keys():
            is_blank = name in self.blank and isinstance(arguments[name], str) and not arguments[name].strip()
            own |= self.blank[name] if is_blank else {name: arguments[name]}
        longer = (
            {"limit": min(_Long.parse({"limit": own.pop("limit")}).limit, MOST_RESULTS)}
            if self.long and "limit" in own
            else {}
        )
        return self.request.parse({**own, **in_path}).but(**longer)

    @cached_property
    def bodies(self) -> dict[str, Any]:
        """Its body's schema by name, or nothing if its arguments are described as a query."""
        if self.method in ("GET", "DELETE"):
            return {}
        name, fields = f"{to_pascal(self.name)}Request", self._fields | self._scope
        required = [name for name in self._schema.get("required", []) if name in fields]
        body = {"type": "object", "properties": fields, "required": required, "additionalProperties": False}
        return {name: {"title": name, **body}}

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
        fields = {
            name: schema
            for name, schema in self._schema["properties"].items()
            if name not in self._in_path and (self.only is None or name in self.only)
        }
        if self.long:
            fields["limit"] = _Long.model_json_schema()["properties"]["limit"] | {"default": fields["limit"]["default"]}
        return fields

    @cached_property
    def _scope(self) -> dict[str, Any]:
        if not self.scoped:
            return {}
        keys = {name: {"type": "string", "description": "A scope key"} for name in Keys.model_fields}
        return keys | (_WIDER if self.request.needs == "read" else {})

    def _described(self) -> dict[str, Any]:
        fields = self._fields | self._scope
        text = {"type": "string"}
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": _ID if name.endswith("_id") else text}
            for name in self._in_path
        ]
        if self.request.needs != "read":
            parameters.append({"name": IDEMPOTENCY_HEADER, "in": "header", "schema": text})
        if not self.bodies:
            parameters += [
                {"name": name, "in": "query", "schema": _without_null(schema)} for name, schema in fields.items()
            ]
            return {"parameters": parameters}
        [(name, body)] = self.bodies.items()
        content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}
        return {"parameters": parameters, "requestBody": {"required": bool(body["required"]), "content": content}}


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
